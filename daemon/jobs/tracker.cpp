#include "daemon/jobs/tracker.hpp"

#include <fmt/format.h>

#include <unordered_set>

#include "core/job/secret.hpp"

namespace skelcast::daemon {
namespace {

/// Keeps a pass short when the whole queue changes at once. The rest waits for the next pass.
constexpr std::size_t kMaxRecordsPerPass = 2500;

TrackedJob start_tracking(const core::SlurmJob& job, const Context& context) {
  TrackedJob tracked{.slurm = job,
                     .submitted_as = core::toggle_mask(job.mark, context.secret),
                     .record = {.job = job.id},
                     .unsaved = true};
  if (job.mark.deferred_until != core::Instant{}) tracked.deferred_until = job.mark.deferred_until;
  tracked.record.features.work.submission = tracked.submitted_as.submit_key;
  // Job ids come round again, and a requeue gives a job a new time of submission.
  const auto stored = job.mark.role == core::JobRole::user ? context.cache.find_job(job.id) : std::nullopt;
  if (!stored || stored->features.user != job.request.user || stored->features.submitted != job.submitted)
    return tracked;
  tracked.record = *stored;
  tracked.unsaved = false;
  if (stored->elapsed) tracked.stage = Stage::done;
  return tracked;
}

/// A requeued job is a new run, with a contract of its own. So is the task that a waiting array turns into.
void start_afresh(TrackedJob& job) {
  core::JobRecord record{.job = job.record.job, .actions = std::move(job.record.actions)};
  record.features.work.submission = job.submitted_as.submit_key;
  job = {.slurm = std::move(job.slurm),
         .submitted_as = job.submitted_as,
         .record = std::move(record),
         .unsaved = true};
}

void update(TrackedJob& job, core::SlurmJob seen, const scheduling::NodeMap& nodes) {
  if (seen.restarts != job.slurm.restarts || seen.request.array_task != job.slurm.request.array_task)
    start_afresh(job);
  const bool was_pending = job.slurm.state == core::JobState::pending;
  const bool is_released =
      job.slurm.waits_for == core::Wait::release && seen.waits_for != core::Wait::release;
  if (was_pending && (is_released || seen.state != core::JobState::pending))
    job.inputs.due_since = nodes.state().now;
  if (seen.mark.deferred_until != job.slurm.mark.deferred_until) {
    job.deferred_until = seen.mark.deferred_until;
    job.inputs.due_since = nodes.state().now;
  }
  // Times are whole seconds, so a reading from just before the release would pass for one after it.
  if (is_released && (job.inputs.is_being_read || job.inputs.last_read >= nodes.state().now))
    job.inputs.due_since = nodes.state().now + std::chrono::seconds{1};
  job.slurm = std::move(seen);
  if (job.stage == Stage::done) return;
  describe_request(job.slurm, job.record.features);
  job.unsaved |= std::exchange(job.record.label, job.slurm.label) != job.slurm.label;
  if (job.slurm.state == core::JobState::pending || job.slurm.nodes.empty() || job.record.ran_on) return;
  job.record.account = job.slurm.request.account;
  job.record.eligible = std::max(job.slurm.begin, job.slurm.submitted);
  job.record.started = job.slurm.start;
  job.record.held_processors =
      std::max({job.record.held_processors, job.slurm.allocated_processors, job.slurm.request.processors});
  // A run on an outlier says nothing of its class.
  const scheduling::NodeSet& held = nodes.set_of(job.slurm.nodes);
  if (const auto* mapped = nodes.class_of(held); mapped != nullptr && !held.intersects(mapped->outliers)) {
    job.record.ran_on = mapped->description.id;
    job.unsaved = true;
  }
}

}  // namespace

void describe_request(const core::SlurmJob& job, core::JobFeatures& features) {
  const core::JobRequest& request = job.request;
  features.user = request.user;
  features.name = core::digest_of(job.name);
  features.partition = core::digest_of(request.partitions);
  features.directory = core::digest_of(job.work_dir);
  features.account = request.account.empty() ? core::Digest{} : core::digest_of(request.account);
  features.processors = request.processors;
  features.nodes = request.nodes;
  features.time_limit = request.time_limit;
  features.limit_is_default = request.limit_is_default;
  features.submitted = job.submitted;
  features.gres = {};
  for (const auto& [name, count] : request.gres) features.gres = features.gres.with(name).with(count);
}

void observe_jobs(Context& context, std::vector<core::SlurmJob> listed, const core::Snapshot& snapshot,
                  const scheduling::NodeMap& nodes, TrackedJobs& jobs) {
  std::unordered_set<core::JobId> ids(listed.size());
  for (core::SlurmJob& job : listed) {
    if (job.request.user == context.configuration.probe_user) continue;
    auto found = jobs.find(job.id);
    if (found == jobs.end()) found = jobs.emplace(job.id, start_tracking(job, context)).first;
    TrackedJob& tracked = found->second;
    const bool mark_is_lost =
        job.mark.role != tracked.submitted_as.role && job.mark.role == core::JobRole::other;
    job.set_mark(snapshot.reclaim(job.id, mark_is_lost ? tracked.slurm.mark : job.mark, job.site_factor,
                                  job.excluded_nodes));
    ids.insert(job.id);
    update(tracked, std::move(job), nodes);
    judge_eligibility(tracked, context.settings());
  }
  std::erase_if(jobs, [&](const auto& entry) {
    const TrackedJob& job = entry.second;
    const bool awaits_harvest =
        job.slurm.state == core::JobState::ended && !job.is_settled && job.may.watch && !context.off();
    return !ids.contains(entry.first) && nodes.state().would_list(entry.first) && !awaits_harvest;
  });
}

void judge_eligibility(TrackedJob& job, const core::Settings& settings) {
  core::JobRequest& request = job.slurm.request;
  if (job.script) {
    const ScriptFacts& shown = *job.script;
    request.script = shown.limit;
    request.signalled |= shown.signalled;
    request.heterogeneous |= shown.heterogeneous;
    request.container |= shown.container;
    request.own_preload |= shown.own_preload;
  }
  job.may = core::eligibility(request, settings);
}

void save_records(Context& context, TrackedJobs& jobs) {
  std::vector<core::JobRecord> records;
  std::vector<TrackedJob*> saved;
  // Newest first: those are the jobs that people ask about.
  for (auto entry = jobs.rbegin(); entry != jobs.rend() && records.size() < kMaxRecordsPerPass; ++entry) {
    if (!entry->second.unsaved || !entry->second.may.watch) continue;
    records.push_back(entry->second.record);
    saved.push_back(&entry->second);
  }
  if (!records.empty()) context.cache.put_jobs(records);
  for (TrackedJob* job : saved) job->unsaved = false;
}

worker::TracedRun traced_run(const TrackedJob& job, const Context& context) {
  const std::string name = fmt::format("trace.{}.{}", core::raw(job.slurm.id),
                                       core::trace_token(job.submitted_as, context.secret));
  return {job.slurm.request.user, context.settings().spool_dir / name,
          job.slurm.restarts > 0 ? job.slurm.submitted : core::Instant{}};
}

}  // namespace skelcast::daemon
