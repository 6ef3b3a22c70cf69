// Decides which windows to replay next, and when the time is spent. Pure.
//
// Every stratum gets one window first, whatever the budget. After that each turn goes to the stratum where it
// lowers the error most for its cost, which on a slow link is where the bytes are.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/time.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

/// Windows that run back to back and are timed together. There are several only where the ranks neither talk
/// nor differ: a barrier between those would make each wait for whichever was last preempted.
using Lap = std::vector<std::uint32_t>;

/// Times are counted from the start of the process.
struct TimeLimits {
  /// No lap starts that is expected to end later, once every stratum has had its turn. By default, the probe
  /// budget of the run as it would go on this machine.
  std::optional<core::Seconds> budget;
  core::Seconds deadline{0};
  core::Seconds unseen_overhead{0};  ///< What the launch costs outside the process's own clock.
  bool every_window = false;         ///< Of the reference, since a target can use only windows that it timed.
};

class Schedule {
 public:
  Schedule(const skeleton::Skeleton& skeleton, const TimeLimits& limits);

  /// Empty when the replay should end.
  [[nodiscard]] Lap next(core::Seconds now);

  void record(const Lap& lap, core::Seconds elapsed);

 private:
  struct Stratum {
    std::vector<std::uint32_t> windows;  ///< In the order of their turns.
    std::size_t turns = 0;
    core::Seconds whole_traced{0};  ///< Of all that it stands for.
    core::Seconds traced{0};        ///< Of the windows timed so far, as is `replayed`.
    core::Seconds replayed{0};
  };

  [[nodiscard]] bool is_owed(const Stratum& stratum) const;
  [[nodiscard]] double slowdown_of(const Stratum& stratum) const;
  [[nodiscard]] core::Seconds cost_of_turn(const Stratum& stratum) const;
  [[nodiscard]] core::Seconds budget() const;
  [[nodiscard]] Stratum* choose(core::Seconds now);

  const skeleton::Skeleton& skeleton_;
  TimeLimits limits_;
  std::vector<Stratum> strata_;
  std::vector<bool> independent_;  ///< By window.
};

/// The share of a lap's time that falls to one of its windows.
[[nodiscard]] double share_of_lap(std::uint32_t window, const Lap& lap, const skeleton::Skeleton& skeleton);

}  // namespace skelcast::replayer
