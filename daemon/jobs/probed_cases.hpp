// Finds the cases of a job's program that have been probed: its owner's, and those that are shared.
#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "daemon/jobs/tracked_job.hpp"
#include "estimator/class_ratios.hpp"
#include "scheduling/node_map.hpp"
#include "skeleton_cache/cache.hpp"

namespace skelcast::daemon {

class ProbedCases {
 public:
  explicit ProbedCases(const skeleton_cache::Cache& cache) : cache_(cache) {}

  /// Call when a probe or a skeleton has come or gone. Name no user when it may be anybody's.
  void changed(std::optional<core::UserId> user);

  /// With their times on the classes as those now are. A probe that is older than `since` does not count.
  [[nodiscard]] std::vector<estimator::ProbedCase> of(const core::JobRecord& job,
                                                      const scheduling::NodeMap& nodes,
                                                      core::Instant since) const;

 private:
  struct Case {
    estimator::ProbedCase described;
    core::Seconds outside{0};
    /// For each of its skeletons.
    std::vector<std::vector<skeleton_cache::ClassResult>> probes;
  };
  using CasesByProgram = std::unordered_map<core::Digest, std::vector<Case>>;

  [[nodiscard]] std::optional<Case> load(const skeleton_cache::WorkLink& link) const;
  [[nodiscard]] const CasesByProgram& own_cases(core::UserId user) const;
  /// By the digest of the program's name.
  [[nodiscard]] const CasesByProgram& shared_cases() const;

  const skeleton_cache::Cache& cache_;
  mutable std::unordered_map<core::UserId, CasesByProgram> own_;
  mutable std::optional<CasesByProgram> shared_;
};

}  // namespace skelcast::daemon
