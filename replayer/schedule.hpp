// Decides which windows to replay next, and when the time is spent. Pure.
//
// The windows run in passes, in their traced order: a window from a phase of heavy traffic then follows
// another, and finds the link as loaded as the program did. A pass that does not fit the time left is thinned
// evenly, but every stratum gets one window whatever the budget.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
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
  struct Pace {
    core::Seconds traced{0};
    core::Seconds replayed{0};
  };

  struct Stratum {
    std::uint32_t middle_window = 0;  ///< Runs at any cost, if no other of the stratum has by then.
    bool started = false;
    core::Seconds whole_traced{0};  ///< Of all that it stands for.
    Pace pace;
  };

  [[nodiscard]] double slowdown_of(const Stratum& stratum) const;
  [[nodiscard]] core::Seconds cost_of(std::uint32_t window) const;
  [[nodiscard]] core::Seconds budget() const;
  [[nodiscard]] bool is_owed(std::uint32_t window) const;
  [[nodiscard]] bool admits(std::uint32_t window, core::Seconds now);
  [[nodiscard]] bool start_another_pass();

  const skeleton::Skeleton& skeleton_;
  TimeLimits limits_;
  std::vector<Stratum> strata_;
  Pace pace_;
  std::vector<bool> independent_;  ///< By window, as are the turns.
  std::vector<std::size_t> turns_;

  std::deque<std::uint32_t> pass_;  ///< The windows still to be run or skipped.
  bool pass_ran_any_ = true;
  double credit_ =
      0.5;  ///< Each window adds the share of the pass that there is time for; one that runs takes 1.
};

/// The share of a lap's time that falls to one of its windows.
[[nodiscard]] double share_of_lap(std::uint32_t window, const Lap& lap, const skeleton::Skeleton& skeleton);

}  // namespace skelcast::replayer
