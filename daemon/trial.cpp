#include "daemon/trial.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/hostlist.hpp"
#include "daemon/probes/replay_job.hpp"
#include "daemon/survey/tasks.hpp"

namespace skelcast::daemon {
namespace {

/// Enough for another of Skelcast's own jobs to get out of the way.
constexpr std::chrono::seconds kWaitForIdleNodes{20};

/// As many as `wanted` of one partition, or as near to that as can be had.
std::vector<std::string> choose_trial_nodes(std::size_t wanted, const survey::FreeNodes& free,
                                            const std::vector<std::string>& held,
                                            const core::ClusterState& state) {
  std::vector<std::string> best;
  for (const core::SlurmPartition& partition : state.partitions) {
    const auto idle = free.find(partition.name);
    if (idle == free.end()) continue;
    const std::size_t most =
        partition.max_nodes == 0 ? wanted : std::min<std::size_t>(wanted, partition.max_nodes);
    std::vector<std::string> chosen;
    for (const std::string& node : partition.nodes) {
      if (chosen.size() < most && idle->second.contains(node) && std::ranges::count(held, node) == 0)
        chosen.push_back(node);
    }
    if (chosen.size() > best.size()) best = std::move(chosen);
  }
  return best;
}

std::string place_of(const SiteJobEnd& end, const std::vector<std::string>& nodes) {
  const std::string hosts = core::compress_hostlist(nodes);
  return end.job == core::JobId{} ? "a job for " + hosts
                                  : fmt::format("job {} on {}", core::raw(end.job), hosts);
}

TrialOutcome outcome_of_failure(const SiteJobEnd& end, const std::string& where) {
  return {end.refused ? TrialState::refused : TrialState::failed, where + ": " + end.failure};
}

}  // namespace

void Trial::request(std::string skeleton, std::uint32_t ranks) {
  if (report().under_way()) return;
  survey_ = probe_ = {.outcome = {.state = TrialState::under_way}};
  skeleton_ = std::move(skeleton);
  ranks_ = ranks;
  requested_ = context_.clock.uptime();
}

void Trial::tick(const scheduling::NodeMap& nodes) {
  start_probe(nodes);
  start_survey(nodes);
}

std::vector<std::string> Trial::nodes_for(Part& part, std::size_t wanted, const scheduling::NodeMap& nodes) {
  if (part.outcome.state != TrialState::under_way || part.submitted) return {};
  if (const std::string hindrance = site_jobs_.hindrance(); !hindrance.empty()) {
    part.outcome = {TrialState::not_run, hindrance};
    return {};
  }
  std::vector<std::string> held;
  for (const scheduling::NodeSet& set : site_jobs_.under_way(nodes))
    std::ranges::copy(nodes.names_of(set), std::back_inserter(held));
  // One part may have to wait for the other to leave the only idle nodes, and that is no busy cluster.
  if (survey_.submitted || probe_.submitted) requested_ = context_.clock.uptime();
  if (context_.clock.uptime() > requested_ + kWaitForIdleNodes) {
    part.outcome = {TrialState::not_run, "no node is idle"};
    return {};
  }
  std::vector<std::string> chosen = choose_trial_nodes(
      wanted, survey::find_free_nodes(nodes.state(), context_.settings()), held, nodes.state());
  part.submitted = !chosen.empty();
  return chosen;
}

void Trial::start_survey(const scheduling::NodeMap& nodes) {
  const survey::Task task{nodes_for(survey_, 1, nodes)};
  if (task.nodes.empty()) return;
  const auto collect = [this, task](const SiteJobEnd& end) {
    survey_.submitted = false;
    const std::string where = place_of(end, task.nodes);
    if (!end.failure.empty()) survey_.outcome = outcome_of_failure(end, where);
    if (!end.result) return;
    try {
      std::ignore = survey::read_report(task, *end.result);
      survey_.outcome = {TrialState::passed, where + " measured its node"};
    } catch (const std::exception& error) {
      survey_.outcome = {TrialState::failed, where + ": " + error.what()};
    }
  };
  site_jobs_.start(survey::job_for(task, context_.settings()), "", nodes.state(), collect);
}

void Trial::start_probe(const scheduling::NodeMap& nodes) {
  // A rank a node, so that MPI has to cross the network.
  const std::vector<std::string> chosen = nodes_for(probe_, ranks_, nodes);
  if (chosen.empty()) return;
  const auto collect = [this, chosen](const SiteJobEnd& end) {
    if (end.result) return judge_probe(place_of(end, chosen), *end.result);
    probe_.submitted = false;
    if (!end.failure.empty()) conclude_probe(outcome_of_failure(end, place_of(end, chosen)));
  };
  const core::SkeletonSummary summary{.ranks = ranks_, .threads = 1};
  site_jobs_.start(replay_job(summary, nodes.set_of(chosen), nodes, context_.settings()), skeleton_,
                   nodes.state(), collect);
}

void Trial::judge_probe(const std::string& where, const std::string& result) {
  const std::optional<core::UserId> user = context_.configuration.probe_user;
  if (!user) return conclude_probe({TrialState::not_run, site_jobs_.hindrance()});
  context_.quick.run(
      *user,
      [&worker = context_.worker, user, skeleton = skeleton_, result] {
        return worker.judge(*user, skeleton, result);
      },
      [this, where](const Attempt<worker::Replayed>& replayed) {
        conclude_probe(replayed.value ? TrialOutcome{TrialState::passed, where + " replayed a skeleton"}
                                      : TrialOutcome{TrialState::failed, where + ": " + replayed.error});
      });
}

/// It is the latest word on whether probes work, and no job may want another for days.
void Trial::conclude_probe(TrialOutcome outcome) {
  const bool has_failed = outcome.state == TrialState::refused || outcome.state == TrialState::failed;
  context_.troubles["probes"] = has_failed ? "probes cannot run: " + outcome.detail : "";
  probe_ = {.outcome = std::move(outcome)};
}

}  // namespace skelcast::daemon
