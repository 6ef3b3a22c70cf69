#include "simulator/log/use.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <tuple>

namespace skelcast::simulator {
namespace {

struct UseProfile {
  /// Seconds at each level of use above zero, the highest first.
  std::map<std::int64_t, double, std::greater<>> seconds_at;
  double busy_seconds = 0;
  double seconds_with_a_queue = 0;
  std::int64_t widest = 0;

  /// The highest level that was reached or passed for `share` of the busy time.
  [[nodiscard]] std::uint32_t held_for(double share) const {
    std::int64_t held = widest;
    double seconds = 0;
    for (const auto& [level, length] : seconds_at) {
      held = level;
      seconds += length;
      if (seconds >= share * busy_seconds) break;
    }
    return static_cast<std::uint32_t>(std::min<std::int64_t>(held, std::numeric_limits<std::int32_t>::max()));
  }

  [[nodiscard]] std::uint32_t peak() const {
    return std::max(held_for(0), static_cast<std::uint32_t>(widest));
  }
};

UseProfile use_profile(const JobLog& log, const std::function<std::uint32_t(const LoggedJob&)>& use_of) {
  UseProfile profile;
  std::vector<std::tuple<core::Instant, std::int64_t, int>> changes;
  for (const LoggedJob& job : log.jobs) {
    const std::int64_t use = use_of(job);
    if (use == 0) continue;
    changes.emplace_back(std::min(job.submitted + job.held, job.started), 0, 1);
    changes.emplace_back(job.started, use, -1);
    changes.emplace_back(job.started + job.elapsed, -use, 0);
    profile.widest = std::max(profile.widest, use);
  }
  std::ranges::sort(changes);
  std::int64_t busy = 0;
  std::int64_t waiting = 0;
  core::Instant since;
  for (const auto& [time, more_busy, more_waiting] : changes) {
    if (busy > 0 && time > since) {
      const double length = core::Seconds{time - since}.count();
      profile.seconds_at[busy] += length;
      profile.busy_seconds += length;
      if (waiting > 0) profile.seconds_with_a_queue += length;
    }
    since = time;
    busy += more_busy;
    waiting += more_waiting;
  }
  return profile;
}

}  // namespace

std::uint32_t peak_use(const JobLog& log, const std::function<std::uint32_t(const LoggedJob&)>& use_of) {
  return use_profile(log, use_of).peak();
}

std::uint32_t likely_processors(const JobLog& log) {
  constexpr double kClose = 0.9;
  // A few jobs say too little about what is usual.
  constexpr std::size_t kFewestJobs = 100;
  const UseProfile use = use_profile(log, &LoggedJob::processors);
  const auto widest = static_cast<std::uint32_t>(use.widest);
  const std::uint32_t sustained = use.held_for(0.01);
  if (log.jobs.size() < kFewestJobs) return use.peak();

  // A full machine's use stays just under its size, and what rises far above that is bad rows.
  const bool has_ceiling = use.held_for(0.05) >= kClose * sustained;
  if (has_ceiling) return sustained >= kClose * use.peak() ? use.peak() : std::max(sustained, widest);

  // Jobs would not queue all the time on a machine that is mostly far from full.
  const bool is_backlogged = use.seconds_with_a_queue >= kClose * use.busy_seconds;
  return is_backlogged && widest >= use.held_for(0.5) ? widest : use.peak();
}

}  // namespace skelcast::simulator
