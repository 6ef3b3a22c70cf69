#include "scheduling/node_map.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/hostlist.hpp"
#include "scheduling/constraint.hpp"

namespace skelcast::scheduling {
namespace {

/// The node's CPUs that the job could use, in whole tasks. Zero when the node is too small for it.
std::uint32_t cpus_offered(const core::SlurmNode& node, const core::JobRequest& job) {
  std::uint64_t cpus = node.cpus;
  if (job.memory_per_cpu_mib != 0) cpus = std::min(cpus, node.memory_mib / job.memory_per_cpu_mib);
  if (cpus < job.cpus_per_node || node.memory_mib < job.memory_per_node_mib) return 0;
  return static_cast<std::uint32_t>(cpus - cpus % job.cpus_per_task);
}

bool has_demands_beyond_the_map(const core::JobRequest& job) {
  return !job.gres.empty() || job.has_layout_demands || job.heterogeneous || !job.reservation.empty() ||
         !job.required_nodes.empty();
}

bool lists_several_partitions(const core::JobRequest& job) {
  return job.partitions.find(',') != std::string::npos;
}

bool admits(const core::SlurmPartition& partition, const core::JobRequest& job) {
  const bool in_time = partition.max_time == core::Seconds{0} || job.time_limit <= partition.max_time;
  const bool too_few = job.max_nodes != 0 && job.max_nodes < partition.min_nodes;
  return in_time && !too_few && (partition.max_nodes == 0 || job.nodes <= partition.max_nodes);
}

core::Digest digest_of_demands(const core::JobRequest& job) {
  core::Digest digest = core::digest_of(job.partitions).with(job.constraint).with(job.excluded_nodes);
  const auto numbers = std::to_array<std::uint64_t>(
      {job.processors, job.nodes, job.max_nodes, job.cpus_per_task, job.cpus_per_node, job.memory_per_cpu_mib,
       job.memory_per_node_mib, job.exclusive, has_demands_beyond_the_map(job)});
  for (const auto& [name, count] : job.gres) digest = digest.with(name).with(count);
  if (lists_several_partitions(job)) digest = digest.with(static_cast<std::uint64_t>(job.time_limit.count()));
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

NodeMap::NodeMap(const core::ClusterState& state, const std::vector<core::NodeClass>& classes)
    : state_(&state), usable_(none()), idle_(none()) {
  for (std::size_t index = 0; index < state.nodes.size(); ++index) {
    const core::SlurmNode& node = state.nodes[index];
    index_by_name_[node.name] = index;
    usable_[index] = node.usable;
    idle_[index] = node.idle;
    for (const auto& [name, count] : node.gres) usable_gres_[name] += node.usable ? count : 0;
  }
  for (const core::SlurmPartition& partition : state.partitions) {
    if (partition.up) partitions_[partition.name] = {&partition, set_of(partition.nodes)};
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

std::vector<core::NodeClassId> NodeMap::classes_among(const NodeSet& nodes) const {
  std::vector<core::NodeClassId> ids;
  for (const MappedClass& mapped : classes_) {
    if (nodes.intersects(mapped.members)) ids.push_back(mapped.description.id);
  }
  return ids;
}

std::optional<core::NodeClass> NodeMap::across(std::span<const core::NodeClassId> parts) const {
  std::vector<core::NodeClass> found;
  core::Digest generations;
  for (const core::NodeClassId id : parts) {
    const MappedClass* part = find(id);
    if (part == nullptr) return std::nullopt;
    found.push_back({.rates = part->description.rates, .beyond_class = part->description.beyond_class});
    generations = generations.with(core::Digest{core::raw(id), part->description.generation});
  }
  if (found.empty()) return std::nullopt;
  return core::NodeClass{.id = kAcrossClasses,
                         .generation = static_cast<std::uint32_t>(generations.low),
                         .rates = core::slowest_part(found)};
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
  if (is_new) entry->second = set_of(core::names_in(hostlist));
  return entry->second;
}

std::vector<std::string> NodeMap::names_of(const NodeSet& nodes) const {
  std::vector<std::string> names;
  for (const std::uint32_t index : indices_of(nodes)) names.push_back(state_->nodes[index].name);
  return names;
}

const Fit& NodeMap::fit(const core::JobRequest& job) const {
  const auto [entry, is_new] = fits_.try_emplace(digest_of_demands(job));
  if (is_new) entry->second = work_out_fit(job);
  return entry->second;
}

std::uint32_t NodeMap::processors_of(const NodeSet& nodes) const {
  std::uint32_t processors = 0;
  for (const std::uint32_t index : indices_of(nodes)) processors += state_->nodes[index].cpus;
  return processors;
}

std::optional<std::uint32_t> NodeMap::nodes_needed(const core::JobRequest& job, const NodeSet& among) const {
  std::uint32_t nodes = 0;
  std::uint64_t processors = 0;
  for (auto index = among.find_first(); index != NodeSet::npos; index = among.find_next(index)) {
    processors += cpus_offered(state_->nodes[index], job);
    if (++nodes >= job.nodes && processors >= job.processors) return nodes;
    if (nodes == job.max_nodes) break;
  }
  return std::nullopt;
}

Fit NodeMap::work_out_fit(const core::JobRequest& job) const {
  Fit fit{.nodes = none(), .partition_nodes = none(), .certain = !has_demands_beyond_the_map(job)};
  for (const auto& [name, count] : job.gres) {
    const auto all = static_cast<double>(std::max(core::count_of(usable_gres_, name), count));
    fit.machine_share = std::max(fit.machine_share, static_cast<double>(count) / all);
  }
  NodeSet suitable = usable_ - set_of(job.excluded_nodes);
  for (const std::uint32_t index : indices_of(suitable)) {
    const core::SlurmNode& node = state_->nodes[index];
    const std::optional<bool> satisfied = satisfies(node.features, job.constraint);
    fit.certain = fit.certain && satisfied.has_value();
    const auto has = [&](const auto& gres) { return core::count_of(node.gres, gres.first) > 0; };
    suitable[index] =
        satisfied.value_or(true) && cpus_offered(node, job) > 0 && std::ranges::all_of(job.gres, has);
  }
  // A job may list several partitions, but all its nodes come from one. Slurm takes the job if any one admits
  // it, so a class in one of the others would strand it.
  const bool has_choice = lists_several_partitions(job);
  for (const std::string& name : core::comma_separated(job.partitions)) {
    const auto listed = partitions_.find(name);
    if (listed == partitions_.end()) continue;
    const MappedPartition* partition = &listed->second;
    fit.partition_nodes |= partition->members;
    fit.priority_tier = std::max(fit.priority_tier, partition->description->priority_tier);
    if (has_choice && !admits(*partition->description, job)) continue;
    fit.certain = fit.certain && !(has_choice && partition->description->restricted) &&
                  !partition->description->limits_cpus_per_node;
    const NodeSet offered = suitable & partition->members;
    fit.nodes |= offered;
    for (const MappedClass& mapped : classes_) {
      const NodeSet members = offered & mapped.members;
      const auto nodes = nodes_needed(job, members);
      if (!nodes || fit.on(mapped.description.id) != nullptr) continue;
      if (partition->description->max_nodes != 0 && *nodes > partition->description->max_nodes) continue;
      const std::uint32_t whole = *nodes * state_->nodes[members.find_first()].cpus;
      fit.classes.push_back({mapped.description.id, *nodes, job.exclusive ? whole : job.processors});
    }
  }
  for (const std::uint32_t index : indices_of(fit.partition_nodes))
    fit.certain &= !state_->nodes[index].dynamic;
  // A job that its partitions cannot hold now must not pass for the widest of all.
  const std::uint32_t offered = processors_of(fit.partition_nodes & usable_);
  const std::uint32_t processors = std::max(job.processors <= offered ? offered : processors_of(usable_), 1U);
  fit.machine_share = std::max(fit.machine_share, static_cast<double>(job.processors) / processors);
  return fit;
}

}  // namespace skelcast::scheduling
