// Non-blocking POSIX sockets behind blocking calls with deadlines.
#include "rpc/socket.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

namespace skelcast::rpc {
namespace {

using AddressList = std::unique_ptr<addrinfo, decltype(&freeaddrinfo)>;

std::string socket_error_text(int error) { return std::generic_category().message(error); }

/// A null host stands for every local address.
AddressList resolve_address(const char* host, std::uint16_t port, int family) {
  addrinfo hints{};
  hints.ai_flags = host == nullptr ? AI_PASSIVE : 0;
  hints.ai_family = family;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int error = getaddrinfo(host, std::to_string(port).c_str(), &hints, &found); error != 0) {
    throw NetworkError(gai_strerror(error));
  }
  return {found, &freeaddrinfo};
}

int open_stream_socket(int family) { return socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0); }

void set_socket_option(int descriptor, int level, int option, int value) {
  setsockopt(descriptor, level, option, &value, sizeof value);
}

}  // namespace

Socket Socket::connect(const std::string& host, std::uint16_t port, Deadline deadline) {
  const AddressList addresses = resolve_address(host.c_str(), port, AF_UNSPEC);
  int error = 0;
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    Socket socket(open_stream_socket(address->ai_family));
    if (socket.descriptor_ < 0 ||
        (::connect(socket.descriptor_, address->ai_addr, address->ai_addrlen) != 0 && errno != EINPROGRESS)) {
      error = errno;
      continue;
    }
    error = ETIMEDOUT;
    if (socket.ready_for(POLLOUT, deadline)) {
      socklen_t size = sizeof error;
      getsockopt(socket.descriptor_, SOL_SOCKET, SO_ERROR, &error, &size);
    }
    if (error == 0) return socket;
  }
  throw NetworkError(socket_error_text(error));
}

Socket Socket::listen(std::uint16_t port) {
  int error = 0;
  // One IPv6 socket serves both families. The second round is for kernels without IPv6.
  for (const int family : {AF_INET6, AF_INET}) {
    Socket socket(open_stream_socket(family));
    if (socket.descriptor_ < 0) {
      error = errno;
      continue;
    }
    set_socket_option(socket.descriptor_, SOL_SOCKET, SO_REUSEADDR, 1);
    if (family == AF_INET6) set_socket_option(socket.descriptor_, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    const AddressList address = resolve_address(nullptr, port, family);
    if (bind(socket.descriptor_, address->ai_addr, address->ai_addrlen) == 0 &&
        ::listen(socket.descriptor_, SOMAXCONN) == 0) {
      return socket;
    }
    error = errno;
  }
  throw NetworkError(fmt::format("cannot listen on port {}: {}; stop what holds it, or change skelcast_port",
                                 port, socket_error_text(error)));
}

Socket::Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

std::optional<Socket> Socket::accept(Deadline deadline) const {
  if (!ready_for(POLLIN, deadline)) return std::nullopt;
  const int peer = accept4(descriptor_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (peer >= 0) return Socket(peer);
  if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) throw NetworkError(socket_error_text(errno));
  return std::nullopt;
}

void Socket::send(std::string_view bytes, Deadline deadline) const {
  // A message leaves in two writes, and the second must not wait for a delayed acknowledgement.
  set_socket_option(descriptor_, IPPROTO_TCP, TCP_NODELAY, 1);
  while (!bytes.empty()) {
    if (!ready_for(POLLOUT, deadline)) throw NetworkError("timed out while sending");
    const ssize_t sent = ::send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(sent));
    } else if (errno != EAGAIN && errno != EINTR) {
      throw NetworkError(socket_error_text(errno));
    }
  }
}

std::string Socket::receive(std::size_t size, Deadline deadline) const {
  std::string bytes(size, '\0');
  for (std::size_t filled = 0; filled < size;) {
    if (!ready_for(POLLIN, deadline)) throw NetworkError("timed out while waiting for an answer");
    const ssize_t received = recv(descriptor_, &bytes[filled], size - filled, 0);
    if (received == 0) throw NetworkError("the connection was closed");
    if (received > 0) {
      filled += static_cast<std::size_t>(received);
    } else if (errno != EAGAIN && errno != EINTR) {
      throw NetworkError(socket_error_text(errno));
    }
  }
  return bytes;
}

void Socket::interrupt() const { shutdown(descriptor_, SHUT_RDWR); }

std::uint16_t Socket::local_port() const {
  // Both families keep the port at the same offset.
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  getsockname(descriptor_, reinterpret_cast<sockaddr*>(&address), &size);
  return ntohs(address.sin6_port);
}

bool Socket::ready_for(short event, Deadline deadline) const {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Deadline::clock::now());
    if (left.count() <= 0) return false;
    pollfd wanted{.fd = descriptor_, .events = event, .revents = 0};
    const int ready = poll(&wanted, 1, static_cast<int>(left.count()));
    if (ready > 0) return true;
    if (ready < 0 && errno != EINTR) throw NetworkError(socket_error_text(errno));
  }
}

}  // namespace skelcast::rpc
