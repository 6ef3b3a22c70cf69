// Invents node classes and probes for a log, which records neither. Results on such a workload are
// modelled: they show what placement does under these assumptions, and not what a site would measure.
#pragma once

#include <cstdint>
#include <optional>

#include "simulator/workload.hpp"

namespace skelcast::simulator {

inline constexpr std::uint32_t kMaxModelledClasses = 8;

struct ClassModel {
  std::uint32_t classes = 2;
  /// How much a program's speed differs between classes, as a sigma in logarithms.
  double speed_spread = 0.3;
  /// The share of programs that have a skeleton. A program is one user's jobs of one name and size.
  double probed_share = 0.5;
  /// The sigma of a log-normal error of probes. Without it, errors are drawn from the accuracy benchmark's.
  std::optional<double> probe_error;
  std::uint64_t seed = 1;
};

/// Each class is a copy of the log's machine. To keep the load, the log is cut into as many periods as
/// there are classes, and these are laid over each other with users of their own.
///
/// A program's runtimes average to the logged one over the classes, and its limit covers the slowest.
/// Its first job is never probed, and a probe cannot foresee that a job will fail or be cancelled.
[[nodiscard]] Workload with_modelled_classes(Workload workload, const ClassModel& model);

}  // namespace skelcast::simulator
