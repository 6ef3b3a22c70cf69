// The conversation between CLI and daemon, over real sockets and a real munged.
#include <sodium.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <list>

#include "rpc/listener.hpp"
#include "rpc/wire_generated.h"
#include "tests/cache/samples.hpp"
#include "tests/service/site.hpp"

namespace skelcast::test::transport {
namespace {

using namespace rpc;
using Catch::Contains;

constexpr std::chrono::minutes kPatience{2};

Message echo(uid_t caller, const Message& request) {
  if (request.subject == "fail") throw std::runtime_error("it cannot be done");
  return {.text = std::to_string(caller), .attachment = request.attachment};
}

struct EchoService {
  explicit EchoService(const Limits& limits = {}) : listener(0, munge, echo, traffic, limits) {}

  [[nodiscard]] Endpoint endpoint() const {
    return {"127.0.0.1", listener.port(), {munged.socket()}, geteuid()};
  }
  [[nodiscard]] Socket connect() const {
    return Socket::connect("127.0.0.1", listener.port(), deadline_in(kPatience));
  }

  Munged munged;
  Credentials munge{munged.socket()};
  Traffic traffic;
  Listener listener;
};

struct SocketPair {
  Socket door = Socket::listen(0);
  Socket near = Socket::connect("127.0.0.1", door.local_port(), deadline_in(kPatience));
  Socket far = door.accept(deadline_in(kPatience)).value();
};

/// What arrives at `far`, up to the moment that `near` hangs up.
std::string drain(const SocketPair& pair) {
  pair.near.interrupt();
  std::string bytes;
  try {
    while (true) bytes += pair.far.receive(1, deadline_in(kPatience));
  } catch (const NetworkError&) {
    return bytes;
  }
}

Message open_message(const std::string& bytes, const Credentials& munge) {
  const SocketPair pair;
  pair.near.send(bytes, deadline_in(kPatience));
  Channel channel(pair.far, munge);
  std::ignore = channel.receive_announcement(deadline_in(kPatience));
  return channel.receive_message(deadline_in(kPatience));
}

TEST_CASE("a large request comes back whole, and a handler's error reaches the caller") {
  if (!can_run_services()) return;
  const EchoService service;
  const std::string bytes = noise(5 * kMebibyte, 1);
  CHECK((call(service.endpoint(), {"echo", "", bytes}, kPatience).attachment == bytes));
  CHECK_THROWS_WITH(call(service.endpoint(), {"fail"}, kPatience), "it cannot be done");
}

TEST_CASE("a message is unreadable on the wire, opens once, and does not open altered") {
  if (!can_run_services()) return;
  const Munged munged;
  const Credentials munge{munged.socket()};
  const Message message{"subject", "a private word", "bytes"};
  const SocketPair pair;
  Channel(pair.near, munge).send(message, deadline_in(kPatience));
  std::string bytes = drain(pair);
  CHECK(bytes.find(message.text) == std::string::npos);

  SECTION("replayed") {
    CHECK(open_message(bytes, munge) == message);
    CHECK_THROWS_WITH(open_message(bytes, munge), Contains("Replayed"));
  }
  SECTION("altered") {
    bytes.back() ^= 1;
    CHECK_THROWS_WITH(open_message(bytes, munge), Contains("altered"));
  }
}

TEST_CASE("whoever can read a request's credential still lacks the key of its body") {
  if (!can_run_services()) return;
  const Munged munged;
  const Credentials munge{munged.socket()};
  const SocketPair pair;
  Channel caller(pair.near, munge);
  Channel(pair.far, munge).send({"greeting"}, deadline_in(kPatience));
  std::ignore = caller.receive_announcement(deadline_in(kPatience));
  std::ignore = caller.receive_message(deadline_in(kPatience));
  caller.send({"subject", "a private word"}, deadline_in(kPatience));
  const std::string bytes = drain(pair);
  const std::size_t length = bytes.find(':', bytes.find(':') + 1) + 1 - sizeof(std::uint32_t);
  const std::string seal = munge.decode(bytes.substr(sizeof(std::uint32_t), length)).payload;
  CHECK(flatbuffers::GetRoot<wire::Seal>(seal.data())->key()->size() ==
        crypto_secretbox_KEYBYTES + crypto_box_SEALBYTES);
}

TEST_CASE("a request that does not answer this connection's greeting is dropped") {
  if (!can_run_services()) return;
  const EchoService service;
  const Socket socket = service.connect();
  Channel greeted(socket, service.munge);
  REQUIRE(greeted.receive_announcement(deadline_in(kPatience)).size > 0);
  REQUIRE(greeted.receive_message(deadline_in(kPatience)).subject == kGreeting);
  const auto ask_out_of_turn = [&] {
    Channel(socket, service.munge).send({"echo"}, deadline_in(kPatience));
    return socket.receive(1, deadline_in(kPatience));
  };
  CHECK_THROWS_AS(ask_out_of_turn(), NetworkError);
  CHECK(service.traffic.answered == 0);
}

TEST_CASE("a caller with another MUNGE key, or no munged, is told so") {
  if (!can_run_services()) return;
  const EchoService service;
  const Munged stranger;
  Endpoint endpoint = service.endpoint();
  endpoint.credentials.munge_socket = stranger.socket();
  CHECK_THROWS_WITH(call(endpoint, {"echo"}, kPatience), Contains("same munge.key"));
  endpoint.credentials.munge_socket += ".missing";
  CHECK_THROWS_WITH(call(endpoint, {"echo"}, kPatience), Contains("start munged"));
}

TEST_CASE("the daemon learns the caller from MUNGE, and seals its reply for that caller alone") {
  if (!can_be_other_users()) return;
  const EchoService service;
  const Endpoint endpoint = service.endpoint();
  std::string seen;
  as_user(kAlice, [&] { seen = call(endpoint, {"echo"}, kPatience).text; });
  CHECK(seen == "1001");

  const Socket socket = service.connect();
  Channel channel(socket, service.munge);
  REQUIRE(channel.receive_announcement(deadline_in(kPatience)).author == 0);
  REQUIRE(channel.receive_message(deadline_in(kPatience)).subject == kGreeting);
  as_user(kAlice, [&] { channel.send({"echo"}, deadline_in(kPatience)); });
  CHECK_THROWS_WITH(
      as_user(kBob, [&] { std::ignore = channel.receive_announcement(deadline_in(kPatience)); }),
      Contains("Unauthorized"));
}

TEST_CASE("nothing is sent to an ordinary user who holds the daemon's port") {
  if (!can_be_other_users()) return;
  const Munged munged;
  Traffic traffic;
  std::optional<Listener> impostor;
  as_user(kBob, [&] { impostor.emplace(0, Credentials{munged.socket()}, echo, traffic); });
  CHECK_THROWS_WITH(call({"127.0.0.1", impostor->port(), {munged.socket()}}, {"echo"}, kPatience),
                    Contains("neither root nor SlurmUser"));
  CHECK(traffic.answered == 0);
}

TEST_CASE("silent connections past the limit keep nobody from being answered") {
  if (!can_run_services()) return;
  const EchoService service({.connections = 16, .time_to_authenticate = std::chrono::hours(1)});
  std::list<Socket> silent;
  for (int count = 0; count < 20; ++count) silent.push_back(service.connect());
  CHECK(call(service.endpoint(), {"echo", "", "here"}, kPatience).attachment == "here");
}

TEST_CASE("a peer that stays silent, or speaks another protocol, is hung up on") {
  if (!can_run_services()) return;
  const bool silent = GENERATE(true, false);
  const EchoService service({.time_to_authenticate = std::chrono::milliseconds(silent ? 50 : 3'600'000)});
  const Socket socket = service.connect();
  if (!silent) socket.send("GET / HTTP/1.0\r\n\r\n", deadline_in(kPatience));
  CHECK_THROWS_WITH(socket.receive(kMebibyte, deadline_in(kPatience)), !Contains("timed out"));
}

TEST_CASE("a request over the size limit is refused with the limit, unread") {
  if (!can_run_services()) return;
  const EchoService service({.request_bytes = 1000});
  const std::size_t size = GENERATE(std::size_t{2000}, 16 * kMebibyte);
  CHECK_THROWS_WITH(call(service.endpoint(), {"echo", "", noise(size, 1)}, kPatience),
                    Contains("limit is 1000"));
}

TEST_CASE("a user who spends their allowance waits for it to refill, and others do not") {
  Admission admission({.requests_per_second_per_user = 2, .burst_per_user = 3});
  const std::chrono::steady_clock::time_point start;
  for (int count = 0; count < 3; ++count) {
    REQUIRE_FALSE(admission.begin(1, 10, start));
    admission.finish(1, 10);
  }
  CHECK(admission.begin(1, 10, start + std::chrono::milliseconds(400)));
  CHECK_FALSE(admission.begin(2, 10, start));
  CHECK_FALSE(admission.begin(1, 10, start + std::chrono::milliseconds(600)));
}

TEST_CASE("requests under way are bounded for each user, and uploads in total") {
  Admission admission(
      {.requests_at_once_per_user = 2, .small_request_bytes = 10, .large_bytes_at_once = 250});
  const std::chrono::steady_clock::time_point now;
  CHECK_FALSE(admission.begin(1, 100, now));
  CHECK(admission.begin(1, 100, now));
  CHECK_FALSE(admission.begin(1, 10, now));
  CHECK(admission.begin(1, 10, now));
  CHECK_FALSE(admission.begin(2, 100, now));
  CHECK(admission.begin(3, 100, now));
  CHECK_FALSE(admission.begin(3, 10, now));
  admission.finish(1, 100);
  CHECK_FALSE(admission.begin(3, 100, now));
}

}  // namespace
}  // namespace skelcast::test::transport
