#include "daemon/steering/steering.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/hostlist.hpp"
#include "daemon/steering/guards.hpp"
#include "daemon/steering/journal.hpp"
#include "slurm/undo.hpp"

namespace skelcast::daemon {
namespace {

constexpr int kPassesToDoubtPlugin = 3;
constexpr std::chrono::minutes kPauseBetweenChances{1};

/// How long the plugins trust a snapshot: a few passes, and long enough for one slow answer from Slurm.
std::chrono::seconds snapshot_life(const core::Settings& settings) {
  return std::chrono::ceil<std::chrono::seconds>(std::max(3 * settings.interval, core::Seconds{10}));
}

slurm::Levers levers_for(const TrackedJob& job, const scheduling::Decision& decision,
                         const scheduling::NodeMap& nodes) {
  slurm::Levers levers{decision.site_factor, decision.promotion, decision.placed_on, "", decision.moves};
  // Slurm has found that the job cannot run where it was sent, so it is never sent anywhere again.
  if (job.slurm.waits_for == core::Wait::suitable_nodes && job.slurm.narrowed())
    levers.moves = scheduling::kMaxMoves + 1;
  if (!decision.placed_on) return levers;
  const core::JobRequest& request = job.slurm.request;
  const scheduling::NodeSet& kept =
      decision.promotion ? decision.nodes : nodes.find(decision.placed_on)->members;
  const scheduling::NodeSet excluded =
      (nodes.fit(request).partition_nodes - kept) | nodes.set_of(request.excluded_nodes);
  const bool is_as_written = job.slurm.narrowed() && nodes.set_of(job.slurm.excluded_nodes) == excluded;
  levers.excluded_nodes =
      is_as_written ? job.slurm.excluded_nodes : core::compress_hostlist(nodes.names_of(excluded));
  return levers;
}

/// A job that this pass did not look at keeps what it has. All three are sorted.
void keep_unlisted(const std::vector<core::SteeredJob>& earlier, const std::vector<core::JobId>& listed,
                   std::vector<core::SteeredJob>& jobs) {
  const std::ptrdiff_t planned = std::ssize(jobs);
  jobs.reserve(jobs.size() + earlier.size());
  auto next = listed.begin();
  for (const core::SteeredJob& entry : earlier) {
    while (next != listed.end() && *next < entry.job) ++next;
    if (next == listed.end() || *next != entry.job) jobs.push_back(entry);
  }
  std::ranges::inplace_merge(jobs, jobs.begin() + planned, {}, &core::SteeredJob::job);
}

}  // namespace

Steering::Steering(Context& context, TrackedJobs& jobs)
    : context_(context), jobs_(jobs), snapshot_(slurm::last_snapshot(context.settings())) {}

void Steering::apply(const Queue& queue, const scheduling::Plan& plan, core::Snapshot snapshot,
                     const scheduling::NodeMap& nodes) {
  longest_wait_ = plan.longest_wait;
  const core::Instant now = nodes.state().now;
  watch_plugin(queue, now);
  Guards guards{context_, jobs_, nodes};
  guards.follow(queue, plan);
  std::vector<slurm::Levers> wanted(plan.decisions.size());
  for (std::size_t index = 0; index < wanted.size() && !context_.off(); ++index) {
    TrackedJob& job = *queue.tracked[index];
    const scheduling::Decision& decision = plan.decisions[index];
    job.inputs.is_wanted = decision.rests_on_inputs;
    (context_.active() ? wanted[index] : job.intended) = levers_for(job, decision, nodes);
    if (decision.promotion && guards.has_failed_for(decision.promotion->ahead_of))
      wanted[index] = {.moves = job.slurm.mark.moves};
    if (!context_.active() && job.stage == Stage::known) journal_intended(job, decision, nodes);
  }
  // What cannot be noted for undo is not done. With a full disk, jobs are still widened and put back.
  if (!publish(queue, wanted, std::move(snapshot), nodes.state())) std::ranges::fill(wanted, slurm::Levers{});

  // Promotions and jobs that have been put off cannot wait for a later allowance of calls.
  std::vector<std::size_t> order(wanted.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t index) {
    return std::pair{!wanted[index].promotion, !queue.tracked[index]->awaits_update()};
  });
  for (const std::size_t index : order) {
    TrackedJob& job = *queue.tracked[index];
    if (!job.is_deferred(now) || !job.awaits_reading()) update(job, wanted[index], now);
    if (job.may.watch) journal_applied(job, plan.decisions[index], nodes);
  }
  guards.follow(queue, plan);
  if (context_.settings().mode == core::Mode::shadow) record_unplanned_starts(nodes);
}

/// After a takeover, the plugin runs on a backup controller that cannot see the snapshot.
void Steering::watch_plugin(const Queue& queue, core::Instant now) {
  std::optional<bool> is_followed;
  for (TrackedJob* job : queue.tracked) {
    const bool was_sent = std::exchange(job->factor_was_sent, false);
    const core::SteeredJob* entry = snapshot_.find(job->slurm.id);
    if (entry == nullptr || entry->promoted || entry->site_factor == entry->earlier_factor ||
        job->slurm.factor_set_by_hand())
      continue;
    // A plugin that sees no snapshot sets factors to zero as well.
    if (!was_sent && entry->site_factor != 0)
      is_followed = is_followed.value_or(false) || job->slurm.site_factor == entry->site_factor;
  }
  if (is_followed) passes_ignored_ = *is_followed ? 0 : passes_ignored_ + 1;
  if (is_followed) next_chance_ = now + kPauseBetweenChances;
  const bool is_ignored = context_.active() && context_.configuration.has_site_factor_plugin &&
                          passes_ignored_ >= kPassesToDoubtPlugin;
  context_.troubles["plugin"] =
      is_ignored ? "slurmctld's plugins do not follow the snapshot, so factors are set job by job" : "";
}

bool Steering::publish(const Queue& queue, const std::vector<slurm::Levers>& wanted, core::Snapshot snapshot,
                       const core::ClusterState& state) {
  if (context_.configuration.is_held_back) snapshot.worth_placing = snapshot.campaigns = {};
  snapshot.expires = context_.off() ? core::Instant{} : state.now + snapshot_life(context_.settings());
  snapshot.secret = context_.secret;
  const auto list = [&](const core::SlurmJob& job, const slurm::Levers& levers) {
    core::SteeredJob entry{job.id, levers.site_factor, job.mark.site_factor,
                           levers.promotion || job.mark.promotion};
    if (job.factor_set_by_hand()) entry.site_factor = entry.earlier_factor;
    if (levers.placed_on) entry.written_exclusions = core::digest_of(levers.excluded_nodes);
    if (job.narrowed()) entry.earlier_exclusions = job.mark.written_exclusions;
    if (levers.placed_on || job.narrowed()) entry.user_exclusions = job.request.excluded_nodes;
    if (entry != core::SteeredJob{job.id}) snapshot.jobs.push_back(std::move(entry));
  };
  for (std::size_t index = 0; index < wanted.size(); ++index)
    list(queue.tracked[index]->slurm, wanted[index]);
  // A running job keeps what it started with, and may be requeued with it.
  const bool keeps_unlisted = state.asked_for && context_.active();
  for (const scheduling::RunningJob& running : queue.jobs.running) {
    if (!keeps_unlisted || state.would_list(running.id)) list(jobs_.at(running.id).slurm, {});
  }
  std::ranges::sort(snapshot.jobs, {}, &core::SteeredJob::job);
  if (keeps_unlisted) keep_unlisted(snapshot_.jobs, *state.asked_for, snapshot.jobs);
  try {
    slurm::publish(snapshot, context_.configuration);
  } catch (const std::runtime_error& error) {
    context_.troubles["snapshot"] = error.what();
    return false;
  }
  context_.troubles.erase("snapshot");
  snapshot_ = std::move(snapshot);
  return true;
}

void Steering::update(TrackedJob& job, const slurm::Levers& wanted, core::Instant now) {
  // The plugin moves the factors of the whole queue with no call at all.
  const bool plugin_sets_factor = context_.active() && context_.configuration.has_site_factor_plugin &&
                                  (passes_ignored_ < kPassesToDoubtPlugin || now >= next_chance_);
  slurm::Levers without_factor = wanted;
  if (plugin_sets_factor || wanted.promotion) without_factor.site_factor = job.slurm.mark.site_factor;
  if ((!job.awaits_update() && !slurm::change_for(job.slurm, without_factor)) ||
      job.slurm.request.from_scrontab || !context_.calls.try_spend(2))
    return;
  try {
    // Read again, so that a change that somebody made since the pass began is seen and kept.
    std::optional<core::SlurmJob> current = context_.slurm.job(job.slurm.id);
    if (!current || current->state != core::JobState::pending) return;
    const bool mark_is_lost = current->mark.role != job.slurm.mark.role;
    current->set_mark(snapshot_.reclaim(current->id, mark_is_lost ? job.slurm.mark : current->mark,
                                        current->site_factor, current->excluded_nodes));
    if (current->request.excluded_nodes != job.slurm.request.excluded_nodes ||
        current->request.partitions != job.slurm.request.partitions ||
        (job.slurm.waits_for == core::Wait::release && current->waits_for != core::Wait::release))
      return;
    slurm::JobChange change =
        slurm::change_for(*current, wanted)
            .value_or(slurm::JobChange{core::with_mark(current->admin_comment, current->mark)});
    change.begins_now = job.is_deferred(now) && current->begin == job.deferred_until;
    context_.slurm.change(*current, change);
    if (wanted.promotion && !job.slurm.mark.promotion) ++context_.health.promotions;
    if (!wanted.promotion && wanted.placed_on && change.excluded_nodes) ++context_.health.placements;
    slurm::apply(change, job.slurm);
    job.factor_was_sent = true;
    job.deferred_until = {};
    if (change.begins_now) job.slurm.begin = std::min(job.slurm.begin, now);
  } catch (const slurm::SlurmError& error) {
    // Most often the job has just started.
    spdlog::debug("{}", error.what());
  }
}

/// In active mode, job_submit would have put such a job off until the daemon had placed it.
void Steering::record_unplanned_starts(const scheduling::NodeMap& nodes) {
  for (auto& [id, job] : jobs_) {
    if (!job.at_start || job.stage != Stage::known || job.intended.moves > 0 || !job.may.place ||
        !is_vouched_for(job) || !job.record.features.work.checked)
      continue;
    const scheduling::Decision decision{.placed_on = scheduling::preferred_class(job.at_start->answers),
                                        .reason = scheduling::PlacementReason::earliest_finish,
                                        .moves = 1};
    if (nodes.find(decision.placed_on) == nullptr ||
        job.slurm.start > job.slurm.submitted + core::kDeferral || job.slurm.narrowed())
      continue;
    job.intended = levers_for(job, decision, nodes);
    journal_intended(job, decision, nodes);
  }
}

void Steering::withdraw() {
  if (!context_.configuration.has_site_factor_plugin || passes_ignored_ >= kPassesToDoubtPlugin)
    return static_cast<void>(slurm::undo(context_.slurm, context_.configuration));
  snapshot_.expires = {};
  slurm::publish(snapshot_, context_.configuration);
}

}  // namespace skelcast::daemon
