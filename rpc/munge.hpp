// MUNGE credentials: a few bytes that prove which user wrote them, valid once and for minutes.
#pragma once

#include <sys/types.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace skelcast::rpc {

/// The peer is not who it must be, or munged cannot tell.
class AuthenticationError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Munge {
 public:
  struct Decoded {
    uid_t author;
    std::string payload;
  };

  /// An empty path means munged's default socket.
  explicit Munge(std::string socket_path) : socket_path_(std::move(socket_path)) {}

  /// With a `reader`, munged decodes the credential for that user alone.
  [[nodiscard]] std::string encode(std::string_view payload, std::optional<uid_t> reader) const;

  [[nodiscard]] Decoded decode(const std::string& credential) const;

 private:
  std::string socket_path_;
};

}  // namespace skelcast::rpc
