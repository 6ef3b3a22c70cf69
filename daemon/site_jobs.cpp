#include "daemon/site_jobs.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <limits>

#include "core/hostlist.hpp"
#include "core/job/own_names.hpp"
#include "core/job/secret.hpp"

namespace skelcast::daemon {
namespace {

/// Long enough for a scheduler that puts batch jobs off, or for a cycle of backfill.
constexpr std::chrono::seconds kLongestWait{75};
/// Slurm's own time limit ends a job first, unless a node has stopped answering.
constexpr std::chrono::seconds kOverdue{90};
/// A listing may have been taken before the submission.
constexpr std::chrono::seconds kListingLag{15};
constexpr std::chrono::seconds kPauseAfterGivingWay{15};

/// Of those that have all the nodes: Skelcast's own, or else one in scope that is open to everybody, or else
/// all in scope for Slurm to try.
std::string partitions_for(const std::vector<std::string>& nodes, const core::ClusterState& state,
                           const core::SlurmConfiguration& configuration) {
  const core::Settings& settings = configuration.skelcast.settings;
  std::vector<std::string> restricted;
  const core::SlurmPartition* open = nullptr;
  for (const core::SlurmPartition& partition : state.partitions) {
    const auto has = [&](const std::string& node) { return std::ranges::count(partition.nodes, node) > 0; };
    const bool in_scope = settings.covers_partition(partition.name);
    const bool fits = nodes.size() >= partition.min_nodes &&
                      (partition.max_nodes == 0 || nodes.size() <= partition.max_nodes);
    if (!partition.up || !fits || !std::ranges::all_of(nodes, has)) continue;
    if (partition.name == core::kOwnPartition) return partition.name;
    if (!in_scope) continue;
    const bool may_refuse = partition.restricted || partition.limits_cpus_per_node;
    if (may_refuse) restricted.push_back(partition.name);
    // The lowest tier preempts nobody. The highest waits behind nobody.
    const bool is_better =
        open == nullptr || (configuration.tiers_preempt ? partition.priority_tier < open->priority_tier
                                                        : partition.priority_tier > open->priority_tier);
    if (!may_refuse && is_better) open = &partition;
  }
  return open != nullptr ? open->name : fmt::format("{}", fmt::join(restricted, ","));
}

/// Slurm refuses a request for all memory where a limit allows less.
std::uint64_t memory_for(const slurm::SiteJob& job, const core::ClusterState& state,
                         core::MemoryLimit of_cluster) {
  const std::vector<std::string> partitions = core::comma_separated(job.partitions);
  std::uint64_t allowed = std::numeric_limits<std::uint64_t>::max();
  bool is_limited = false;
  for (const core::SlurmNode& node : state.nodes) {
    if (std::ranges::count(job.nodes, node.name) == 0) continue;
    allowed = std::min(allowed, node.memory_mib);
    for (const core::SlurmPartition& partition : state.partitions) {
      const core::MemoryLimit limit = partition.memory_limit.mib != 0 ? partition.memory_limit : of_cluster;
      if (limit.mib == 0 || std::ranges::count(partitions, partition.name) == 0) continue;
      allowed = std::min(allowed, limit.per_cpu ? limit.mib * node.cpus : limit.mib);
      is_limited = true;
    }
  }
  return is_limited ? allowed : 0;
}

}  // namespace

std::string SiteJobs::hindrance() const {
  if (context_.off()) return "skelcast_mode is off";
  if (context_.configuration.probe_user) return "";
  return fmt::format("{} cannot be the service user", context_.settings().probe_user);
}

void SiteJobs::start(slurm::SiteJob job, std::string skeleton, const core::ClusterState& state, Then then) {
  const core::Settings& settings = context_.settings();
  job.user = context_.configuration.probe_user.value();
  job.directory = settings.spool_dir / ("probe." + core::random_digest().hex());
  job.partitions = partitions_for(job.nodes, state, context_.configuration);
  job.memory_mib = memory_for(job, state, context_.configuration.memory_limit);
  job.qos = settings.probe_qos;
  job.heads_the_queue = !context_.configuration.priority_preempts;
  Run& run = runs_.emplace_back(Run{job, std::move(then)});
  context_.quick.run(
      job.user,
      [&worker = context_.worker, &slurm = context_.slurm, job, skeleton = std::move(skeleton)] {
        if (job.partitions.empty()) {
          throw std::runtime_error(fmt::format(
              "no partition takes a job of {} node(s) there; see MinNodes and MaxNodes", job.nodes.size()));
        }
        worker.stage(job.user, job.directory, skeleton);
        return slurm.submit(job);
      },
      [this, &run](const Attempt<core::JobId>& id) {
        run.step = Step::submitted;
        run.submitted = context_.clock.now();
        run.end = {.job = id.value.value_or(core::JobId{}), .failure = id.error, .refused = !id.value};
        if (!id.value) finish(run, false);
      });
}

void SiteJobs::follow(const core::ClusterState& state) {
  for (Run& run : runs_) {
    if (run.step == Step::submitted) follow(run, state);
  }
  if (std::ranges::count(runs_, Step::submitting, &Run::step) > 0) return;
  for (const core::SlurmJob& job : state.jobs) {
    if (job.request.user != context_.configuration.probe_user || job.state == core::JobState::ended ||
        job.ending == core::Ending::cancelled)
      continue;
    const bool is_followed =
        std::ranges::any_of(runs_, [&](const Run& run) { return run.end.job == job.id; });
    if (!is_followed && (job.name == core::kProbeJobName || job.name == core::kSurveyJobName))
      context_.slurm.cancel(job.id);
  }
}

void SiteJobs::follow(Run& run, const core::ClusterState& state) {
  const auto age = state.now - run.submitted;
  const auto job = std::ranges::find(state.jobs, run.end.job, &core::SlurmJob::id);
  if (!state.would_list(run.end.job)) return;
  if (job == state.jobs.end()) return age > kListingLag ? finish(run, true) : void();
  run.end.elapsed = job->elapsed;
  if (job->state == core::JobState::ended) return finish(run, job->ending != core::Ending::cancelled);
  if (context_.off()) return cancel(run, "");
  if (job->state == core::JobState::running)
    return job->elapsed > run.job.time_limit + kOverdue ? cancel(run, "it did not end") : void();

  // At the head of the queue, a job that cannot start would block it.
  const auto is_taken = [&](const core::SlurmNode& node) {
    return node.allocated_cpus > 0 && std::ranges::count(run.job.nodes, node.name) > 0;
  };
  run.end.refused = age > (job->waits_for == core::Wait::nodes ? kLongestWait : kListingLag);
  if (run.end.refused)
    return cancel(run,
                  "Slurm did not start it on idle nodes" + (job->reason.empty() ? "" : ": " + job->reason));
  // Nodes are listed after jobs, so at first it may be the job itself that has taken them.
  if (std::ranges::any_of(state.nodes, is_taken) && age > std::chrono::seconds{2}) cancel(run, "");
}

std::vector<core::JobId> SiteJobs::ids() const {
  std::vector<core::JobId> all;
  for (const Run& run : runs_) {
    if (run.step == Step::submitted) all.push_back(run.end.job);
  }
  return all;
}

std::vector<scheduling::NodeSet> SiteJobs::under_way(const scheduling::NodeMap& nodes) const {
  std::vector<scheduling::NodeSet> held;
  for (const Run& run : runs_) {
    if (run.step != Step::over) held.push_back(nodes.set_of(run.job.nodes));
  }
  return held;
}

void SiteJobs::give_way(const std::vector<std::size_t>& positions) {
  std::size_t position = 0;
  for (Run& run : runs_) {
    if (run.step == Step::over || std::ranges::count(positions, position++) == 0 ||
        run.step != Step::submitted)
      continue;
    spdlog::info("{} {} gives way", run.job.name, core::raw(run.end.job));
    quiet_again_ = context_.clock.uptime() + kPauseAfterGivingWay;
    cancel(run, "");
  }
}

void SiteJobs::cancel(Run& run, std::string failure) {
  run.end.failure = std::move(failure);
  // Should the call fail, the job is cancelled as a stray once it is no longer followed.
  finish(run, false);
  context_.slurm.cancel(run.end.job);
}

void SiteJobs::finish(Run& run, bool has_ended) {
  run.step = Step::over;
  worker::Worker& worker = context_.worker;
  context_.quick.run(
      run.job.user,
      [&worker, job = run.job, has_ended] {
        return has_ended ? worker.fetch_result(job.user, job.directory) : "";
      },
      [this, &run, &worker, has_ended](const Attempt<std::string>& fetched) {
        if (has_ended) run.end.result = fetched.value;
        if (!fetched.value) run.end.failure = fetched.error;
        const Run ended = run;
        runs_.remove_if([&](const Run& each) { return &each == &run; });
        context_.slow.run(ended.job.user,
                          [&worker, job = ended.job] { worker.remove(job.user, job.directory); });
        ended.then(ended.end);
      });
}

}  // namespace skelcast::daemon
