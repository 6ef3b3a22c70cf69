#include "daemon/node_map.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "daemon/constraint.hpp"
#include "daemon/slurm/lists.hpp"
#include "daemon/steering/levers.hpp"

namespace skelcast::daemon {
namespace {

/// The node's CPUs that the job could use, in whole tasks. Zero when the node is too small for it.
std::uint32_t cpus_offered(const SlurmNode& node, const SlurmJob& job) {
  std::uint64_t cpus = node.cpus;
  if (job.memory_per_cpu_mib != 0) cpus = std::min(cpus, node.memory_mib / job.memory_per_cpu_mib);
  if (cpus < job.cpus_per_node || node.memory_mib < job.memory_per_node_mib) return 0;
  return static_cast<std::uint32_t>(cpus - cpus % job.cpus_per_task);
}

bool has_demands_beyond_the_map(const SlurmJob& job) {
  return job.has_gres || job.has_layout_demands || job.heterogeneous || !job.reservation.empty() ||
         !job.required_nodes.empty();
}

core::Digest digest_of_demands(const SlurmJob& job) {
  core::Digest digest = core::digest_of(job.partitions).with(job.constraint).with(users_exclusions(job));
  const auto numbers = std::to_array<std::uint64_t>(
      {job.processors, job.node_count, job.max_nodes, job.cpus_per_task, job.cpus_per_node,
       job.memory_per_cpu_mib, job.memory_per_node_mib, job.exclusive, has_demands_beyond_the_map(job)});
  return digest.with({reinterpret_cast<const char*>(numbers.data()), sizeof(numbers)});
}

}  // namespace

std::vector<std::uint32_t> indices_of(const NodeSet& nodes) {
  std::vector<std::uint32_t> indices;
  for (auto index = nodes.find_first(); index != NodeSet::npos; index = nodes.find_next(index)) {
    indices.push_back(static_cast<std::uint32_t>(index));
  }
  return indices;
}

const ClassFit* Fit::on(core::NodeClassId id) const {
  const auto found = std::ranges::find(classes, id, &ClassFit::id);
  return found == classes.end() ? nullptr : &*found;
}

NodeMap::NodeMap(const ClusterState& state, const std::vector<core::NodeClass>& classes)
    : state_(&state), usable_(none()), idle_(none()) {
  for (std::size_t index = 0; index < state.nodes.size(); ++index) {
    const SlurmNode& node = state.nodes[index];
    index_by_name_[node.name] = index;
    usable_[index] = node.usable;
    idle_[index] = node.idle;
    if (node.usable) usable_processors_ += node.cpus;
  }
  for (const SlurmPartition& partition : state.partitions) {
    if (partition.up) partitions_[partition.name] = set_of(partition.nodes);
  }
  for (const core::NodeClass& node_class : classes) {
    classes_.push_back({node_class, set_of(node_class.nodes), set_of(node_class.outliers)});
  }
}

const MappedClass* NodeMap::find(std::optional<core::NodeClassId> id) const {
  const auto found =
      std::ranges::find_if(classes_, [&](const MappedClass& mapped) { return mapped.description.id == id; });
  return found == classes_.end() ? nullptr : &*found;
}

std::string NodeMap::name_of(core::NodeClassId id) const {
  const MappedClass* mapped = find(id);
  return mapped != nullptr ? mapped->description.name : fmt::format("class {}", core::raw(id));
}

const MappedClass* NodeMap::class_of(const NodeSet& nodes) const {
  const auto found = std::ranges::find_if(
      classes_, [&](const MappedClass& mapped) { return nodes.is_subset_of(mapped.members); });
  return nodes.none() || found == classes_.end() ? nullptr : &*found;
}

NodeSet NodeMap::set_of(std::span<const std::string> names) const {
  NodeSet nodes = none();
  for (const std::string& name : names) {
    if (const auto found = index_by_name_.find(name); found != index_by_name_.end()) nodes.set(found->second);
  }
  return nodes;
}

const NodeSet& NodeMap::set_of(const std::string& hostlist) const {
  const auto [entry, is_new] = sets_.try_emplace(hostlist);
  if (is_new) entry->second = set_of(names_in(hostlist));
  return entry->second;
}

std::vector<std::string> NodeMap::names_of(const NodeSet& nodes) const {
  std::vector<std::string> names;
  for (const std::uint32_t index : indices_of(nodes)) names.push_back(state_->nodes[index].name);
  return names;
}

const Fit& NodeMap::fit(const SlurmJob& job) const {
  const auto [entry, is_new] = fits_.try_emplace(digest_of_demands(job));
  if (is_new) entry->second = work_out_fit(job);
  return entry->second;
}

std::optional<std::uint32_t> NodeMap::nodes_needed(const SlurmJob& job, const NodeSet& among) const {
  std::uint32_t nodes = 0;
  std::uint64_t processors = 0;
  for (auto index = among.find_first(); index != NodeSet::npos; index = among.find_next(index)) {
    processors += cpus_offered(state_->nodes[index], job);
    if (++nodes >= job.node_count && processors >= job.processors) return nodes;
    if (nodes == job.max_nodes) break;
  }
  return std::nullopt;
}

Fit NodeMap::work_out_fit(const SlurmJob& job) const {
  Fit fit{.nodes = none(), .certain = !has_demands_beyond_the_map(job)};
  NodeSet suitable = usable_ - set_of(users_exclusions(job));
  for (const std::uint32_t index : indices_of(suitable)) {
    const SlurmNode& node = state_->nodes[index];
    const std::optional<bool> satisfied = satisfies(node.features, job.constraint);
    fit.certain = fit.certain && satisfied.has_value();
    suitable[index] = satisfied.value_or(true) && cpus_offered(node, job) > 0;
  }
  // A job may list several partitions, but all its nodes come from one.
  for (const std::string& name : comma_separated(job.partitions)) {
    const auto partition = partitions_.find(name);
    if (partition == partitions_.end()) continue;
    const NodeSet offered = suitable & partition->second;
    fit.nodes |= offered;
    for (const MappedClass& mapped : classes_) {
      const NodeSet members = offered & mapped.members;
      const auto nodes = nodes_needed(job, members);
      if (!nodes || fit.on(mapped.description.id) != nullptr) continue;
      const std::uint32_t whole = *nodes * state_->nodes[members.find_first()].cpus;
      fit.classes.push_back({mapped.description.id, *nodes, job.exclusive ? whole : job.processors});
    }
  }
  return fit;
}

}  // namespace skelcast::daemon
