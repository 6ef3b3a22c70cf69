#include "daemon/jobs/contracts.hpp"

#include "daemon/jobs/tracker.hpp"

namespace skelcast::daemon {
namespace {

constexpr core::Seconds kShortestCheckPeriod{5};
constexpr int kChecksPerRun = 8;
constexpr int kMaxChecksPerPass = 8;

void withdraw(TrackedJob& job, const std::string& reason, core::Instant now) {
  if (job.stage == Stage::done || std::exchange(job.contract_broken, true)) return;
  job.record.predictions.clear();
  job.record.remark = "the prediction is withdrawn: " + reason;
  job.journal({now, core::ActionKind::contract, true, "kept", "broken", reason});
}

/// Returns whether a check was started.
bool start_check(Context& context, TrackedJobs& jobs, const TrackedJob& job, const Predictor& predictor,
                 const core::NodeClass& node_class) {
  std::vector<worker::ExpectedLaunch> expected;
  for (const Launch& launch : predictor.skeletons_of(job).launches) {
    if (!launch.skeleton.summary.uses_mpi) continue;
    auto time = predictor.launch_time(launch, node_class, core::Source::probe);
    if (!time) time = predictor.launch_time(launch, node_class, core::Source::model);
    auto bytes = context.cache.skeleton_bytes(launch.skeleton.id);
    if (!time || !bytes || launch.ranks != launch.skeleton.summary.ranks) return false;
    expected.push_back({std::move(*bytes), *time});
  }
  if (expected.empty()) return false;
  // Not with the quick tasks: a spool that hangs must not hold up the reading of scripts.
  context.slow.run(
      job.slurm.request.user,
      [&worker = context.worker, run = traced_run(job, context), expected = std::move(expected),
       rates = node_class.rates] { return worker.check_contract(run, expected, rates); },
      [&context, &jobs, id = job.slurm.id, restarts = job.slurm.restarts](const auto& breach) {
        const auto found = jobs.find(id);
        if (found == jobs.end() || found->second.slurm.restarts != restarts) return;
        found->second.contract_is_being_checked = false;
        if (breach.value && *breach.value) withdraw(found->second, **breach.value, context.clock.now());
      });
  return true;
}

}  // namespace

void check_contracts(Context& context, TrackedJobs& jobs, const Predictor& predictor,
                     const scheduling::NodeMap& nodes) {
  const core::Instant now = nodes.state().now;
  int started = 0;
  for (auto& [id, job] : jobs) {
    if (job.slurm.state != core::JobState::running || !job.may.trace || job.contract_is_being_checked ||
        job.next_contract_check > now)
      continue;
    const core::Prediction* prediction = core::prediction_on(job.record.predictions, job.record.ran_on);
    if (prediction == nullptr) continue;
    const core::Seconds period = std::max(prediction->runtime.median / kChecksPerRun, kShortestCheckPeriod);
    if (job.slurm.elapsed < period) continue;
    job.next_contract_check = now + std::chrono::ceil<std::chrono::seconds>(period);
    const scheduling::NodeSet& held = nodes.set_of(job.slurm.nodes);
    const scheduling::MappedClass* mapped = nodes.class_of(held);
    const auto place = mapped != nullptr ? mapped->description : nodes.across(nodes.classes_among(held));
    job.contract_is_being_checked = place && start_check(context, jobs, job, predictor, *place);
    if (job.contract_is_being_checked && ++started == kMaxChecksPerPass) return;
  }
}

}  // namespace skelcast::daemon
