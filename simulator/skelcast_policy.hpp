// Skelcast in the simulator: the product's estimator and decisions, acting only through the levers that
// it has in Slurm. The planner sees users' time limits, as Slurm's does.
#pragma once

#include <cstdint>
#include <memory>
#include <unordered_set>
#include <vector>

#include "estimator/estimator.hpp"
#include "scheduling/overrun_ledger.hpp"
#include "scheduling/priority.hpp"
#include "simulator/policy.hpp"

namespace skelcast::simulator {

/// Where predictions come from. The last two show what prediction adds, and what it could at best.
enum class Predictor : std::uint8_t { estimator, time_limit, true_runtime };

struct SkelcastOptions {
  bool priority = true;
  bool promotion = true;
  bool placement = true;
  Predictor predictor = Predictor::estimator;
  scheduling::PriorityPolicy priority_policy;
  /// Slurm's PriorityCalcPeriod. This often, waiting jobs are predicted anew from the jobs that have ended.
  Duration priority_period = std::chrono::minutes{5};
  /// When false, a new job has no bonus until the period ends, like one that job_submit has never seen.
  bool bonus_at_submission = true;
};

class SkelcastPolicy final : public Policy {
 public:
  /// `workload` must outlive the policy.
  SkelcastPolicy(const Workload& workload, const SkelcastOptions& options);

  [[nodiscard]] BackfillOrder backfill_order() const override { return BackfillOrder::queue; }
  WaitingJob admit(JobIndex job, core::Instant now) override;
  Forecast finish(JobIndex job, const Start& start, core::Instant now) override;
  void schedule(Machine& machine, core::Instant now) override;
  void note_broken_promotion(JobIndex job, core::Instant now) override;
  [[nodiscard]] std::optional<core::Instant> next_wakeup() const override;

 private:
  /// For a job that is waiting or running. Each vector has one entry for each class.
  struct Beliefs {
    std::vector<estimator::Estimate> latest;
    std::vector<Forecast> at_submission;
    /// While it runs after a promotion.
    double overrun_chance = 0;
  };

  [[nodiscard]] std::vector<estimator::Estimate> predict(JobIndex job) const;
  [[nodiscard]] std::optional<core::RuntimeDistribution> runtime_on(JobIndex job,
                                                                    ClassIndex node_class) const;
  [[nodiscard]] core::UserId owner(JobIndex job) const { return core::UserId{workload_->jobs[job].user}; }
  [[nodiscard]] core::Instant rank_of(JobIndex job, core::Instant now) const;
  void schedule_recalculation(core::Instant now);
  void recalculate(Machine& machine, core::Instant now);
  void place(Machine& machine, core::Instant now) const;
  void promote(Machine& machine, ClassIndex node_class, core::Instant now);

  const Workload* workload_;
  SkelcastOptions options_;
  estimator::Estimator estimator_;
  scheduling::OverrunLedger overruns_;
  /// By job. Null before it is submitted and after it has ended.
  std::vector<std::unique_ptr<Beliefs>> beliefs_;
  /// Whose jobs have ended since the last recalculation.
  std::unordered_set<core::UserId> users_with_news_;
  std::optional<core::Instant> next_recalculation_;
};

}  // namespace skelcast::simulator
