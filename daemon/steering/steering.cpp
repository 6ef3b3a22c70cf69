#include "daemon/steering/steering.hpp"

#include <spdlog/spdlog.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/files.hpp"
#include "daemon/steering/journal.hpp"

namespace skelcast::daemon {
namespace {

/// How long the plugins trust a snapshot: a few passes, and long enough for one slow answer from Slurm.
core::Seconds snapshot_life(const core::Settings& settings) {
  return std::max(3 * settings.interval, core::Seconds{10});
}

}  // namespace

Steering::Steering(Context& context, Tracker& tracker)
    : context_(context),
      tracker_(tracker),
      promoter_(context, tracker.jobs(), tracker.forecaster().overruns()) {
  try {
    const std::string last = core::read_file(context.settings().snapshot_file(), core::kMaxSnapshotBytes);
    known_.adopt(core::decode_snapshot(last).known);
  } catch (const std::runtime_error& error) {
    spdlog::debug("starting with no known submissions: {}", error.what());
  }
}

void Steering::steer(const NodeMap& nodes, const NodeSet& probing) {
  Planner planner{context_, nodes, tracker_.jobs(), probing, tracker_.forecaster().overruns()};
  std::vector<PlannedJob> queue = planner.plan_queue();
  promoter_.advance(nodes, planner, queue);
  journal_started_jobs(nodes, planner);
  core::Snapshot snapshot = draw_snapshot(nodes, planner, queue);

  std::stable_partition(queue.begin(), queue.end(),
                        [](const PlannedJob& job) { return job.levers.promoted; });
  for (const PlannedJob& plan : queue) {
    if (plan.tracked == nullptr) continue;
    TrackedJob& job = *plan.tracked;
    journal_applied(job, job.stage == Stage::known ? &plan : nullptr, nodes);
    // Until a job is recognised, what job_submit gave it stands.
    if (context_.active() && job.stage != Stage::known) continue;
    if (context_.settings().mode == core::Mode::shadow) journal_intended(job, plan.levers, &plan, nodes);
    const slurm::Levers wanted = context_.active() ? plan.levers : slurm::Levers{};
    if (!needs_update(job.slurm, wanted, nodes) || !context_.calls.try_spend(2)) continue;
    update(job, wanted);
    journal_applied(job, &plan, nodes);
  }
  // Last, so that with a full disk jobs are still widened and put back.
  publish(std::move(snapshot));
}

/// Before the known submissions are decided afresh: a job that started at once met the last decision.
void Steering::journal_started_jobs(const NodeMap& nodes, const Planner& planner) {
  const bool is_shadow = context_.settings().mode == core::Mode::shadow;
  for (auto& [id, job] : tracker_.jobs()) {
    if (job.slurm.state == core::JobState::pending || job.stage == Stage::done) continue;
    journal_applied(job, nullptr, nodes);
    if (std::exchange(job.started_at_once, false) && is_shadow && job.in_scope) {
      journal_intended(job, known_.offer_to(job.slurm, planner), nullptr, nodes);
    }
  }
}

bool Steering::needs_update(const core::SlurmJob& job, const slurm::Levers& wanted,
                            const NodeMap& nodes) const {
  const core::JobMark& mark = *job.mark;
  if (mark.promoted != wanted.promoted) return true;
  // The plugin moves the factors of the whole queue with no call at all.
  const bool plugin_sets_factors =
      context_.active() && context_.configuration.site_factor_plugin.ends_with("skelcast");
  if (!plugin_sets_factors && !slurm::factor_set_by_hand(job) && mark.site_factor != wanted.site_factor)
    return true;
  if (!slurm::may_narrow(job) || mark.promoted) return false;
  if (mark.placed_on != wanted.placed_on) return true;
  return wanted.placed_on && nodes.set_of(job.excluded_nodes) !=
                                 (nodes.set_of(wanted.other_nodes) | nodes.set_of(mark.user_exclusions));
}

void Steering::update(TrackedJob& job, const slurm::Levers& wanted) {
  try {
    // Read again, so that a change that somebody made since the pass began is seen and kept.
    const std::optional<core::SlurmJob> current = context_.slurm.job(job.slurm.id);
    if (!current || !current->mark || current->state != core::JobState::pending) return;
    const std::optional<slurm::JobChange> change = slurm::change_for(*current, wanted);
    if (!change) return;
    context_.slurm.change(job.slurm.id, *change);
    job.slurm = *current;
    apply(*change, job.slurm);
    if (wanted.promoted) ++context_.health.promotions;
    if (!wanted.promoted && wanted.placed_on && change->excluded_nodes) ++context_.health.placements;
  } catch (const slurm::SlurmError& error) {
    // Most often the job has just started.
    spdlog::debug("{}", error.what());
  }
}

core::Snapshot Steering::draw_snapshot(const NodeMap& nodes, const Planner& planner,
                                       const std::vector<PlannedJob>& queue) {
  core::Snapshot snapshot;
  if (context_.settings().mode == core::Mode::off) return snapshot;
  snapshot.expires =
      core::now() + std::chrono::ceil<std::chrono::seconds>(snapshot_life(context_.settings()));
  known_.decide(nodes, planner, tracker_.forecaster());
  if (!context_.active()) return snapshot;
  for (const auto& [id, other_nodes] : planner.nodes_outside()) {
    const auto idle_nodes = static_cast<std::uint32_t>((nodes.find(id)->members & nodes.idle()).count());
    snapshot.classes.push_back({id, idle_nodes, other_nodes});
  }
  snapshot.known = known_.entries();
  for (const PlannedJob& job : queue) {
    // A promotion's boost must reach Slurm in the one update that also narrows the job to the gap.
    if (job.tracked == nullptr || job.levers.promoted) continue;
    const bool is_recognised = job.tracked->stage == Stage::known;
    const std::int32_t factor = is_recognised ? job.levers.site_factor : job.slurm->mark->site_factor;
    if (factor != 0) snapshot.factors.push_back({job.slurm->id, factor});
  }
  return snapshot;
}

void Steering::publish(core::Snapshot snapshot) {
  // Readable by slurmctld's user and by nobody else.
  core::replace_file(
      context_.settings().snapshot_file(), core::encode_snapshot(std::move(snapshot)), 0600,
      ::geteuid() == 0 ? std::optional{core::raw(context_.configuration.slurm_user)} : std::nullopt);
}

void Steering::withdraw_snapshot() { publish({.known = known_.entries()}); }

}  // namespace skelcast::daemon
