// Skelcast in the simulator: the product's estimator, eligibility and plan(), acting only through the levers
// that it has in Slurm. The simulated backfill sees users' time limits, as Slurm's does.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "estimator/estimator.hpp"
#include "scheduling/overrun_ledger.hpp"
#include "scheduling/plan.hpp"
#include "simulator/policy.hpp"

namespace skelcast::simulator {

/// Where predictions come from. The middle two show what prediction adds, and what it could at best. The last
/// takes each ModelledRun's for what the daemon predicted.
enum class Predictor : std::uint8_t { estimator, time_limit, true_runtime, recorded };

struct SkelcastOptions {
  core::Settings settings;
  Predictor predictor = Predictor::estimator;
  /// A new job has no bonus for this long, as where only Slurm's own recalculation brings one.
  Duration bonus_delay{0};
  /// As the daemon does. Otherwise no plan is made while no job could start, which is much faster.
  bool plans_at_every_event = false;
  /// Given the queue as `skelcast queue` would see it, after each instant in which a job has arrived and has
  /// to wait.
  std::function<void(const scheduling::NodeMap&, const scheduling::Jobs&, core::Instant)> after_arrival;
};

/// Each pool is one node, which has all its processors and GPUs.
[[nodiscard]] core::ClusterState cluster_of(const Workload& workload);
[[nodiscard]] std::vector<core::NodeClass> classes_of(const Workload& workload);

class SkelcastPolicy final : public Policy {
 public:
  /// `workload` must outlive the policy.
  SkelcastPolicy(const Workload& workload, SkelcastOptions options);

  [[nodiscard]] BackfillOrder backfill_order() const override { return BackfillOrder::queue; }
  WaitingJob admit(JobIndex job, core::Instant now) override;
  Forecast finish(JobIndex job, const Start& start, core::Instant now) override;
  void schedule(Machine& machine, core::Instant now) override;

 private:
  /// For a job that is waiting or running.
  struct Known {
    core::JobRequest request;
    core::Eligibility may;
    const scheduling::Fit* fit = nullptr;
    estimator::Forecast forecast;
    /// How many of its user's jobs had ended by then.
    std::uint32_t forecast_after = 0;
    scheduling::CreditCache credit;
    /// By class.
    std::vector<Forecast> at_submission;
    std::optional<core::Promotion> promotion;
    std::uint32_t moves = 0;
    bool overran = false;
  };

  void predict(JobIndex job, Known& known) const;
  void start_jobs(Machine& machine, core::Instant now);
  [[nodiscard]] bool has_promoted_jobs(const Machine& machine) const;
  [[nodiscard]] bool may_fill_a_gap(const Machine& machine, core::Instant now) const;
  void observe(Machine& machine, core::Instant now, bool backfill_has_run);
  void plan_and_apply(Machine& machine, core::Instant now, bool backfill_has_run);

  const Workload* workload_;
  SkelcastOptions options_;
  core::ClusterState state_;
  scheduling::NodeMap cluster_;
  estimator::Estimator estimator_;
  scheduling::OverrunLedger overruns_;
  /// By job. Null before it is submitted and after it has ended.
  std::vector<std::unique_ptr<Known>> known_;
  /// By user.
  std::vector<std::uint32_t> ended_;
  scheduling::Policy policy_;
  scheduling::Jobs jobs_;
  std::optional<core::Instant> last_arrival_;
};

}  // namespace skelcast::simulator
