// The daemon's end of the transport: accepts connections, proves who is calling, and answers each on a
// thread of its own, within the limits of admission.hpp.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "rpc/admission.hpp"
#include "rpc/channel.hpp"

namespace skelcast::rpc {

struct Traffic {
  std::atomic<std::uint64_t> answered = 0;
  /// Over a limit, or ended in an error that the caller was told.
  std::atomic<std::uint64_t> refused = 0;
  /// Not authenticated, too slow, or gone.
  std::atomic<std::uint64_t> dropped = 0;
};

class Listener {
 public:
  /// Called on many threads at once. It sets the reply's text and attachment; what it throws reaches the
  /// caller.
  using Handler = std::function<Message(uid_t caller, const Message& request)>;

  Listener(std::uint16_t port, Credentials credentials, Handler handler, Traffic& traffic,
           const Limits& limits = {});
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  /// Hangs up on everybody, and waits for running handlers.
  ~Listener();

  [[nodiscard]] std::uint16_t port() const { return socket_.local_port(); }

 private:
  enum class Stage { anonymous, admitted, evicted, finished };

  struct Connection {
    explicit Connection(Socket peer) : socket(std::move(peer)) {}

    Socket socket;
    std::atomic<Stage> stage = Stage::anonymous;
    std::jthread thread;
  };

  class Ticket;

  void accept_until(const std::stop_token& stop);
  [[nodiscard]] bool make_room();
  void converse(Connection& connection);
  [[nodiscard]] Message answer(uid_t caller, const Message& request);

  Socket socket_;
  Credentials credentials_;
  Handler handler_;
  Traffic& traffic_;
  Limits limits_;
  std::mutex admission_mutex_;
  Admission admission_;
  /// Oldest first. Only the accepting thread changes the list.
  std::list<Connection> connections_;
  std::jthread acceptor_;
};

}  // namespace skelcast::rpc
