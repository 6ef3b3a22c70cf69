#include "daemon/jobs/tracker.hpp"

#include <unordered_set>

#include "daemon/jobs/contracts.hpp"
#include "daemon/scope.hpp"

namespace skelcast::daemon {
namespace {

/// These keep a pass short when the whole queue changes at once. The rest waits for the next pass.
constexpr std::chrono::milliseconds kForecastTimePerPass{40};
constexpr std::size_t kMaxRecordsPerPass = 500;

/// A job is normally seen within a pass. One that is older than this was submitted before a restart.
constexpr int kPassesToSeeAJob = 10;

void describe_request(const core::SlurmJob& job, core::JobFeatures& features) {
  features.user = job.user;
  features.submit_key = job.mark->submit_key;
  features.name = core::digest_of(job.name);
  features.partition = core::digest_of(job.partitions);
  features.processors = job.processors;
  features.nodes = job.node_count;
  features.time_limit = job.time_limit;
  features.submitted = job.submitted;
}

void update(TrackedJob& job, const core::SlurmJob& seen, const NodeMap& nodes) {
  const bool requeued = seen.restarts != job.slurm.restarts;
  const bool became_array_task = seen.array_task != job.slurm.array_task;
  if (requeued || became_array_task) {
    job = TrackedJob{.slurm = seen, .record = std::move(job.record), .unsaved = true, .seen_late = true};
    job.record.elapsed.reset();
    job.record.ran_on.reset();
  }
  if (!job.first_seen && digest_of_demands(seen) != digest_of_demands(job.slurm)) {
    job.first_seen = std::make_shared<const core::SlurmJob>(std::move(job.slurm));
  }
  job.slurm = seen;
  if (job.stage == Stage::done) return;
  describe_request(seen, job.record.features);
  if (seen.state == core::JobState::pending || job.record.ran_on) return;
  // A run on an outlier says nothing of its class.
  const NodeSet& held = nodes.set_of(seen.nodes);
  if (const MappedClass* mapped = nodes.class_of(held);
      mapped != nullptr && !held.intersects(mapped->outliers)) {
    job.record.ran_on = mapped->description.id;
    job.unsaved = true;
  }
}

}  // namespace

Tracker::Tracker(Context& context)
    : context_(context),
      recogniser_(context, jobs_),
      forecaster_(context),
      harvester_(context, jobs_, forecaster_) {
  context.cache.for_each_outcome([this](const core::Outcome& outcome) {
    forecaster_.observe(outcome);
    recogniser_.note_run(outcome);
  });
}

TrackedJob Tracker::start_tracking(const core::SlurmJob& job) const {
  TrackedJob tracked{.slurm = job, .record = {.job = job.id}, .unsaved = true};
  tracked.seen_late = core::now() - job.submitted > kPassesToSeeAJob * context_.settings().interval;
  // Job ids come round again, and a requeue gives a job a new time of submission.
  const auto stored = context_.cache.find_job(job.id);
  if (stored && stored->features.user == job.user && stored->features.submitted == job.submitted) {
    tracked.record = *stored;
    tracked.unsaved = false;
    if (stored->elapsed) tracked.stage = Stage::done;
    // Its inputs may have been edited since it started.
    if (job.state != core::JobState::pending && stored->features.inputs.known())
      tracked.fingerprinted = core::now();
  } else {
    tracked.started_at_once = job.state != core::JobState::pending && job.start && !tracked.seen_late;
  }
  return tracked;
}

void Tracker::synchronise(const NodeMap& nodes) {
  std::unordered_set<core::JobId> listed;
  listed.reserve(nodes.state().jobs.size());
  Scope scope{context_.settings()};
  for (const core::SlurmJob& job : nodes.state().jobs) {
    if (!job.mark || job.mark->role != core::JobRole::user) continue;
    listed.insert(job.id);
    auto found = jobs_.find(job.id);
    if (found == jobs_.end()) found = jobs_.emplace(job.id, start_tracking(job)).first;
    update(found->second, job, nodes);
    found->second.in_scope = scope.covers(job);
  }
  std::erase_if(jobs_, [&](const auto& entry) {
    const TrackedJob& job = entry.second;
    const bool awaits_harvest = job.slurm.state == core::JobState::ended && job.stage != Stage::done &&
                                context_.settings().mode != core::Mode::off;
    return !listed.contains(entry.first) && !awaits_harvest;
  });
}

std::vector<core::JobId> Tracker::follow(const NodeMap& nodes) {
  synchronise(nodes);
  // Jobs are still listed in mode off, so that what was changed about them can be restored.
  if (context_.settings().mode == core::Mode::off) return {};
  recogniser_.advance();

  std::vector<core::JobId> renewed = std::exchange(harvested_, {});
  const auto stop = std::chrono::steady_clock::now() + kForecastTimePerPass;
  bool has_time = true;
  for (auto& [id, job] : jobs_) {
    if (job.stage != Stage::known) continue;
    const bool just_started = job.slurm.state != core::JobState::pending && !job.at_start;
    const bool is_due = just_started || (job.slurm.state != core::JobState::ended && has_time);
    if (is_due && forecaster_.refresh(job, nodes)) {
      renewed.push_back(id);
      has_time = std::chrono::steady_clock::now() < stop;
    }
    if (just_started) job.at_start = Forecast{job.record.predictions, job.record.evidence};
    if (job.slurm.state != core::JobState::ended) continue;
    harvester_.harvest(job, nodes, [this](const TrackedJob& ended, const core::Outcome& outcome) {
      recogniser_.note_run(outcome, ended.slurm.work_dir);
      harvested_.push_back(outcome.job);
    });
  }
  check_contracts(context_, jobs_, forecaster_, nodes);
  count_jobs();
  std::erase_if(renewed, [&](core::JobId id) { return !jobs_.contains(id); });
  return renewed;
}

void Tracker::count_jobs() const {
  Health& health = context_.health;
  health.pending_jobs = health.running_jobs = health.predicted_jobs = 0;
  for (const auto& [id, job] : jobs_) {
    if (job.slurm.state == core::JobState::ended) continue;
    ++(job.slurm.state == core::JobState::pending ? health.pending_jobs : health.running_jobs);
    if (!job.record.predictions.empty()) ++health.predicted_jobs;
  }
}

void Tracker::save() {
  std::vector<core::JobRecord> records;
  std::vector<TrackedJob*> saved;
  // Newest first: those are the jobs that people ask about.
  for (auto entry = jobs_.rbegin(); entry != jobs_.rend() && records.size() < kMaxRecordsPerPass; ++entry) {
    if (!entry->second.unsaved) continue;
    records.push_back(entry->second.record);
    saved.push_back(&entry->second);
  }
  if (!records.empty()) context_.cache.put_jobs(records);
  for (TrackedJob* job : saved) job->unsaved = false;
}

void Tracker::forget(core::UserId user) {
  forecaster_.forget(user);
  for (auto& [id, job] : jobs_) {
    if (job.slurm.user != user || job.slurm.state != core::JobState::ended) continue;
    job.stage = Stage::done;
    job.unsaved = false;
  }
}

}  // namespace skelcast::daemon
