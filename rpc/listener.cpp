// A thread for each connection. They mostly sleep, and their number is bounded.
#include "rpc/listener.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "rpc/call.hpp"

namespace skelcast::rpc {

/// Holds a request's place in the admission for as long as it lives.
class Listener::Ticket {
 public:
  Ticket(Listener& listener, Announcement request) : listener_(listener), request_(request) {
    const std::scoped_lock lock(listener_.admission_mutex_);
    refusal_ = listener_.admission_.begin(request_.author, request_.size, std::chrono::steady_clock::now());
  }
  Ticket(const Ticket&) = delete;
  Ticket& operator=(const Ticket&) = delete;

  ~Ticket() {
    const std::scoped_lock lock(listener_.admission_mutex_);
    if (!refusal_) listener_.admission_.finish(request_.author, request_.size);
  }

  [[nodiscard]] const std::optional<std::string>& refusal() const { return refusal_; }

 private:
  Listener& listener_;
  Announcement request_;
  std::optional<std::string> refusal_;
};

Listener::Listener(std::uint16_t port, Credentials credentials, Handler handler, Traffic& traffic,
                   const Limits& limits)
    : socket_(Socket::listen(port)),
      credentials_(std::move(credentials)),
      handler_(std::move(handler)),
      traffic_(traffic),
      limits_(limits),
      admission_(limits),
      acceptor_([this](const std::stop_token& stop) { accept_until(stop); }) {}

Listener::~Listener() {
  acceptor_.request_stop();
  socket_.interrupt();
  acceptor_.join();
  for (const Connection& connection : connections_) connection.socket.interrupt();
  connections_.clear();
}

void Listener::accept_until(const std::stop_token& stop) {
  using namespace std::chrono_literals;
  while (!stop.stop_requested()) {
    try {
      std::optional<Socket> peer = socket_.accept(deadline_in(1s));
      std::erase_if(connections_, [](const Connection& connection) {
        return connection.stage == Stage::finished || !connection.thread.joinable();
      });
      if (!peer) continue;
      if (!make_room()) {
        ++traffic_.dropped;
        continue;
      }
      Connection& connection = connections_.emplace_back(std::move(*peer));
      connection.thread = std::jthread([this, &connection] {
        try {
          converse(connection);
        } catch (const std::exception& error) {
          // Anybody on the network can cause this, so it must not fill the log.
          spdlog::debug("dropped a connection: {}", error.what());
          ++traffic_.dropped;
        }
        connection.socket.interrupt();
        connection.stage = Stage::finished;
      });
    } catch (const std::exception& error) {
      spdlog::warn("cannot accept a connection: {}", error.what());
      std::this_thread::sleep_for(1s);
    }
  }
}

bool Listener::make_room() {
  if (connections_.size() < limits_.connections) return true;
  // Evicted threads take a moment to end, longer if the source of credentials hangs; this bounds them too.
  if (connections_.size() >= 2 * limits_.connections) return false;
  for (Connection& connection : connections_) {
    Stage expected = Stage::anonymous;
    if (connection.stage.compare_exchange_strong(expected, Stage::evicted)) {
      connection.socket.interrupt();
      return true;
    }
  }
  return false;
}

void Listener::converse(Connection& connection) {
  Channel channel(connection.socket, credentials_);
  const Deadline proven_by = deadline_in(limits_.time_to_authenticate);
  channel.send({.subject = std::string(kGreeting)}, proven_by);
  const Announcement announcement = channel.receive_announcement(proven_by);

  const Ticket ticket(*this, announcement);
  if (ticket.refusal()) {
    ++traffic_.refused;
    channel.send({.subject = std::string(kRefusal), .text = *ticket.refusal()}, proven_by);
    return;
  }
  connection.stage = Stage::admitted;
  const Message reply =
      answer(announcement.author, channel.receive_message(deadline_in(limits_.time_to_transfer)));
  channel.send(reply, deadline_in(limits_.time_to_transfer));
}

Message Listener::answer(uid_t caller, const Message& request) {
  try {
    Message reply = handler_(caller, request);
    reply.subject = kAnswer;
    ++traffic_.answered;
    return reply;
  } catch (const std::exception& error) {
    ++traffic_.refused;
    return {.subject = std::string(kRefusal), .text = error.what()};
  }
}

}  // namespace skelcast::rpc
