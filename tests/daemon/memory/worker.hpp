// The worker of a MemorySlurm. It answers from the scripts and decks there, as exact tracing and probing
// would.
#pragma once

#include <set>

#include "tests/daemon/memory/slurm.hpp"
#include "worker/worker.hpp"

namespace skelcast::test {

class MemoryWorker final : public worker::Worker {
 public:
  explicit MemoryWorker(MemorySlurm& slurm) : slurm_(slurm) {}

  std::vector<worker::Recognised> recognise(core::UserId owner,
                                            const std::vector<worker::ScriptQuery>& queries) override;
  std::vector<worker::InputCheck> check_inputs(core::UserId owner,
                                               const std::vector<worker::InputQuery>& queries) override;
  worker::Built build(const worker::TracedRun& run) override;
  std::optional<worker::Bearing> locate(const worker::TracedRun& run,
                                        const std::vector<std::string>& skeletons,
                                        estimator::Slowdown expected) override;
  core::SkeletonSummary inspect(core::UserId owner, const std::string& skeleton) override;
  worker::Replayed judge(core::UserId owner, const std::string& skeleton, const std::string& result) override;
  std::vector<core::OrAbstention<core::RuntimeDistribution>> model(
      core::UserId owner, const std::string& skeleton, const core::NodeRates& traced_on,
      const std::vector<worker::ModelTarget>& targets) override;
  void stage(core::UserId user, const std::filesystem::path& directory, const std::string& skeleton) override;
  std::string fetch_result(core::UserId user, const std::filesystem::path& directory) override;
  void remove(core::UserId user, const std::filesystem::path& directory) override;
  void keep_spool(core::UserId /*keeper*/, const std::filesystem::path& /*spool*/,
                  const std::set<core::JobId>& /*live*/) override {}

  /// A skeleton of one launch of this script, as `skelcast record` would make it.
  worker::EncodedSkeleton record(const core::JobRequest& request, const std::string& script, double speed);

  /// The directories of Skelcast's own jobs.
  std::set<std::filesystem::path> staged;
  /// Skelcast's own jobs leave no result on this node.
  std::string failing_node;
  /// How often a skeleton was opened as a user other than the one whose run it is.
  int opened_by_others = 0;
  /// And every program uses it.
  bool slow_nodes_lack_avx = false;
  /// What a running job is found to have left. Without it, no job is ever located.
  std::optional<estimator::Progress> progress;
  /// Launches leave no skeleton, as when job_submit has them monitored.
  bool monitors = false;
  /// Of the runs whose outputs it was told to pass over.
  core::Instant last_end_of_a_span;

 private:
  struct Skeleton {
    core::UserId owner{};
    core::SkeletonSummary summary;
    /// At speed 1.
    core::Seconds launch{0};
  };

  const Skeleton& open(core::UserId user, const std::string& skeleton);
  [[nodiscard]] double speed_of(const std::vector<std::string>& nodes) const;

  MemorySlurm& slurm_;
  /// A skeleton's bytes are its position here.
  std::vector<Skeleton> skeletons_;
};

}  // namespace skelcast::test
