#include "daemon/jobs/recogniser.hpp"

#include <spdlog/spdlog.h>

#include "daemon/jobs/tracker.hpp"

namespace skelcast::daemon {
namespace {

/// Those that cannot wait have a batch of their own, and so has each that failed before.
constexpr std::size_t kLargestBatch = 256;
constexpr int kMaxReadingsPerUser = 1024;
constexpr int kMaxRetriesPerUser = 16;
constexpr int kTriesAtScript = 4;
/// Where more are running, some will still be, whichever have just ended.
constexpr std::size_t kMostNeighboursConfirmed = 32;
/// A held job cannot start before it is released, and its inputs are read again then.
constexpr core::Seconds kRereadingOfHeld{30};

/// Equal for jobs whose recognition must come out the same, so that one script is fetched for them all.
core::Digest recognition_key(const TrackedJob& job) {
  const core::JobFeatures& features = job.record.features;
  return features.work.submission.with(features.name)
      .with(place_of(features))
      .with(job.slurm.request.array_task.value_or(~0U));
}

bool is_due(const TrackedJob& job, core::Instant now, core::Seconds interval) {
  const InputWatch& inputs = job.inputs;
  if (!job.may.watch || inputs.is_being_read || job.stage > Stage::known) return false;
  if (job.awaits_reading()) return job.slurm.request.batch;
  const core::Seconds period = job.slurm.waits_for == core::Wait::release ? kRereadingOfHeld : interval;
  return job.slurm.state == core::JobState::pending && inputs.is_wanted && now - *inputs.last_read >= period;
}

using JobsByPlace = std::unordered_map<core::Digest, std::vector<TrackedJob*>>;

JobsByPlace running_by_place(TrackedJobs& jobs) {
  JobsByPlace running;
  for (auto& [id, job] : jobs) {
    if (job.slurm.state == core::JobState::running) running[place_of(job.record.features)].push_back(&job);
  }
  return running;
}

/// An edit after a neighbour's end would pass for its output. So one that this pass has not seen is asked
/// for.
bool confirm(std::span<TrackedJob* const> neighbours, const core::ClusterState& state) {
  const auto was_seen = [&](const TrackedJob* job) { return state.would_list(job->slurm.id); };
  if (neighbours.size() > kMostNeighboursConfirmed) return true;
  for (TrackedJob* job : neighbours) job->is_to_be_listed = true;
  return std::ranges::all_of(neighbours, was_seen);
}

ScriptFacts facts_of(const worker::Recognised& recognised) {
  const recognition::Recognition& script = recognised.script;
  const core::JobRequest& shown = script.request;
  return {script.series,       script.application, script.layout.known(), shown.script,       shown.signalled,
          shown.heterogeneous, shown.container,    shown.own_preload,     recognised.commands};
}

void adopt(TrackedJob& job, const recognition::Recognition& script) {
  const core::JobRequest& request = job.slurm.request;
  core::WorkId& work = job.record.features.work;
  // A script that fixes its own rank count does other work than its twin with another count.
  work.case_key = script.layout.known() ? script.work.with(script.layout) : script.work;
  // So does one whose tasks have another number of threads.
  if (request.cpus_per_task > 1) work.case_key = work.case_key.with(request.cpus_per_task);
  if (request.array && !request.array_task) work.case_key = {};
  work.series = script.series;
  // More threads of one task are one series, and more tasks of so many threads another.
  if (request.cpus_per_task > 1 && work.series.known())
    work.series = work.series.with(request.processors > request.cpus_per_task ? request.cpus_per_task : 1);
  job.record.features.parameters = script.parameters;
  if (!script.programs.empty()) job.record.programs = script.programs;
}

/// Where the programs that were `seen` are not in the script's text, that named a wrapper.
core::Digest application_seen(const recognition::Recognition& script, std::span<const std::string> seen) {
  // The kernel cuts names short, and a link often has the start of its target's name.
  const auto is_named = [&](const std::string& name) {
    return std::ranges::any_of(script.programs, [&](const std::string& named) {
      return named.find(name) != std::string::npos || name.starts_with(named.substr(0, named.find(' ')));
    });
  };
  if (seen.empty() || std::ranges::any_of(seen, is_named)) return script.application;
  core::Digest application;
  for (const std::string& name : seen) application = application.with(name);
  return application;
}

}  // namespace

recognition::JobContext Recogniser::context_of(const TrackedJob& job) {
  return {job.slurm.request, job.slurm.work_dir, job.submitted_as.context, "", job.slurm.name};
}

Recogniser::RunsByPlace Recogniser::runs_under_way(core::Instant now) const {
  RunsByPlace runs;
  for (const auto& [id, job] : jobs_) {
    if (job.slurm.state == core::JobState::pending || job.stage == Stage::done || !job.slurm.start) continue;
    const core::JobFeatures& features = job.record.features;
    const core::Instant end =
        job.slurm.state == core::JobState::ended ? job.slurm.end : now + std::chrono::days{1};
    runs[place_of(features)].push_back(
        {*job.slurm.start, end, features.work.submission, features.work.case_key});
  }
  return runs;
}

std::vector<recognition::RunSpan> Recogniser::spans_for(const TrackedJob& job,
                                                        std::span<const PastRuns::Run> under_way) {
  // Thousands of a sweep's jobs may be running there. Of those that end alike, the first covers the others.
  std::map<std::tuple<core::Instant, bool, bool>, core::Instant> starts;
  const auto add = [&](const PastRuns::Run& run, bool is_under_way) {
    const std::tuple ending{run.end, run.submission == job.submitted_as.submit_key, is_under_way};
    core::Instant& start = starts.try_emplace(ending, run.start).first->second;
    start = std::min(start, run.start);
  };
  for (const PastRuns::Run& run : under_way) add(run, true);
  for (const PastRuns::Run& run : past_runs_.beside(job.record.features)) add(run, false);
  std::vector<recognition::RunSpan> spans;
  for (const auto& [ending, start] : starts) {
    const auto& [end, same_submission, is_under_way] = ending;
    spans.push_back({start, end, same_submission, is_under_way});
  }
  return spans;
}

worker::InputQuery Recogniser::query_for(TrackedJob& job, const recognition::Recognition& script) {
  adopt(job, script);
  core::JobFeatures& features = job.record.features;
  const std::vector<PastRuns::Run> under_way = runs_under_way(context_.clock.now())[place_of(features)];
  const auto take_key = [&](const PastRuns::Run& run) {
    if (run.case_key.known() && run.case_key == features.work.case_key)
      features.work.submission = job.submitted_as.submit_key = run.submission;
  };
  std::ranges::for_each(under_way, take_key);
  std::ranges::for_each(past_runs_.beside(features), take_key);
  return {script.inputs, spans_for(job, under_way), sightings_->files_of(features.user, script)};
}

void Recogniser::note_run(const core::Outcome& outcome) {
  past_runs_.add(outcome);
  const core::JobFeatures& job = outcome.features;
  if (outcome.sighting) sightings_->add(job.user, *outcome.sighting, job.work.program, outcome.started());
}

void Recogniser::forget(core::UserId user) {
  past_runs_.forget(user);
  sightings_->forget(user);
}

std::optional<core::Sighting> Recogniser::note_watched(TrackedJob& job, const worker::Built& built) {
  if (!job.recognised || !built.was_seen) return std::nullopt;
  const recognition::Recognition& script = job.recognised->script;
  const std::vector<std::string>& seen = built.programs;
  const core::Digest program = application_seen(script, seen);
  if (program != script.application) {
    for (const std::string& name : seen) job.note_program(name);
  }
  core::Sighting sighting{script.series, seen.empty() ? core::Digest{} : script.application,
                          built.input_was_edited ? core::SeenFiles{} : built.files};
  sightings_->add(job.slurm.request.user, sighting, program, job.slurm.start.value_or(job.slurm.end));
  name_program(job);
  return sighting;
}

void Recogniser::name_program(TrackedJob& job) const {
  if (job.script)
    job.record.features.work.program =
        sightings_->program_of(job.slurm.request.user, job.script->series, job.script->application);
}

void Recogniser::advance(const core::ClusterState& state) {
  const core::Instant now = state.now;
  JobsByPlace running = running_by_place(jobs_);
  std::unordered_map<core::Digest, std::vector<core::JobId>> equals;
  RunsByPlace under_way = runs_under_way(now);
  std::vector<std::pair<bool, const std::vector<core::JobId>*>> due;
  for (auto& [id, job] : jobs_) {
    core::JobFeatures& features = job.record.features;
    if (job.stage == Stage::unread && job.may.watch && !job.slurm.request.batch) {
      // srun and salloc are named after their command, and the submission holds all of their command line.
      features.work.program = features.name;
      features.work.case_key = features.work.submission;
      job.stage = Stage::known;
    }
    if (!is_due(job, now, context_.settings().interval)) continue;
    if (job.awaits_reading() && !confirm(running[place_of(features)], state)) continue;
    std::vector<core::JobId>& group = equals[recognition_key(job)];
    if (group.empty())
      due.emplace_back(job.slurm.state == core::JobState::pending && !job.is_deferred(now), &group);
    group.push_back(id);
  }

  // Within each user's turns, a job that is put off or has started goes before those that only wait.
  std::ranges::stable_sort(due, {}, [](const auto& each) { return each.first; });
  std::multimap<int, std::pair<bool, const std::vector<core::JobId>*>> turns;
  auto taken = readings_under_way_;
  for (const auto& [waits, group] : due) {
    const TrackedJob& job = jobs_.at(group->front());
    int& turn = taken[job.slurm.request.user];
    if (turn < (job.inputs.failures > 0 ? kMaxRetriesPerUser : kMaxReadingsPerUser))
      turns.emplace(turn++, std::pair{waits, group});
  }
  // Half of the calls are left for steering.
  const double reserve = context_.calls.left() / 2;
  std::map<std::pair<bool, core::UserId>, Batch> batches;
  for (const auto& [turn, entry] : turns) {
    const auto& [waits, group] = entry;
    const TrackedJob& job = jobs_.at(group->front());
    const core::UserId user = job.slurm.request.user;
    const Recognised known = recognised_[recognition_key(job)].lock();
    const bool is_retry = job.inputs.failures > 0;
    const bool needs_call = !known && (is_retry || !context_.configuration.saved_scripts_are_readable);
    if (needs_call && (context_.calls.left() <= reserve || !context_.calls.try_spend(1))) continue;
    Batch alone;
    Batch& batch = is_retry ? alone : batches[{waits, user}];
    batch.orders.push_back({needs_call ? job.slurm.id : job.slurm.array_id.value_or(job.slurm.id), needs_call,
                            context_of(job), known,
                            spans_for(job, under_way[place_of(job.record.features)])});
    batch.jobs.push_back({recognition_key(job), *group});
    if (is_retry || batch.orders.size() == kLargestBatch) read(user, std::exchange(batch, {}), now);
  }
  for (auto& [key, batch] : batches) {
    if (!batch.orders.empty()) read(key.second, std::move(batch), now);
  }
  std::erase_if(recognised_, [](const auto& entry) { return entry.second.expired(); });
}

void Recogniser::read(core::UserId user, Batch batch, core::Instant now) {
  for (const auto& [key, equal_jobs] : batch.jobs) {
    for (const core::JobId id : equal_jobs) jobs_.at(id).inputs.is_being_read = true;
  }
  readings_under_way_[user] += static_cast<int>(batch.jobs.size());
  context_.quick.run(
      user,
      [orders = std::move(batch.orders), surroundings = static_cast<const Surroundings&>(context_),
       sightings = sightings_] { return carry_out(orders, surroundings, *sightings); },
      [this, user, now, groups = std::move(batch.jobs)](const Attempt<std::vector<Attempt<Reading>>>& all) {
        readings_under_way_[user] -= static_cast<int>(groups.size());
        for (std::size_t index = 0; index < groups.size(); ++index)
          take_attempt(groups[index], all.value ? (*all.value)[index] : Attempt<Reading>{.error = all.error},
                       now);
      });
}

void Recogniser::take_attempt(const EqualJobs& equals, const Attempt<Reading>& reading, core::Instant began) {
  const auto& [key, equal_jobs] = equals;
  if (!reading.value) spdlog::warn("job {}: {}", core::raw(equal_jobs.front()), reading.error);
  for (const core::JobId id : equal_jobs) {
    const auto found = jobs_.find(id);
    if (found == jobs_.end() || !std::exchange(found->second.inputs.is_being_read, false)) continue;
    TrackedJob& job = found->second;
    if (reading.value) job.inputs.failures = 0;
    if (reading.value) recognised_[key] = reading.value->recognised;
    // Where the script cannot be read, only that job goes without. Its equals try again.
    if (reading.value || (id == equal_jobs.front() && ++job.inputs.failures >= kTriesAtScript))
      take(job, reading.value.value_or(Reading{.check = {{.complete = false}}}), began);
  }
}

void Recogniser::take(TrackedJob& job, const Reading& reading, core::Instant began) {
  core::WorkId& work = job.record.features.work;
  const core::WorkId before = work;
  if (reading.recognised) {
    job.recognised = reading.recognised;
    job.script = facts_of(*reading.recognised);
    adopt(job, reading.recognised->script);
  }
  name_program(job);
  judge_eligibility(job, context_.settings());
  job.stage = std::max(job.stage, Stage::known);
  job.inputs.last_read = began;

  const recognition::Fingerprint& fingerprint = reading.check.fingerprint;
  const bool edited_since_start =
      job.slurm.state != core::JobState::pending && job.slurm.start && fingerprint.edited > *job.slurm.start;
  const bool was_read_at_start = edited_since_start && work.checked &&
                                 *work.checked + 2 * context_.settings().interval >= *job.slurm.start;
  // After the run, its own outputs may drop out. Anything new was put there for the next one.
  if (was_read_at_start ||
      (job.built && !std::ranges::includes(job.inputs.as_traced, reading.check.as_traced)))
    return;
  job.inputs.may_hold_outputs =
      job.slurm.state != core::JobState::pending && fingerprint.edited == job.slurm.start;
  work.inputs = fingerprint.digest;
  work.checked = fingerprint.complete ? std::optional{began} : std::nullopt;
  // What it ran on is gone, so its time must count for no other run.
  if (edited_since_start && job.slurm.state == core::JobState::ended && fingerprint.edited >= job.slurm.end)
    work.inputs = work.inputs.with(core::raw(job.slurm.id));
  const bool is_measured = work.checked && !edited_since_start;
  job.record.features.input_shape = is_measured ? fingerprint.shape : core::Digest{};
  job.record.features.input_measures = is_measured ? reading.check.measures : std::vector<double>{};
  job.inputs.as_traced = reading.check.as_traced;
  job.inputs.deadlines = fingerprint.deadlines;
  job.inputs.precedent = past_runs_.precedent_for(job.record.features, fingerprint.neighbours_edited);
  job.inputs.has_changed = work.inputs != before.inputs || work.case_key != before.case_key;
  job.unsaved |= job.inputs.has_changed;
}

}  // namespace skelcast::daemon
