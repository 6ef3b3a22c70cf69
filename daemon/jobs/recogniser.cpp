#include "daemon/jobs/recogniser.hpp"

#include <spdlog/spdlog.h>

#include "daemon/jobs/tracker.hpp"

namespace skelcast::daemon {
namespace {

constexpr int kMaxReadingsPerUser = 16;
constexpr int kTriesAtScript = 3;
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
  if (job.stage == Stage::unread || inputs.last_read < inputs.due_since) return job.slurm.request.batch;
  const core::Seconds period = job.slurm.waits_for == core::Wait::release ? kRereadingOfHeld : interval;
  return job.slurm.state == core::JobState::pending && inputs.is_wanted && now - *inputs.last_read >= period;
}

void adopt(TrackedJob& job, const recognition::Recognition& script) {
  const core::JobRequest& request = job.slurm.request;
  core::WorkId& work = job.record.features.work;
  // A script that fixes its own rank count does other work than its twin with another count.
  work.case_key = script.layout.known() ? script.work.with(script.layout) : script.work;
  // So does one whose tasks have another number of threads.
  if (request.cpus_per_task > 1) work.case_key = work.case_key.with(request.cpus_per_task);
  if (request.array && !request.array_task) work.case_key = {};
  work.program = script.application;
  work.series = script.series;
  // More threads of one task are one series, and more tasks of so many threads another.
  if (request.cpus_per_task > 1 && work.series.known())
    work.series = work.series.with(request.processors > request.cpus_per_task ? request.cpus_per_task : 1);
  job.record.features.parameters = script.parameters;
  if (!script.programs.empty()) job.record.programs = script.programs;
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
  std::vector<recognition::RunSpan> spans;
  const auto add = [&](const PastRuns::Run& run, bool is_under_way) {
    spans.push_back({run.start, run.end, run.submission == job.submitted_as.submit_key, is_under_way});
  };
  for (const PastRuns::Run& run : under_way) add(run, true);
  for (const PastRuns::Run& run : past_runs_.beside(job.record.features)) add(run, false);
  return spans;
}

std::vector<recognition::RunSpan> Recogniser::runs_around(TrackedJob& job,
                                                          const recognition::Recognition& script) {
  adopt(job, script);
  core::JobFeatures& features = job.record.features;
  const std::vector<PastRuns::Run> under_way = runs_under_way(context_.clock.now())[place_of(features)];
  const auto take_key = [&](const PastRuns::Run& run) {
    if (run.case_key.known() && run.case_key == features.work.case_key)
      features.work.submission = job.submitted_as.submit_key = run.submission;
  };
  std::ranges::for_each(under_way, take_key);
  std::ranges::for_each(past_runs_.beside(features), take_key);
  return spans_for(job, under_way);
}

void Recogniser::advance(core::Instant now) {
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
    std::vector<core::JobId>& group = equals[recognition_key(job)];
    if (group.empty())
      due.emplace_back(job.slurm.state == core::JobState::pending && !job.is_deferred(now), &group);
    group.push_back(id);
  }

  // Within each user's turns, a job that is put off or has started goes before those that only wait.
  std::ranges::stable_sort(due, {}, [](const auto& each) { return each.first; });
  std::multimap<int, const std::vector<core::JobId>*> turns;
  auto taken = readings_under_way_;
  for (const auto& [waits, group] : due) {
    const int turn = taken[jobs_.at(group->front()).slurm.request.user]++;
    if (turn < kMaxReadingsPerUser) turns.emplace(turn, group);
  }
  // Half of the calls are left for steering.
  const double reserve = context_.calls.left() / 2;
  for (const auto& [turn, group] : turns) {
    const TrackedJob& job = jobs_.at(group->front());
    const Recognised known = recognised_[recognition_key(job)].lock();
    if (!known && (context_.calls.left() <= reserve || !context_.calls.try_spend(1))) continue;
    read(*group, known, under_way[place_of(job.record.features)], now);
  }
  std::erase_if(recognised_, [](const auto& entry) { return entry.second.expired(); });
}

void Recogniser::read(const std::vector<core::JobId>& equal_jobs, Recognised known,
                      std::span<const PastRuns::Run> under_way, core::Instant now) {
  const TrackedJob& first = jobs_.at(equal_jobs.front());
  const core::UserId user = first.slurm.request.user;
  for (const core::JobId id : equal_jobs) jobs_.at(id).inputs.is_being_read = true;
  ++readings_under_way_[user];

  context_.quick.run(
      user,
      [&slurm = context_.slurm, &worker = context_.worker, id = first.slurm.id, job = context_of(first),
       known = std::move(known), spans = spans_for(first, under_way)] {
        Reading reading{
            known ? known
                  : std::make_shared<const worker::Recognised>(worker.recognise(slurm.script(id), job))};
        try {
          reading.check = worker.check_inputs(job.request.user, reading.recognised->script.inputs, spans);
        } catch (const std::runtime_error& error) {
          spdlog::warn("job {}: cannot read its inputs: {}", core::raw(id), error.what());
          reading.check.fingerprint.complete = false;
        }
        return reading;
      },
      [this, equal_jobs, user, now, key = recognition_key(first)](const Attempt<Reading>& reading) {
        --readings_under_way_[user];
        if (reading.value) recognised_[key] = reading.value->recognised;
        if (!reading.value) spdlog::warn("job {}: {}", core::raw(equal_jobs.front()), reading.error);
        for (const core::JobId id : equal_jobs) {
          const auto found = jobs_.find(id);
          if (found == jobs_.end() || !std::exchange(found->second.inputs.is_being_read, false)) continue;
          // Where the script cannot be read, only that job goes without. Its equals try again.
          if (reading.value ||
              (id == equal_jobs.front() && ++found->second.inputs.failures >= kTriesAtScript))
            take(found->second, reading.value.value_or(Reading{.check = {{.complete = false}}}), now);
        }
      });
}

void Recogniser::take(TrackedJob& job, const Reading& reading, core::Instant began) {
  core::WorkId& work = job.record.features.work;
  const core::WorkId before = work;
  if (reading.recognised) adopt(job, (job.recognised = reading.recognised)->script);
  judge_eligibility(job, context_.settings());
  job.stage = std::max(job.stage, Stage::known);
  job.inputs.last_read = began;

  const recognition::Fingerprint& fingerprint = reading.check.fingerprint;
  const bool edited_since_start =
      job.slurm.state != core::JobState::pending && job.slurm.start && fingerprint.edited > *job.slurm.start;
  const bool was_read_at_start = edited_since_start && work.checked &&
                                 *work.checked + 2 * context_.settings().interval >= *job.slurm.start;
  if (was_read_at_start) return;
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
