#include "cli/doctor/trial_skeleton.hpp"

namespace skelcast::cli::doctor {

skeleton::Skeleton trial_skeleton() {
  constexpr std::chrono::milliseconds kLength{10};
  constexpr std::uint64_t kBytes = 4096;
  const std::vector<skeleton::Operation> steps{
      skeleton::Compute{.cpu_time = kLength},
      skeleton::Collective{.kind = skeleton::CollectiveKind::allreduce, .bytes = kBytes},
      skeleton::FileAccess{.bytes = kBytes}};
  return {.identity = {.program = "skelcast-doctor"},
          .ranks = 2,
          .layout = {.hosts = {"first", "second"}, .host_of_rank = {0, 1}},
          .traced_time = kLength,
          .launch_time = kLength,
          .communicators = {{.members = {0, 1}}},
          .files = {skeleton::File{}},
          .strata = {{.traced_time = kLength}},
          .windows = {{.traced_duration = kLength, .operations = {steps, steps}}}};
}

}  // namespace skelcast::cli::doctor
