#include "core/doorbell.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <tuple>

#include "core/digest.hpp"

namespace skelcast::core {
namespace {

/// In the abstract namespace, which has no files.
sockaddr_un doorbell_address(const std::filesystem::path& state_dir) {
  sockaddr_un address{.sun_family = AF_UNIX};
  ("skelcast." + digest_of(state_dir.native()).hex()).copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return address;
}

int datagram_socket() { return ::socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }

}  // namespace

void ring_doorbell(const std::filesystem::path& state_dir, Ring ring) {
  const sockaddr_un address = doorbell_address(state_dir);
  const FileDescriptor socket{datagram_socket()};
  ::sendto(socket.get(), &ring, 1, MSG_NOSIGNAL, reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

Doorbell::Doorbell(const std::filesystem::path& state_dir) : socket_(datagram_socket()) {
  const sockaddr_un address = doorbell_address(state_dir);
  // Should somebody have taken the name, jobs are still placed at the usual passes.
  std::ignore = ::bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address);
}

std::optional<Ring> Doorbell::rings_within(std::chrono::milliseconds time) const {
  pollfd watched{.fd = socket_.get(), .events = POLLIN};
  Ring ring{};
  if (::poll(&watched, 1, static_cast<int>(time.count())) <= 0 || ::recv(socket_.get(), &ring, 1, 0) < 0)
    return std::nullopt;
  return ring;
}

}  // namespace skelcast::core
