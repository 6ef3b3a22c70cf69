// A token bucket for each user, and a shared budget for the memory of large requests.
#include "rpc/admission.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace skelcast::rpc {

std::optional<std::string> Admission::begin(uid_t user, std::uint64_t bytes,
                                            std::chrono::steady_clock::time_point now) {
  Allowance& allowance =
      users_.try_emplace(user, Allowance{.tokens = limits_.burst_per_user, .refilled = now}).first->second;
  const std::chrono::duration<double> idle = now - allowance.refilled;
  allowance.tokens = std::min(limits_.burst_per_user,
                              allowance.tokens + idle.count() * limits_.requests_per_second_per_user);
  allowance.refilled = now;

  if (bytes > limits_.request_bytes) {
    return fmt::format("the request has {} bytes, and the limit is {}", bytes, limits_.request_bytes);
  }
  if (allowance.tokens < 1) {
    return fmt::format("you sent more than {} requests a second; wait and try again",
                       limits_.requests_per_second_per_user);
  }
  if (allowance.under_way >= limits_.requests_at_once_per_user) {
    return fmt::format("you have {} requests under way; wait for one to finish", allowance.under_way);
  }
  if (bytes > limits_.small_request_bytes) {
    if (allowance.sending_large || large_bytes_ + bytes > limits_.large_bytes_at_once) {
      return "other uploads are under way; wait and try again";
    }
    allowance.sending_large = true;
    large_bytes_ += bytes;
  }
  allowance.tokens -= 1;
  ++allowance.under_way;
  return std::nullopt;
}

void Admission::finish(uid_t user, std::uint64_t bytes) {
  Allowance& allowance = users_.at(user);
  --allowance.under_way;
  if (bytes > limits_.small_request_bytes) {
    allowance.sending_large = false;
    large_bytes_ -= bytes;
  }
}

}  // namespace skelcast::rpc
