#include "daemon/jobs/contracts.hpp"

#include <spdlog/spdlog.h>

#include "daemon/spool.hpp"
#include "worker/worker.hpp"

namespace skelcast::daemon {
namespace {

constexpr core::Seconds kShortestCheckPeriod{5};
constexpr int kChecksPerRun = 8;
constexpr int kMaxChecksPerPass = 8;

void withdraw(TrackedJobs& jobs, core::JobId id, const std::string& reason) {
  const auto found = jobs.find(id);
  if (found == jobs.end() || found->second.stage == Stage::done) return;
  TrackedJob& job = found->second;
  job.contract_broken = true;
  job.record.predictions.clear();
  job.record.remark = "the prediction is withdrawn: " + reason;
  job.journal({core::now(), core::ActionKind::contract, true, "kept", "broken", reason});
}

/// Returns whether a check was started.
bool start_check(Context& context, TrackedJobs& jobs, const TrackedJob& job, const Forecaster& forecaster,
                 const core::NodeClass& node_class) {
  const std::optional<Anatomy> anatomy = forecaster.anatomy_of(job);
  if (!anatomy) return false;
  std::vector<worker::Promise> promises;
  for (const Launch& launch : anatomy->launches) {
    auto time = forecaster.launch_time(launch, node_class, core::Source::probe);
    if (!time) time = forecaster.launch_time(launch, node_class, core::Source::model);
    auto bytes = context.cache.skeleton_bytes(launch.skeleton.id);
    if (!time || !bytes || launch.ranks != launch.skeleton.summary.ranks) return false;
    promises.push_back({std::move(*bytes), *time});
  }
  context.quick.run(
      [spool_dir = context.settings().spool_dir, id = job.slurm.id, owner = job.slurm.user,
       promises = std::move(promises), rates = node_class.rates]() -> std::optional<std::string> {
        const auto trace = spool::find_trace(spool_dir, id, owner);
        return trace ? worker::check_contract(owner, *trace, promises, rates) : std::nullopt;
      },
      [&jobs, id = job.slurm.id](const auto& breach) {
        if (!breach.value) return spdlog::debug("job {}: no contract check: {}", core::raw(id), breach.error);
        if (*breach.value) withdraw(jobs, id, **breach.value);
      });
  return true;
}

}  // namespace

void check_contracts(Context& context, TrackedJobs& jobs, const Forecaster& forecaster,
                     const NodeMap& nodes) {
  const core::Instant now = nodes.state().now;
  int started = 0;
  for (auto& [id, job] : jobs) {
    if (job.slurm.state != core::JobState::running || job.stage != Stage::known ||
        job.next_contract_check > now)
      continue;
    const auto runtime = job.runtime(job.record.ran_on);
    if (!runtime) continue;
    const core::Seconds period = std::max(runtime->median / kChecksPerRun, kShortestCheckPeriod);
    if (job.slurm.elapsed < period) continue;
    job.next_contract_check = now + std::chrono::ceil<std::chrono::seconds>(period);
    const NodeSet& held = nodes.set_of(job.slurm.nodes);
    const MappedClass* mapped = nodes.class_of(held);
    const auto place = mapped != nullptr ? mapped->description : nodes.across(nodes.classes_among(held));
    if (place && start_check(context, jobs, job, forecaster, *place) && ++started == kMaxChecksPerPass)
      return;
  }
}

}  // namespace skelcast::daemon
