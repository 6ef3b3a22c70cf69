// Slurm's fair-share factor, for accounts under one root with users under them, all with equal shares.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/priority_weights.hpp"
#include "simulator/workload.hpp"

namespace skelcast::simulator {

class FairShare {
 public:
  /// Every user of every account in `jobs` has a share from the start.
  FairShare(std::span<const LoggedJob> jobs, const core::PriorityWeights& weights);

  /// The job takes this many more processors from now on, or fewer.
  void change_use(JobIndex job, double processors, core::Instant now);

  /// Ages all usage, charges what has run since the last call, and works out the factors.
  void recalculate(core::Instant now);

  /// Between 0 and 1, as of the last recalculation.
  [[nodiscard]] double factor_of(JobIndex job) const { return members_[member_of_[job]].factor; }

 private:
  /// One user in one account: Slurm's association.
  struct Member {
    std::uint32_t account = 0;
    double processors = 0;
    /// Processor-seconds, as of the last recalculation.
    double usage = 0;
    /// What to add to `processors` times the time since then, for the jobs that started or ended in between.
    double correction = 0;
    double factor = 1;
  };

  struct Account {
    double members = 0;
    double usage = 0;
  };

  void rank_as_tree();
  void weigh_classically();

  core::PriorityWeights weights_;
  std::vector<std::uint32_t> member_of_;
  std::vector<Member> members_;
  std::vector<Account> accounts_;
  /// Members, the most deserving first.
  std::vector<std::uint32_t> ranking_;
  core::Instant recalculated_;
};

}  // namespace skelcast::simulator
