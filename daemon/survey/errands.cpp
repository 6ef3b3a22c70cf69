// Turns the wishes of clustering/ into jobs that Slurm can run.
#include "daemon/survey/errands.hpp"

#include <algorithm>
#include <set>

#include "clustering/pair_plan.hpp"
#include "core/hostlist.hpp"

namespace skelcast::daemon::survey {
namespace {

constexpr std::chrono::minutes kFirstPause{1};
constexpr unsigned kMaxDoublings = 8;

/// A survey job's wait and its time limit together.
constexpr std::chrono::minutes kPlanningHorizon{3};

/// Enough to spread the cost of a launch, and few enough that a node that dies loses little.
constexpr std::size_t kPairsPerJob = 8;

bool is_waiting_user_job(const core::SlurmJob& job) {
  return job.state == core::JobState::pending && job.eligible && !job.is_skelcasts_own();
}

bool may_run_in(const core::SlurmJob& job, const std::string& partition) {
  return (',' + job.partitions + ',').find(',' + partition + ',') != std::string::npos;
}

template <class Predicate>
std::deque<Errand> node_errands(const FreeNodes& free, Predicate is_wanted) {
  std::map<std::string, std::string, clustering::NameOrder> partition_of;
  for (const auto& [partition, nodes] : free) {
    for (const std::string& node : nodes) {
      if (is_wanted(node)) partition_of.emplace(node, partition);
    }
  }
  std::deque<Errand> errands;
  for (const auto& [node, partition] : partition_of) errands.push_back({partition, {node}});
  return errands;
}

/// A pair with a node that has failed before gets a job of its own, so that it takes no others with it.
void pack_pairs(const std::string& partition, const std::vector<clustering::NodePair>& pairs,
                const Setbacks& setbacks, std::deque<Errand>& errands) {
  Errand* open = nullptr;
  for (const clustering::NodePair& pair : pairs) {
    const bool suspect = setbacks.has_failed(pair.first) || setbacks.has_failed(pair.second);
    if (!suspect && (open == nullptr || open->pairs.size() == kPairsPerJob)) {
      open = &errands.emplace_back(Errand{partition, {}});
    }
    Errand& errand = suspect ? errands.emplace_back(Errand{partition, {}}) : *open;
    errand.pairs.push_back(pair);
    for (const std::string& node : {pair.first, pair.second}) {
      if (std::ranges::count(errand.nodes, node) == 0) errand.nodes.push_back(node);
    }
  }
}

/// A job cannot span partitions, so each group of twins is measured in the first that has work for it.
std::deque<Errand> link_errands(const std::vector<clustering::Twins>& groups, const FreeNodes& free,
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
  std::deque<Errand> errands;
  for (const auto& [partition, pairs] : by_partition) pack_pairs(partition, pairs, setbacks, errands);
  return errands;
}

}  // namespace

void Setbacks::add(const std::string& node, core::Instant now) {
  Record& record = by_node_[node];
  record.retry = now;
  if (record.failures > 0) record.retry += kFirstPause * (1 << std::min(record.failures - 1, kMaxDoublings));
  ++record.failures;
}

bool Setbacks::is_paused(const std::string& node, core::Instant now) const {
  const auto record = by_node_.find(node);
  return record != by_node_.end() && now < record->second.retry;
}

FreeNodes find_free_nodes(const core::ClusterState& cluster, const core::Settings& settings) {
  std::unordered_set<std::string> idle;
  for (const core::SlurmNode& node : cluster.nodes) {
    if (node.idle) idle.insert(node.name);
  }
  for (const core::SlurmJob& job : cluster.jobs) {
    if (!is_waiting_user_job(job) || !job.start || *job.start > cluster.now + kPlanningHorizon) continue;
    for (const std::string& node : core::expand_hostlist(job.nodes)) idle.erase(node);
  }

  FreeNodes free;
  for (const core::SlurmPartition& partition : cluster.partitions) {
    const bool covered =
        settings.partitions.empty() || std::ranges::count(settings.partitions, partition.name) > 0;
    if (!partition.up || !covered) continue;
    for (const std::string& node : partition.nodes) {
      if (idle.contains(node)) free[partition.name].insert(node);
    }
  }
  return free;
}

bool is_in_the_way(const Errand& errand, core::Instant submitted, const core::ClusterState& cluster) {
  for (const core::SlurmJob& job : cluster.jobs) {
    if (!is_waiting_user_job(job) || job.submitted < submitted) continue;
    for (const core::SlurmPartition& partition : cluster.partitions) {
      if (may_run_in(job, partition.name) &&
          std::ranges::find_first_of(partition.nodes, errand.nodes) != partition.nodes.end()) {
        return true;
      }
    }
  }
  return false;
}

std::deque<Errand> plan_errands(const clustering::Measurements& measurements, const FreeNodes& free,
                                const Setbacks& node_setbacks, const Setbacks& link_setbacks,
                                core::Instant now) {
  if (free.empty()) return {};
  std::deque<Errand> errands = node_errands(free, [&](const std::string& name) {
    const auto node = measurements.nodes.find(name);
    return (node == measurements.nodes.end() || node->second.stale) && !node_setbacks.is_paused(name, now);
  });
  if (!errands.empty()) return errands;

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
  errands = node_errands(free, [&](const std::string& name) {
    return doubtful.contains(name) && !node_setbacks.is_paused(name, now);
  });
  if (!errands.empty()) return errands;

  return link_errands(groups, free, link_setbacks, now);
}

}  // namespace skelcast::daemon::survey
