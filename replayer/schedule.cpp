#include "replayer/schedule.hpp"

#include <algorithm>
#include <utility>

#include "skeleton/budget.hpp"

namespace skelcast::replayer {
namespace {

using core::Seconds;

/// Past this, repeats only measure the machine's drift.
constexpr std::size_t kMostRepeats = 8;
constexpr Seconds kLongestLap{0.1};
/// The rest is for windows that turn out slower than expected.
constexpr double kShareOfDeadline = 0.7;

Seconds duration_of(const skeleton::Window& window) {
  return std::max<Seconds>(window.traced_duration, Seconds(1e-6));
}

/// Whether every rank only computes, and for about as long as the others.
bool is_independent(const skeleton::Window& window) {
  Seconds shortest = Seconds::max();
  Seconds longest{0};
  for (const auto& operations : window.operations) {
    Seconds busy{0};
    for (const skeleton::Operation& operation : operations) {
      const auto* phase = std::get_if<skeleton::Compute>(&operation);
      if (phase == nullptr) return false;
      busy += phase->cpu_time / phase->threads + phase->off_cpu_time;
    }
    shortest = std::min(shortest, busy);
    longest = std::max(longest, busy);
  }
  return shortest >= 0.9 * longest;
}

}  // namespace

Schedule::Schedule(const skeleton::Skeleton& skeleton, const TimeLimits& limits)
    : skeleton_(skeleton), limits_(limits), strata_(skeleton.strata.size()), turns_(skeleton.windows.size()) {
  std::vector<std::vector<std::uint32_t>> members(strata_.size());
  for (std::uint32_t index = 0; index < skeleton.windows.size(); ++index) {
    const skeleton::Window& window = skeleton.windows[index];
    Stratum& stratum = strata_[window.stratum];
    members[window.stratum].push_back(index);
    stratum.middle_window = members[window.stratum][members[window.stratum].size() / 2];
    stratum.whole_traced += window.weight * duration_of(window);
    independent_.push_back(is_independent(window));
  }
}

double Schedule::slowdown_of(const Stratum& stratum) const {
  const Pace& known = stratum.pace.traced > Seconds(0) ? stratum.pace : pace_;
  return known.traced > Seconds(0) ? known.replayed / known.traced : 1;
}

Seconds Schedule::cost_of(std::uint32_t window) const {
  return slowdown_of(strata_[skeleton_.windows[window].stratum]) * duration_of(skeleton_.windows[window]);
}

Seconds Schedule::budget() const {
  if (limits_.budget) return *limits_.budget - limits_.unseen_overhead;
  Seconds run = std::max(skeleton_.launch_time, skeleton_.traced_time);
  for (const Stratum& stratum : strata_) run += (slowdown_of(stratum) - 1) * stratum.whole_traced;
  // The run's time is itself an estimate, and so is the cost of the last lap.
  constexpr double kMargin = 0.85;
  const auto longest = std::chrono::duration_cast<std::chrono::nanoseconds>(std::min(run, Seconds(1e6)));
  return kMargin * skeleton::probe_budget(longest) - limits_.unseen_overhead;
}

bool Schedule::is_owed(std::uint32_t window) const {
  const Stratum& stratum = strata_[skeleton_.windows[window].stratum];
  return !stratum.started && stratum.middle_window == window;
}

bool Schedule::admits(std::uint32_t window, Seconds now) {
  if (is_owed(window)) return true;
  const Seconds latest = kShareOfDeadline * limits_.deadline;
  const bool past_budget_allowed = limits_.every_window && turns_[window] == 0;
  Seconds spare = (past_budget_allowed ? latest : std::min(budget(), latest)) - now;
  Seconds optional{0};
  for (const std::uint32_t waiting : pass_) {
    if (is_owed(waiting)) {
      spare -= cost_of(waiting);
    } else {
      optional += cost_of(waiting);
    }
  }
  if (cost_of(window) > spare) return false;
  credit_ += optional > spare ? spare / optional : 1;
  if (credit_ < 1) return false;
  credit_ -= 1;
  return true;
}

bool Schedule::start_another_pass() {
  if (!std::exchange(pass_ran_any_, false) || turns_.empty()) return false;
  // Those that were skipped catch up before any is repeated.
  const std::size_t fewest = std::ranges::min(turns_);
  for (std::uint32_t window = 0; window < turns_.size(); ++window) {
    if (turns_[window] == fewest && fewest < kMostRepeats) pass_.push_back(window);
  }
  return !pass_.empty();
}

Lap Schedule::next(Seconds now) {
  Lap lap;
  Seconds cost{0};
  while (!pass_.empty() || start_another_pass()) {
    const std::uint32_t window = pass_.front();
    if (!lap.empty() && (!independent_[window] || !independent_[lap.back()] || cost >= kLongestLap)) break;
    if (admits(window, now + cost)) {
      lap.push_back(window);
      cost += cost_of(window);
      ++turns_[window];
      strata_[skeleton_.windows[window].stratum].started = pass_ran_any_ = true;
    }
    pass_.pop_front();
  }
  return lap;
}

void Schedule::record(const Lap& lap, Seconds elapsed) {
  for (const std::uint32_t index : lap) {
    const skeleton::Window& window = skeleton_.windows[index];
    for (Pace* const pace : {&pace_, &strata_[window.stratum].pace}) {
      pace->traced += duration_of(window);
      pace->replayed += share_of_lap(index, lap, skeleton_) * elapsed;
    }
  }
}

double share_of_lap(std::uint32_t window, const Lap& lap, const skeleton::Skeleton& skeleton) {
  Seconds whole{0};
  for (const std::uint32_t index : lap) whole += duration_of(skeleton.windows[index]);
  return duration_of(skeleton.windows[window]) / whole;
}

}  // namespace skelcast::replayer
