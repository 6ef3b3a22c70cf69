// Credentials: a few bytes that prove which user wrote them, valid for minutes. They come from whatever Slurm
// itself trusts: munged, or under `AuthType=auth/slurm` the sackd, slurmd or slurmctld of this host.
#pragma once

#include <sys/types.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace skelcast::rpc {

/// The peer is not who it must be, or nobody can tell.
class AuthenticationError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Vouched {
  uid_t author;
  std::string payload;
};

struct Credentials {
  /// Empty for munged's default.
  std::string munge_socket;
  /// Set under auth/slurm, where a host may serve several clusters.
  std::optional<std::string> slurm_cluster{};

  /// With a `reader`, it is valid for that user alone. The payload need not stay secret.
  [[nodiscard]] std::string encode(std::string_view payload, std::optional<uid_t> reader) const;
  [[nodiscard]] Vouched decode(const std::string& credential) const;
};

}  // namespace skelcast::rpc
