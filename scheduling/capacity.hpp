// When a node class will have room, counted in processors so that shared nodes and whole nodes fit alike.
// It is a forecast for comparing classes. It does not see how free processors are spread over nodes.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/prediction.hpp"

namespace skelcast::scheduling {

/// Processors that a running job is expected to give back.
struct Release {
  core::Seconds after{0};
  std::uint32_t processors = 0;
};

struct ClassCapacity {
  core::NodeClassId id{};
  std::uint32_t free_processors = 0;
  /// In any order.
  std::vector<Release> releases;
};

/// The further time within which this share of the runs end that have lasted so long.
[[nodiscard]] core::Seconds remaining_at(const core::RuntimeDistribution& runtime, double share,
                                         core::Seconds elapsed, core::Seconds time_limit);

/// How much longer a running job should take, given that it has not ended yet. Without a prediction it is
/// the rest of the time limit, and without a limit (zero) as long again as it has run.
[[nodiscard]] core::Seconds expected_remaining(const std::optional<core::RuntimeDistribution>& runtime,
                                               core::Seconds elapsed, core::Seconds time_limit);

/// A class's processors in the order they come free, as waiting jobs are booked on it one by one.
class ClassForecast {
 public:
  explicit ClassForecast(const ClassCapacity& capacity);

  /// Empty when the class is too small. A job may backfill only if `time_limit` fits, as in Slurm.
  [[nodiscard]] std::optional<core::Seconds> wait_for(std::uint32_t processors,
                                                      core::Seconds time_limit) const;

  /// Does nothing when the class is too small.
  void book(std::uint32_t processors, core::Seconds time_limit, core::Seconds runtime);

 private:
  [[nodiscard]] bool backfills(std::uint32_t processors, core::Seconds time_limit) const;
  void coarsen();

  /// Earliest first.
  std::vector<Release> releases_;
  /// Processors that idle from now until the booked job that is waiting to use them starts.
  Release held_idle_;
};

}  // namespace skelcast::scheduling
