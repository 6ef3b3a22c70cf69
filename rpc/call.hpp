// The caller's end of the transport: one request to a daemon whose identity is checked first.
#pragma once

#include <chrono>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "rpc/channel.hpp"

namespace skelcast::rpc {

inline constexpr std::string_view kGreeting = "skelcastd";
inline constexpr std::string_view kAnswer = "answer";
/// The text of a refusal is its reason, not JSON.
inline constexpr std::string_view kRefusal = "refusal";

struct Endpoint {
  std::string host;
  std::uint16_t port = 0;
  Credentials credentials;
  /// The daemon must run as root or as this user. Anybody could have taken its port.
  uid_t slurm_user = 0;
};

/// The daemon understood the request and declined it.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws NetworkError, AuthenticationError or Refusal.
[[nodiscard]] Message call(const Endpoint& endpoint, const Message& request, std::chrono::seconds patience);

}  // namespace skelcast::rpc
