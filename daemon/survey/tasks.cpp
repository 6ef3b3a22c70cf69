// Turns what clustering/ wants measured into jobs that Slurm can run.
#include "daemon/survey/tasks.hpp"

#include <algorithm>
#include <set>

#include "clustering/pair_plan.hpp"
#include "core/hostlist.hpp"
#include "core/job/own_names.hpp"

namespace skelcast::daemon::survey {
namespace {

constexpr std::chrono::minutes kFirstPause{1};
constexpr unsigned kMaxDoublings = 8;

/// A survey job's wait and its time limit together.
constexpr std::chrono::minutes kPlanningHorizon{3};

/// Enough to spread the cost of a launch, and few enough that a node that dies loses little.
constexpr std::size_t kPairsPerJob = 8;

template <class Predicate>
std::deque<Task> node_tasks(const FreeNodes& free, Predicate is_wanted) {
  std::set<std::string, clustering::NameOrder> wanted;
  for (const auto& [partition, nodes] : free)
    std::ranges::copy_if(nodes, std::inserter(wanted, wanted.end()), is_wanted);
  std::deque<Task> tasks;
  for (const std::string& node : wanted) tasks.push_back({{node}});
  return tasks;
}

/// A pair with a node that has failed before gets a job of its own, so that it takes no others with it.
void pack_pairs(const std::vector<clustering::NodePair>& pairs, const Setbacks& setbacks,
                std::deque<Task>& tasks) {
  Task* open = nullptr;
  for (const clustering::NodePair& pair : pairs) {
    const bool suspect = setbacks.has_failed(pair.first) || setbacks.has_failed(pair.second);
    if (!suspect && (open == nullptr || open->pairs.size() == kPairsPerJob)) {
      open = &tasks.emplace_back();
    }
    Task& task = suspect ? tasks.emplace_back() : *open;
    task.pairs.push_back(pair);
    for (const std::string& node : {pair.first, pair.second}) {
      if (std::ranges::count(task.nodes, node) == 0) task.nodes.push_back(node);
    }
  }
}

/// A job cannot span partitions, so each group of twins is measured in the first that has work for it.
std::deque<Task> link_tasks(const std::vector<clustering::Twins>& groups, const FreeNodes& free,
                            const Setbacks& setbacks, core::Instant now) {
  std::map<std::string, std::vector<clustering::NodePair>> by_partition;
  for (const clustering::Twins& twins : groups) {
    for (const auto& partition : free) {
      const auto pairs = clustering::plan_pairs(twins, [&](const std::string& node) {
        return partition.second.contains(node) && !setbacks.is_paused(node, now);
      });
      std::ranges::copy(pairs, std::back_inserter(by_partition[partition.first]));
      if (!pairs.empty()) break;
    }
  }
  std::deque<Task> tasks;
  for (const auto& [partition, pairs] : by_partition) pack_pairs(pairs, setbacks, tasks);
  return tasks;
}

}  // namespace

void Setbacks::add(const std::string& node, core::Instant now, std::string cause, bool refused) {
  Record& record = by_node_[node];
  record.cause = std::move(cause);
  record.retry = now;
  if (refused) record.failures = 1;
  if (record.failures > 0) record.retry += kFirstPause * (1 << std::min(record.failures - 1, kMaxDoublings));
  ++record.failures;
}

void Setbacks::end_pauses() {
  for (auto& [node, record] : by_node_) record.retry = {};
}

bool Setbacks::is_paused(const std::string& node, core::Instant now) const {
  const auto record = by_node_.find(node);
  return record != by_node_.end() && now < record->second.retry;
}

std::string Setbacks::cause(const core::ClusterState& cluster) const {
  for (const core::SlurmNode& node : cluster.nodes) {
    if (const auto record = by_node_.find(node.name); node.usable && record != by_node_.end())
      return record->second.cause;
  }
  return "";
}

FreeNodes find_free_nodes(const core::ClusterState& cluster, const core::Settings& settings) {
  std::unordered_set<std::string> idle;
  for (const core::SlurmNode& node : cluster.nodes) {
    if (node.idle) idle.insert(node.name);
  }
  for (const core::SlurmJob& job : cluster.jobs) {
    if (job.state != core::JobState::pending || job.waits_for != core::Wait::nodes ||
        job.name == core::kSurveyJobName || !job.start || *job.start > cluster.now + kPlanningHorizon)
      continue;
    for (const std::string& node : core::expand_hostlist(job.nodes)) idle.erase(node);
  }

  FreeNodes free;
  for (const core::SlurmPartition& partition : cluster.partitions) {
    const bool covered = settings.covers_partition(partition.name);
    if (!partition.up || !covered) continue;
    for (const std::string& node : partition.nodes) {
      if (idle.contains(node)) free[partition.name].insert(node);
    }
  }
  return free;
}

std::string missing_partition(const core::ClusterState& cluster, const core::Settings& settings) {
  for (const std::string& name : settings.partitions) {
    if (std::ranges::count(cluster.partitions, name, &core::SlurmPartition::name) == 0)
      return "skelcast_partitions names " + name + ", and Slurm has no such partition";
  }
  return "";
}

std::deque<Task> plan_tasks(const clustering::Measurements& measurements, const FreeNodes& free,
                            const Setbacks& node_setbacks, const Setbacks& link_setbacks, core::Instant now) {
  if (free.empty()) return {};
  std::deque<Task> tasks = node_tasks(free, [&](const std::string& name) {
    const auto node = measurements.nodes.find(name);
    return (node == measurements.nodes.end() || node->second.stale) && !node_setbacks.is_paused(name, now);
  });
  if (!tasks.empty()) return tasks;

  const std::vector<clustering::Twins> groups = clustering::find_twins(measurements);
  std::set<std::string> doubtful;
  for (const clustering::Twins& twins : groups) {
    for (const clustering::Twin& node : twins.nodes) {
      if (node.doubtful &&
          measurements.nodes.at(node.name).samples.size() < clustering::Measurements::kMaxSamples) {
        doubtful.insert(node.name);
      }
    }
  }
  tasks = node_tasks(free, [&](const std::string& name) {
    return doubtful.contains(name) && !node_setbacks.is_paused(name, now);
  });
  if (!tasks.empty()) return tasks;

  return link_tasks(groups, free, link_setbacks, now);
}

}  // namespace skelcast::daemon::survey
