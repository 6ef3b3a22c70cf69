// Plays Slurm's backfill forward once: it plans with time limits, while jobs end when their runtimes say. It
// counts processors in pools, and sees neither memory, nor GRES, nor jobs that are still to be submitted.
#pragma once

#include <functional>
#include <list>

#include "scheduling/pools.hpp"

namespace skelcast::scheduling {

/// Times count from now.
class BackfillRun {
 public:
  /// Processors, by pool.
  using Shares = std::vector<std::pair<std::size_t, std::int64_t>>;

  struct Job {
    PoolSet pools;
    std::int64_t processors = 0;
    core::Seconds limit{0};
    /// The gap that it needs before a blocked job: its limit, unless it may be promoted.
    core::Seconds gap{0};
    std::uint32_t copies = 1;
  };

  struct Closure {
    PoolSet pools;
    core::Seconds from{0};
    core::Seconds until{0};
  };

  /// Of the job's first copy and its last. Unset for one that was not reached.
  struct Starts {
    std::optional<core::Seconds> first;
    std::optional<core::Seconds> last;
  };

  using RuntimeOf =
      std::function<core::Seconds(std::size_t job, std::uint32_t copy, std::optional<core::NodeClassId>)>;

  /// The arguments must outlive it.
  BackfillRun(const Pools& pools, std::span<const Closure> closures);

  void occupy(Shares shares, core::Seconds end, core::Seconds limit_ends);

  [[nodiscard]] std::int64_t free_in(const PoolSet& pools) const;

  /// `queue` is in the order of priority. It stops early once `awaited` has started.
  [[nodiscard]] std::vector<Starts> run(std::span<const Job> queue, const RuntimeOf& runtime_of,
                                        std::optional<std::size_t> awaited) &&;

 private:
  using ByLimit = std::multimap<core::Seconds, Shares>;

  /// The first job that cannot start on some pools. Others pass it only if they do not delay it.
  struct Blocked {
    PoolSet pools;
    core::Seconds start{0};
    std::int64_t spare = 0;
  };

  [[nodiscard]] Blocked plan_for(const Job& job) const;
  [[nodiscard]] PoolSet open_to(const Job& job, std::span<const Blocked> blocked) const;
  /// Nothing when they have too few.
  [[nodiscard]] std::optional<Shares> take_from(const PoolSet& pools, std::int64_t processors) const;
  [[nodiscard]] std::optional<core::NodeClassId> class_of(const Shares& shares) const;
  /// False when nothing is left to happen.
  bool advance();

  const Pools& pools_;
  std::span<const Closure> closures_;
  core::Seconds now_{0};
  std::vector<std::int64_t> free_;
  ByLimit by_limit_;
  std::multimap<core::Seconds, ByLimit::iterator> by_end_;
};

}  // namespace skelcast::scheduling
