#include "daemon/jobs/recogniser.hpp"

#include <spdlog/spdlog.h>

#include "core/account.hpp"
#include "worker/worker.hpp"

namespace skelcast::daemon {
namespace {

constexpr std::size_t kMaxRunsPerPlace = 64;
constexpr std::size_t kMaxPlaces = 100'000;

core::Digest place_of(core::UserId user, const std::string& work_dir) {
  return core::digest_of(work_dir).with(core::raw(user));
}

recognition::JobContext context_of(const core::SlurmJob& job) {
  return {.user = job.user,
          .work_dir = job.work_dir,
          .arguments_and_variables = job.mark->context,
          .job_name = job.name,
          .parallel = job.processors > job.cpus_per_task || job.node_count > 1,
          .array = job.array.has_value(),
          .array_task = job.array_task,
          .heterogeneous = job.heterogeneous,
          .signal = job.mark->signalled,
          .time_min = job.has_time_min,
          .node_list = !job.required_nodes.empty(),
          .gres = job.has_gres,
          .container = job.has_container};
}

std::shared_ptr<const recognition::Recognition> recognise_script(const std::string& script,
                                                                 const core::SlurmJob& job) {
  recognition::JobContext context = context_of(job);
  if (const auto account = core::find_account(job.user)) {
    context.user_name = account->name;
    context.home_dir = account->home;
  }
  return std::make_shared<const recognition::Recognition>(recognition::recognise(script, context));
}

/// Equal for jobs whose recognition must come out the same, so that one script is fetched for them all.
core::Digest recognition_key(const core::SlurmJob& job) {
  const auto facts =
      std::to_array<std::uint64_t>({job.array.has_value(), job.array_task.value_or(~0U), job.heterogeneous,
                                    job.mark->signalled, job.has_time_min, job.has_container, job.batch});
  return job.mark->submit_key.with(job.name).with(
      {reinterpret_cast<const char*>(facts.data()), sizeof(facts)});
}

void adopt(TrackedJob& job, std::shared_ptr<const recognition::Recognition> recognition) {
  core::JobFeatures& features = job.record.features;
  // A script that fixes its own rank count does other work than its twin with another count.
  features.work =
      recognition->layout.known() ? recognition->work.with(recognition->layout) : recognition->work;
  // So does one whose tasks have another number of threads.
  if (job.slurm.cpus_per_task > 1) features.work = features.work.with(job.slurm.cpus_per_task);
  features.application = recognition->application;
  features.series = recognition->series;
  features.parameters = recognition->parameters;
  job.record.programs = recognition->programs;
  job.recognition = std::move(recognition);
  job.unsaved = true;
}

bool needs_fingerprint(const TrackedJob& job, core::Instant now) {
  if (job.slurm.state == core::JobState::pending) {
    return (job.stage == Stage::unread || job.wants_fingerprint) && job.fingerprint_is_stale(now);
  }
  // A job that has waited is fingerprinted again as it starts. After that its inputs are what they were.
  const bool may_be_due = job.stage == Stage::unread || job.slurm.state == core::JobState::running;
  return may_be_due && job.fingerprint_is_stale(job.slurm.start.value_or(now));
}

}  // namespace

void Recogniser::advance() {
  const core::Instant now = core::now();
  std::map<const recognition::Recognition*, std::vector<core::JobId>> to_fingerprint;
  std::vector<const core::SlurmJob*> started;
  // Half of the calls are left for steering.
  const double reserve = context_.calls.left() / 2;
  for (auto& [id, job] : jobs_) {
    if (job.slurm.state != core::JobState::pending && job.stage != Stage::done && job.slurm.start)
      started.push_back(&job.slurm);
    if (job.stage != Stage::unread && job.stage != Stage::known) continue;
    if (job.stage == Stage::unread) {
      Recognised recognition = recognition_of(job.slurm, reserve);
      if (!recognition) continue;
      adopt(job, std::move(recognition));
    }
    job.stage = needs_fingerprint(job, now) ? Stage::fingerprinting : Stage::known;
    if (job.stage == Stage::fingerprinting) to_fingerprint[job.recognition.get()].push_back(id);
  }
  for (const auto& [recognition, equal_jobs] : to_fingerprint) fingerprint(equal_jobs, started);
  just_read_.clear();
  unreadable_.clear();
  std::erase_if(recognised_, [](const auto& entry) { return entry.second.expired(); });
}

Recogniser::Recognised Recogniser::recognition_of(const core::SlurmJob& job, double reserve) {
  if (unreadable_.contains(job.id)) return recognise_script("", job);
  const core::Digest key = recognition_key(job);
  if (const auto found = just_read_.find(key); found != just_read_.end()) return found->second;
  if (const auto found = recognised_.find(key); found != recognised_.end()) {
    if (Recognised recognition = found->second.lock()) return recognition;
  }
  if (!being_read_.contains(key) && context_.calls.left() > reserve && context_.calls.try_spend(1))
    read_script(job, key);
  return nullptr;
}

void Recogniser::read_script(const core::SlurmJob& job, const core::Digest& key) {
  being_read_.insert(key);
  context_.quick.run(
      [&slurm = context_.slurm, job] { return recognise_script(job.batch ? slurm.script(job.id) : "", job); },
      [this, key, id = job.id](const Attempt<Recognised>& read) {
        being_read_.erase(key);
        if (read.value) {
          recognised_[key] = just_read_[key] = *read.value;
        } else {
          // Only this job goes without. Its equals try again.
          spdlog::warn("{}", read.error);
          unreadable_.insert(id);
        }
      });
}

void Recogniser::fingerprint(const std::vector<core::JobId>& equal_jobs, Started started) {
  const TrackedJob& first = jobs_.at(equal_jobs.front());
  context_.quick.run(
      [owner = first.slurm.user, recognition = first.recognition,
       runs = runs_near(first.slurm, first.record.features.work, started)] {
        return worker::fingerprint(owner, recognition->inputs, runs);
      },
      [this, equal_jobs](const Attempt<core::Digest>& inputs) {
        if (!inputs.value)
          spdlog::warn("job {}: cannot read its inputs: {}", core::raw(equal_jobs.front()), inputs.error);
        for (const core::JobId id : equal_jobs) {
          const auto found = jobs_.find(id);
          if (found == jobs_.end() || found->second.stage != Stage::fingerprinting) continue;
          TrackedJob& job = found->second;
          job.record.features.inputs = inputs.value.value_or(core::Digest{});
          job.fingerprinted = core::now();
          job.wants_fingerprint = false;
          job.stage = Stage::known;
        }
      });
}

std::vector<recognition::RunSpan> Recogniser::runs_near(const core::SlurmJob& job, const core::Digest& work,
                                                        Started started) const {
  std::vector<recognition::RunSpan> spans;
  for (const core::Digest& key : {work, place_of(job.user, job.work_dir)}) {
    const auto found = runs_.find(key);
    if (found != runs_.end()) spans.insert(spans.end(), found->second.begin(), found->second.end());
  }
  const core::Instant far_ahead = core::now() + std::chrono::days{1};
  for (const core::SlurmJob* other : started) {
    if (other->user != job.user || other->work_dir != job.work_dir) continue;
    spans.push_back({*other->start, other->state == core::JobState::ended ? other->end : far_ahead});
  }
  return spans;
}

void Recogniser::note_run(const core::Outcome& outcome, const std::string& work_dir) {
  if (runs_.size() > kMaxPlaces) runs_.clear();
  const recognition::RunSpan span{outcome.ended - std::chrono::ceil<std::chrono::seconds>(outcome.elapsed),
                                  outcome.ended};
  const auto remember = [&](const core::Digest& key) {
    auto& spans = runs_[key];
    if (spans.size() >= kMaxRunsPerPlace) spans.erase(spans.begin());
    spans.push_back(span);
  };
  if (outcome.features.work.known()) remember(outcome.features.work);
  if (!work_dir.empty()) remember(place_of(outcome.features.user, work_dir));
}

}  // namespace skelcast::daemon
