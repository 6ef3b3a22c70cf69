#include "replayer/schedule.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "skeleton/budget.hpp"

namespace skelcast::replayer {
namespace {

using core::Seconds;

/// Past this, repeats only measure the machine's drift.
constexpr std::size_t kMostRepeats = 8;
constexpr Seconds kLongestLap{0.1};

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

/// Reorders by steps of the golden ratio from the middle, so that any first few are spread over the run.
std::vector<std::uint32_t> spread_out(std::vector<std::uint32_t> windows) {
  std::vector<std::uint32_t> spread;
  for (double place = 0.5; !windows.empty(); place = std::fmod(place + std::numbers::phi, 1.0)) {
    const auto chosen =
        windows.begin() + static_cast<std::ptrdiff_t>(place * static_cast<double>(windows.size()));
    spread.push_back(*chosen);
    windows.erase(chosen);
  }
  return spread;
}

}  // namespace

Schedule::Schedule(const skeleton::Skeleton& skeleton, const TimeLimits& limits)
    : skeleton_(skeleton), limits_(limits), strata_(skeleton.strata.size()) {
  for (std::uint32_t index = 0; index < skeleton.windows.size(); ++index) {
    const skeleton::Window& window = skeleton.windows[index];
    strata_[window.stratum].windows.push_back(index);
    strata_[window.stratum].whole_traced += window.weight * duration_of(window);
    independent_.push_back(is_independent(window));
  }
  for (Stratum& stratum : strata_) stratum.windows = spread_out(std::move(stratum.windows));
}

bool Schedule::is_owed(const Stratum& stratum) const {
  return stratum.turns < (limits_.every_window ? stratum.windows.size() : 1);
}

double Schedule::slowdown_of(const Stratum& stratum) const {
  return stratum.traced > Seconds(0) ? stratum.replayed / stratum.traced : 1;
}

Seconds Schedule::cost_of_turn(const Stratum& stratum) const {
  const std::uint32_t window = stratum.windows[stratum.turns % stratum.windows.size()];
  return slowdown_of(stratum) * duration_of(skeleton_.windows[window]);
}

Seconds Schedule::budget() const {
  if (limits_.budget) return *limits_.budget - limits_.unseen_overhead;
  Seconds run = std::max(skeleton_.launch_time, skeleton_.traced_time);
  for (const Stratum& stratum : strata_) run += (slowdown_of(stratum) - 1) * stratum.whole_traced;
  // The run's time is itself an estimate, and so is the cost of the last lap.
  constexpr double kMargin = 0.92;
  const auto longest = std::chrono::duration_cast<std::chrono::nanoseconds>(std::min(run, Seconds(1e6)));
  return kMargin * skeleton::probe_budget(longest) - limits_.unseen_overhead;
}

Schedule::Stratum* Schedule::choose(Seconds now) {
  const Seconds until_budget = budget() - now;
  const Seconds until_deadline = 0.8 * limits_.deadline - now;
  Stratum* best = nullptr;
  std::pair<int, double> best_claim;
  for (Stratum& stratum : strata_) {
    if (stratum.turns >= kMostRepeats * stratum.windows.size()) continue;
    const Seconds cost = cost_of_turn(stratum);
    const bool first = stratum.turns == 0;
    if (!first && cost > (is_owed(stratum) ? until_deadline : std::min(until_budget, until_deadline)))
      continue;

    // A stratum's variance falls as the square of its total over its turns.
    const double total = slowdown_of(stratum) * stratum.whole_traced.count();
    const auto turns = static_cast<double>(stratum.turns);
    const double gain = first ? total : total * total / (turns * (turns + 1));
    const std::pair claim{(first ? 1 : 0) + (is_owed(stratum) ? 1 : 0), gain / std::max(cost.count(), 1e-4)};
    if (best == nullptr || claim > best_claim) {
      best = &stratum;
      best_claim = claim;
    }
  }
  return best;
}

Lap Schedule::next(Seconds now) {
  Lap lap;
  Seconds cost{0};
  while (Stratum* const stratum = choose(now + cost)) {
    const std::uint32_t window = stratum->windows[stratum->turns % stratum->windows.size()];
    if (!lap.empty() && !independent_[window]) break;
    cost += cost_of_turn(*stratum);
    ++stratum->turns;
    lap.push_back(window);
    if (!independent_[window] || cost >= kLongestLap) break;
  }
  return lap;
}

void Schedule::record(const Lap& lap, Seconds elapsed) {
  for (const std::uint32_t index : lap) {
    const skeleton::Window& window = skeleton_.windows[index];
    strata_[window.stratum].traced += duration_of(window);
    strata_[window.stratum].replayed += share_of_lap(index, lap, skeleton_) * elapsed;
  }
}

double share_of_lap(std::uint32_t window, const Lap& lap, const skeleton::Skeleton& skeleton) {
  Seconds whole{0};
  for (const std::uint32_t index : lap) whole += duration_of(skeleton.windows[index]);
  return duration_of(skeleton.windows[window]) / whole;
}

}  // namespace skelcast::replayer
