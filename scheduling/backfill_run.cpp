#include "scheduling/backfill_run.hpp"

#include <algorithm>
#include <numeric>

namespace skelcast::scheduling {
namespace {

/// Bound the work, whatever the queue holds.
constexpr std::size_t kBackfillDepth = 100;
constexpr int kMostStarts = 20'000;

}  // namespace

BackfillRun::BackfillRun(const Pools& pools, std::span<const Closure> closures)
    : pools_(pools), closures_(closures) {
  for (const Pools::Pool& pool : pools.all()) free_.push_back(pool.processors);
}

void BackfillRun::occupy(Shares shares, core::Seconds end, core::Seconds limit_ends) {
  for (const auto& [pool, processors] : shares) free_[pool] -= processors;
  by_end_.emplace(end, by_limit_.emplace(limit_ends, std::move(shares)));
}

std::int64_t BackfillRun::free_in(const PoolSet& pools) const {
  std::int64_t processors = 0;
  for (std::size_t pool = 0; pool < free_.size(); ++pool) processors += pools[pool] ? free_[pool] : 0;
  return processors;
}

BackfillRun::Blocked BackfillRun::plan_for(const Job& job) const {
  Blocked blocked{job.pools, now_, free_in(job.pools) - job.processors};
  for (auto running = by_limit_.begin(); blocked.spare < 0 && running != by_limit_.end(); ++running) {
    blocked.start = running->first;
    for (const auto& [pool, processors] : running->second) blocked.spare += job.pools[pool] ? processors : 0;
  }
  for (const Closure& closure : closures_) {
    if ((closure.pools & job.pools) == job.pools && blocked.start + job.limit > closure.from)
      blocked.start = std::max(blocked.start, closure.until);
  }
  return blocked;
}

PoolSet BackfillRun::open_to(const Job& job, std::span<const Blocked> blocked) const {
  PoolSet open = job.pools;
  for (const Closure& closure : closures_) {
    if (now_ < closure.until && now_ + job.limit > closure.from) open &= ~closure.pools;
  }
  for (const Blocked& ahead : blocked) {
    if (now_ + job.gap > ahead.start && job.processors > ahead.spare) open &= ~ahead.pools;
  }
  return open;
}

std::optional<BackfillRun::Shares> BackfillRun::take_from(const PoolSet& pools,
                                                          std::int64_t processors) const {
  if (pools.none() || free_in(pools) < processors) return std::nullopt;
  Shares shares;
  for (std::size_t pool = 0; pool < free_.size() && processors > 0; ++pool) {
    if (!pools[pool] || free_[pool] <= 0) continue;
    processors -= shares.emplace_back(pool, std::min(processors, free_[pool])).second;
  }
  return shares;
}

std::optional<core::NodeClassId> BackfillRun::class_of(const Shares& shares) const {
  const auto class_at = [&](const auto& share) { return pools_.all()[share.first].node_class; };
  const auto first = class_at(shares.front());
  return std::ranges::all_of(shares, [&](const auto& share) { return class_at(share) == first; })
             ? first
             : std::nullopt;
}

bool BackfillRun::advance() {
  core::Seconds next = by_end_.empty() ? core::Seconds::max() : by_end_.begin()->first;
  for (const Closure& closure : closures_) {
    if (closure.until > now_) next = std::min(next, closure.until);
  }
  if (next == core::Seconds::max()) return false;
  now_ = next;
  for (; !by_end_.empty() && by_end_.begin()->first <= now_; by_end_.erase(by_end_.begin())) {
    for (const auto& [pool, processors] : by_end_.begin()->second->second) free_[pool] += processors;
    by_limit_.erase(by_end_.begin()->second);
  }
  return true;
}

std::vector<BackfillRun::Starts> BackfillRun::run(std::span<const Job> queue, const RuntimeOf& runtime_of,
                                                  std::optional<std::size_t> awaited) && {
  std::vector<Starts> starts(queue.size());
  std::vector<std::uint32_t> started(queue.size());
  std::list<std::size_t> waiting(queue.size());
  std::iota(waiting.begin(), waiting.end(), 0);
  std::vector<Blocked> blocked;
  int total = 0;
  do {
    blocked.clear();
    PoolSet planned;
    std::size_t passed_over = 0;
    for (auto next = waiting.begin(); next != waiting.end() && passed_over < kBackfillDepth &&
                                      total < kMostStarts && free_in(~PoolSet{}) > 0;) {
      const std::size_t index = *next;
      const Job& job = queue[index];
      const PoolSet open = open_to(job, blocked);
      std::optional<Shares> shares = take_from(open, job.processors);
      if (!shares) {
        if ((job.pools & ~planned).any()) planned |= blocked.emplace_back(plan_for(job)).pools;
        ++passed_over;
        ++next;
        continue;
      }
      for (Blocked& ahead : blocked) {
        if ((ahead.pools & open).any() && now_ + job.gap > ahead.start) ahead.spare -= job.processors;
      }
      const core::Seconds runtime = std::min(runtime_of(index, started[index], class_of(*shares)), job.limit);
      occupy(std::move(*shares), now_ + runtime, now_ + job.limit);
      ++total;
      if (++started[index] == 1) starts[index].first = now_;
      if (index == awaited) return starts;
      if (started[index] < job.copies) continue;
      starts[index].last = now_;
      next = waiting.erase(next);
    }
  } while (!waiting.empty() && total < kMostStarts && advance());
  return starts;
}

}  // namespace skelcast::scheduling
