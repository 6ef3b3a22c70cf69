// TCP with a deadline on every wait, so that a silent peer can hold nothing for long.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace skelcast::rpc {

using Deadline = std::chrono::steady_clock::time_point;

[[nodiscard]] inline Deadline deadline_in(std::chrono::milliseconds time) {
  return std::chrono::steady_clock::now() + time;
}

/// The peer is absent, too slow or gone.
class NetworkError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Socket {
 public:
  /// Tries each address of `host` in turn.
  [[nodiscard]] static Socket connect(const std::string& host, std::uint16_t port, Deadline deadline);

  /// Listens on every address, as slurmctld does. Port 0 takes a free one.
  [[nodiscard]] static Socket listen(std::uint16_t port);

  Socket(Socket&& other) noexcept;
  Socket& operator=(Socket&&) = delete;
  ~Socket();

  /// Returns nothing when no peer came in time, or after `interrupt`.
  [[nodiscard]] std::optional<Socket> accept(Deadline deadline) const;

  void send(std::string_view bytes, Deadline deadline) const;

  /// Reads exactly `size` bytes.
  [[nodiscard]] std::string receive(std::size_t size, Deadline deadline) const;

  /// Ends every wait on this socket, present and future. Safe from another thread.
  void interrupt() const;

  [[nodiscard]] std::uint16_t local_port() const;

 private:
  explicit Socket(int descriptor) : descriptor_(descriptor) {}

  [[nodiscard]] bool ready_for(short event, Deadline deadline) const;

  int descriptor_;
};

}  // namespace skelcast::rpc
