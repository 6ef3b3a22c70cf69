// List scheduling on one class, in time that does not grow with the number of jobs.
#include "scheduling/capacity.hpp"

#include <algorithm>

namespace skelcast::scheduling {
namespace {

using core::Seconds;

constexpr std::size_t kMaxReleases = 128;
constexpr Seconds kMoment{1};

}  // namespace

Seconds remaining_at(const core::RuntimeDistribution& runtime, double share, Seconds elapsed,
                     Seconds time_limit) {
  constexpr double kDisproved = 0.999;
  const double passed = runtime.probability_within(elapsed);
  // A job that has outlasted its prediction is as likely as not to run as long again.
  const Seconds end =
      passed < kDisproved ? runtime.quantile(passed + share * (1 - passed)) : elapsed / (1 - share);
  return std::max((time_limit > Seconds{0} ? std::min(end, time_limit) : end) - elapsed, kMoment);
}

Seconds expected_remaining(const std::optional<core::RuntimeDistribution>& runtime, Seconds elapsed,
                           Seconds time_limit) {
  if (runtime) return remaining_at(*runtime, 0.5, elapsed, time_limit);
  return std::max(time_limit > Seconds{0} ? time_limit - elapsed : elapsed, kMoment);
}

ClassForecast::ClassForecast(const ClassCapacity& capacity) : releases_(capacity.releases) {
  releases_.push_back({Seconds{0}, capacity.free_processors});
  std::erase_if(releases_, [](const Release& release) { return release.processors == 0; });
  std::ranges::sort(releases_, {}, &Release::after);
  while (releases_.size() > kMaxReleases) coarsen();
}

bool ClassForecast::backfills(std::uint32_t processors, Seconds time_limit) const {
  return processors <= held_idle_.processors && time_limit > Seconds{0} && time_limit <= held_idle_.after;
}

std::optional<Seconds> ClassForecast::wait_for(std::uint32_t processors, Seconds time_limit) const {
  if (backfills(processors, time_limit)) return Seconds{0};
  std::uint64_t available = 0;
  for (const Release& release : releases_) {
    available += release.processors;
    if (available >= processors) return release.after;
  }
  return std::nullopt;
}

void ClassForecast::book(std::uint32_t processors, Seconds time_limit, Seconds runtime) {
  if (backfills(processors, time_limit)) {
    held_idle_.processors -= processors;
    return;
  }
  const std::optional<Seconds> start = wait_for(processors, time_limit);
  if (!start) return;
  if (*start > Seconds{0} && releases_.front().after <= Seconds{0}) {
    held_idle_ = {*start, releases_.front().processors};
  }

  auto next = releases_.begin();
  for (std::uint32_t needed = processors; needed > 0;) {
    const std::uint32_t taken = std::min(needed, next->processors);
    needed -= taken;
    next->processors -= taken;
    if (next->processors == 0) ++next;
  }
  releases_.erase(releases_.begin(), next);

  const Release end{*start + runtime, processors};
  releases_.insert(std::ranges::upper_bound(releases_, end.after, {}, &Release::after), end);
  if (releases_.size() > kMaxReleases) coarsen();
}

/// Merges neighbours at their weighted mean time, which keeps the total of booked work. The earliest
/// releases decide the next starts, and stay exact.
void ClassForecast::coarsen() {
  std::size_t kept = kMaxReleases / 4;
  for (std::size_t index = kept; index < releases_.size(); index += 2) {
    Release merged = releases_[index];
    if (index + 1 < releases_.size()) {
      const Release& later = releases_[index + 1];
      merged.processors += later.processors;
      merged.after += (later.after - merged.after) * later.processors / merged.processors;
    }
    releases_[kept++] = merged;
  }
  releases_.resize(kept);
}

}  // namespace skelcast::scheduling
