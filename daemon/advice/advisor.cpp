#include "daemon/advice/advisor.hpp"

#include "core/hostlist.hpp"
#include "daemon/advice/warnings.hpp"
#include "daemon/jobs/tracker.hpp"
#include "estimator/safe_limit.hpp"

namespace skelcast::daemon {
namespace {

constexpr const char* kOnlySlurmKnows = "only Slurm can tell when its GRES or its reservation will be free";
constexpr const char* kNoStart =
    "its nodes are not in service, or the queue before it is too long to forecast";

bool can_be_forecast(const core::JobRequest& request) {
  return request.gres.empty() && request.reservation.empty();
}

std::string why_unpredicted(const TrackedJob& job) {
  if (!job.may.predict) return std::string{job.may.predict.objection};
  return job.record.remark.empty() ? "its script has not been read yet" : job.record.remark;
}

}  // namespace

Advisor::Advisor(const Context& context, TrackedJobs& jobs, TrackedJobs& set_aside, Learner& learner,
                 const scheduling::LongestWait& longest_wait, const scheduling::NodeMap& nodes)
    : context_(context),
      jobs_(jobs),
      learner_(learner),
      nodes_(nodes),
      queue_(describe_queue(context, {&jobs, &set_aside}, learner.overruns(), longest_wait, nodes)) {}

Moment Advisor::moment_after(const scheduling::TimeRange& range) const {
  const auto at = [&](core::Seconds wait) {
    return std::max(nodes_.state().now + std::chrono::round<std::chrono::seconds>(wait),
                    context_.clock.now());
  };
  return {at(range.early), at(range.expected), at(range.late)};
}

QueuedJob Advisor::describe(const TrackedJob& job) const {
  const core::SlurmJob& slurm = job.slurm;
  return {.id = slurm.id,
          .shown_id = job.record.shown_id(),
          .name = slurm.name,
          .request = slurm.request,
          .is_running = slurm.state == core::JobState::running,
          .elapsed = slurm.elapsed,
          .done = job.contract.done,
          .reason = job.record.predictions.empty() ? why_unpredicted(job) : "",
          .warnings = warnings_about(job, context_)};
}

std::vector<QueuedJob> Advisor::queue(std::optional<core::UserId> user) {
  std::vector<QueuedJob> listed;
  for (const scheduling::RunningJob& running : queue_.jobs.running) {
    const TrackedJob& job = jobs_.at(running.id);
    if (user && job.slurm.request.user != user) continue;
    QueuedJob& entry = listed.emplace_back(describe(job));
    if (const auto began = job.slurm.start) entry.start = {*began, *began, *began};
    if (const auto left = scheduling::time_left(running)) {
      entry.end = moment_after(*left);
      entry.remaining = entry.end->expected - context_.clock.now();
    }
  }
  for (std::size_t index = 0; index < queue_.tracked.size(); ++index) {
    const TrackedJob& job = *queue_.tracked[index];
    if (user && job.slurm.request.user != user) continue;
    if (!forecasts_) forecasts_ = scheduling::forecast_queue(nodes_, queue_.jobs, {context_.active()});
    QueuedJob& entry = listed.emplace_back(describe(job));
    const auto& [start, end] = (*forecasts_)[index];
    if (const auto* own = core::prediction_on(job.record.predictions, job.slurm.mark.placed_on))
      entry.remaining = own->runtime.median;
    if (!queue_.jobs.waiting[index].ready) {
      entry.reason =
          job.slurm.reason.empty() ? "it is not free to start" : "Slurm holds it back: " + job.slurm.reason;
    } else if (!can_be_forecast(job.slurm.request) || !start) {
      entry.reason = can_be_forecast(job.slurm.request) ? kNoStart : kOnlySlurmKnows;
    } else {
      entry.start = moment_after(*start);
      if (end && entry.remaining) entry.end = moment_after(*end);
    }
  }
  return listed;
}

TrackedJob Advisor::imagine(const Proposal& proposal) const {
  const core::Instant now = nodes_.state().now;
  TrackedJob job{.slurm = {.request = proposal.request,
                           .name = proposal.name,
                           .work_dir = proposal.work_dir,
                           .submitted = now,
                           .begin = now},
                 .submitted_as = {.role = core::JobRole::user, .context = proposal.context}};
  core::JobRequest& request = job.slurm.request;
  const auto& partitions = nodes_.state().partitions;
  const std::vector<std::string> asked = core::comma_separated(request.partitions);
  const auto first = asked.empty()
                         ? std::ranges::find(partitions, true, &core::SlurmPartition::is_default)
                         : std::ranges::find(partitions, asked.front(), &core::SlurmPartition::name);
  if (first == partitions.end()) {
    throw std::runtime_error(asked.empty() ? "the site has no default partition, so name one with -p"
                                           : "there is no partition " + asked.front());
  }
  if (asked.empty()) request.partitions = first->name;
  if (request.limit_is_default) request.time_limit = first->default_time;
  describe_request(job.slurm, job.record.features);
  // Slurm works the count out, so runs on any number of nodes may be this job's.
  if (request.max_nodes == 0) job.record.features.nodes = 0;
  judge_eligibility(job, context_.settings());
  return job;
}

/// Without age and bonus. Only Slurm knows it, so the user's own waiting jobs stand in, or else everybody's.
double Advisor::priority_of_new_job(core::UserId user) const {
  const core::SlurmConfiguration& site = context_.configuration;
  std::vector<double> own;
  std::vector<double> all;
  for (const scheduling::WaitingJob& job : queue_.jobs.waiting) {
    if (!job.ready) continue;
    const double age = site.max_age > core::Seconds{0} ? std::min(job.waited / site.max_age, 1.0) : 0;
    all.push_back(job.priority - static_cast<double>(job.site_factor) - age * site.age_weight);
    if (job.request->user == user) own.push_back(all.back());
  }
  std::vector<double>& known = own.empty() ? all : own;
  std::ranges::sort(known);
  return known.empty() ? 0 : known[known.size() / 2];
}

std::pair<std::optional<Moment>, std::optional<core::NodeClassId>> Advisor::start_of(
    const TrackedJob& job) const {
  if (!can_be_forecast(job.slurm.request)) return {};
  scheduling::Jobs jobs = queue_.jobs;
  scheduling::WaitingJob added = describe_waiting(job, context_, nodes_);
  added.penalised = context_.health.penalties.contains(job.slurm.request.user);
  // The plan that gives its place in the queue needs some place to begin with.
  const auto decision_at = [&](double priority) {
    const auto is_behind = [&](const scheduling::WaitingJob& other) {
      return !other.ready || std::pair{other.fit->priority_tier, static_cast<double>(other.priority)} <
                                 std::pair{added.fit->priority_tier, priority};
    };
    jobs.waiting = queue_.jobs.waiting;
    added.priority = static_cast<std::uint32_t>(std::clamp(priority, 1.0, 4e9));
    const auto place = jobs.waiting.insert(std::ranges::find_if(jobs.waiting, is_behind), added);
    const auto index = static_cast<std::size_t>(place - jobs.waiting.begin());
    if (!context_.active()) return std::pair{index, scheduling::Decision{}};
    return std::pair{index,
                     scheduling::plan(nodes_, jobs, {}, queue_.policy, nodes_.state().now).decisions[index]};
  };
  const double plain = priority_of_new_job(job.slurm.request.user);
  added.site_factor = decision_at(plain).second.site_factor;
  const auto [index, decision] = decision_at(plain + added.site_factor);
  jobs.waiting[index].placed_on = decision.placed_on;
  const auto start = scheduling::forecast_queue(nodes_, jobs, {context_.active(), index})[index].start;
  return {start ? std::optional{moment_after(*start)} : std::nullopt, decision.placed_on};
}

std::vector<OtherSize> Advisor::other_sizes_of(const TrackedJob& job, std::optional<core::NodeClassId> on) {
  std::vector<OtherSize> sizes;
  const core::JobRequest& asked = job.slurm.request;
  const std::uint32_t tasks = asked.processors / asked.cpus_per_task;
  for (const std::uint32_t other_tasks : {tasks / 2, 2 * tasks}) {
    if (other_tasks == 0 || !job.script || job.script->fixes_layout) continue;
    TrackedJob other = job;
    core::JobRequest& request = other.slurm.request;
    request.processors = other.record.features.processors = other_tasks * asked.cpus_per_task;
    request.nodes = 1;
    request.max_nodes = other.record.features.nodes = 0;
    learner_.predictor().refresh(other, nodes_);
    const core::Prediction* answer = core::prediction_on(other.record.predictions, on);
    if (answer != nullptr && nodes_.nodes_needed(request, nodes_.fit(request).nodes) &&
        std::ranges::count(other.record.evidence, core::Source::model, &core::Prediction::source) > 0)
      sizes.push_back({request.processors, answer->runtime});
  }
  return sizes;
}

JobEstimate Advisor::estimate(TrackedJob job) {
  learner_.predictor().refresh(job, nodes_);
  const auto [start, placed_on] = start_of(job);
  job.slurm.mark.placed_on = placed_on;
  JobEstimate answer{.predictions = job.record.predictions,
                     .starts = {{job.slurm.request.partitions, start}},
                     .warnings = warnings_about(job, context_)};
  if (const core::Prediction* there = core::prediction_on(answer.predictions, placed_on)) {
    answer.runtime = there->runtime;
    // It may yet be widened, so the limit must hold on every class. Other programs' runs vouch for none.
    if (learner_.predictor().has_seen_program(job.record.features)) {
      for (const core::Prediction& each : answer.predictions)
        answer.suggested_limit =
            std::max(answer.suggested_limit, std::optional{estimator::safe_limit(each.runtime)});
    } else {
      answer.reason = "no limit can be called safe until this program has completed once";
    }
    answer.other_sizes = other_sizes_of(job, there->node_class);
  }
  if (!start) answer.reason = can_be_forecast(job.slurm.request) ? kNoStart : kOnlySlurmKnows;
  if (!answer.runtime) answer.reason = why_unpredicted(job);

  constexpr int kMostOtherPartitions = 7;
  int tried = 0;
  const core::JobRequest asked = job.slurm.request;
  for (const core::SlurmPartition& partition : nodes_.state().partitions) {
    const core::Seconds longest =
        partition.max_time > core::Seconds{0} ? partition.max_time : core::Seconds::max();
    if (partition.name == asked.partitions) {
      if (asked.time_limit > longest)
        answer.warnings.push_back("its limit is over the partition's " + core::format_duration(longest));
      if (answer.suggested_limit <= longest) continue;
      answer.warnings.push_back("a safe limit is more than the partition allows, so it may not finish there");
      answer.suggested_limit = longest;
    } else if (partition.up && !partition.restricted && tried < kMostOtherPartitions) {
      core::JobRequest& request = job.slurm.request;
      request.partitions = partition.name;
      request.time_limit = asked.limit_is_default ? partition.default_time : asked.time_limit;
      if (request.time_limit > longest || !nodes_.nodes_needed(request, nodes_.fit(request).nodes)) continue;
      ++tried;
      judge_eligibility(job, context_.settings());
      learner_.predictor().refresh(job, nodes_);
      job.slurm.mark.placed_on.reset();
      if (const auto there = start_of(job).first) answer.starts.push_back({partition.name, there});
    }
  }
  return answer;
}

}  // namespace skelcast::daemon
