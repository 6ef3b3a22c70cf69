// Decides whose request the daemon takes on, so that no user can crowd out the others.
// Pure and not thread-safe: the listener supplies the time and the lock.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>

namespace skelcast::rpc {

struct Limits {
  /// Past this, the connection that has gone longest without proving its user is dropped.
  std::size_t connections = 256;
  std::size_t requests_at_once_per_user = 8;
  double requests_per_second_per_user = 20;
  double burst_per_user = 200;
  std::uint64_t request_bytes = std::uint64_t{65} << 20;
  /// Each user may have one request above this size under way.
  std::uint64_t small_request_bytes = std::uint64_t{64} << 10;
  /// Shared by all large requests under way.
  std::uint64_t large_bytes_at_once = std::uint64_t{256} << 20;
  std::chrono::milliseconds time_to_authenticate = std::chrono::seconds(5);
  std::chrono::milliseconds time_to_transfer = std::chrono::seconds(30);
};

class Admission {
 public:
  explicit Admission(const Limits& limits) : limits_(limits) {}

  /// Returns the reason for a refusal. A request that was not refused must be `finish`ed.
  [[nodiscard]] std::optional<std::string> begin(uid_t user, std::uint64_t bytes,
                                                 std::chrono::steady_clock::time_point now);
  void finish(uid_t user, std::uint64_t bytes);

 private:
  struct Allowance {
    double tokens;
    std::chrono::steady_clock::time_point refilled;
    std::size_t under_way = 0;
    bool sending_large = false;
  };

  Limits limits_;
  std::map<uid_t, Allowance> users_;
  std::uint64_t large_bytes_ = 0;
};

}  // namespace skelcast::rpc
