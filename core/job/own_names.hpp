// The names by which Skelcast's own jobs and reservations are known in Slurm, and in its logs.
#pragma once

#include <string>
#include <string_view>

#include "core/ids.hpp"

namespace skelcast::core {

inline constexpr std::string_view kProbeJobName = "skelcast-probe";
inline constexpr std::string_view kSurveyJobName = "skelcast-survey";
/// A partition that a site may make for those jobs, to spare them the rules of its others.
inline constexpr std::string_view kOwnPartition = "skelcast";
inline constexpr std::string_view kGuardPrefix = "skelcast_";

/// The reservation that holds a blocked job's planned start.
[[nodiscard]] inline std::string guard_name(JobId blocked) {
  return std::string{kGuardPrefix} + std::to_string(raw(blocked));
}

[[nodiscard]] inline bool is_guard(std::string_view reservation) {
  return reservation.starts_with(kGuardPrefix) && reservation != kGuardPrefix &&
         reservation.find_first_not_of("0123456789", kGuardPrefix.size()) == std::string_view::npos;
}

}  // namespace skelcast::core
