// The cluster's nodes during one pass, as sets: which are idle, in which class, and which suit a job.
#pragma once

#include <boost/dynamic_bitset.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/cluster_state.hpp"
#include "core/node_class.hpp"

namespace skelcast::scheduling {

/// Bit i stands for ClusterState::nodes[i].
using NodeSet = boost::dynamic_bitset<>;

[[nodiscard]] std::vector<std::uint32_t> indices_of(const NodeSet& nodes);

/// Stands for several classes taken as one. No real class has this id.
inline constexpr core::NodeClassId kAcrossClasses{0};

struct MappedClass {
  core::NodeClass description;
  NodeSet members;
  NodeSet outliers;
};

/// What a job would take of a class that can hold it.
struct ClassFit {
  core::NodeClassId id{};
  std::uint32_t nodes = 0;
  std::uint32_t processors = 0;
};

struct Fit {
  /// Usable nodes that meet the job's own demands, whatever Skelcast has excluded.
  NodeSet nodes;
  /// Every node of its partitions. Only these are ever excluded.
  NodeSet partition_nodes;
  std::vector<ClassFit> classes;
  /// Of its partitions' processors, or of one of the cluster's GRES if that is more.
  double machine_share = 0;
  /// The highest of its partitions. It comes before any priority.
  std::uint32_t priority_tier = 0;
  /// False when the job has demands that only Slurm can judge. Narrowing might then strand it.
  bool certain = true;

  [[nodiscard]] const ClassFit* on(core::NodeClassId id) const;
};

class NodeMap {
 public:
  /// The state must outlive the map.
  NodeMap(const core::ClusterState& state, const std::vector<core::NodeClass>& classes);

  [[nodiscard]] const core::ClusterState& state() const { return *state_; }
  [[nodiscard]] const std::vector<MappedClass>& classes() const { return classes_; }
  [[nodiscard]] const MappedClass* find(std::optional<core::NodeClassId> id) const;
  [[nodiscard]] std::string name_of(core::NodeClassId id) const;
  /// Null when the nodes span classes, or are in none.
  [[nodiscard]] const MappedClass* class_of(const NodeSet& nodes) const;

  /// The classes that have any of these nodes.
  [[nodiscard]] std::vector<core::NodeClassId> classes_among(const NodeSet& nodes) const;
  /// These classes as a job that spans them meets them: with the rates of the slowest part, and a generation
  /// that changes with that of any part. Nothing when there are none, or one no longer exists.
  [[nodiscard]] std::optional<core::NodeClass> across(std::span<const core::NodeClassId> parts) const;

  [[nodiscard]] NodeSet none() const { return NodeSet(state_->nodes.size()); }
  [[nodiscard]] const NodeSet& usable() const { return usable_; }
  [[nodiscard]] const NodeSet& idle() const { return idle_; }
  [[nodiscard]] std::uint32_t processors_of(const NodeSet& nodes) const;

  /// Names that Slurm does not know are passed over.
  [[nodiscard]] NodeSet set_of(std::span<const std::string> names) const;
  [[nodiscard]] const NodeSet& set_of(const std::string& hostlist) const;
  [[nodiscard]] std::vector<std::string> names_of(const NodeSet& nodes) const;

  /// Jobs with equal demands share one answer, which lasts as long as the map.
  [[nodiscard]] const Fit& fit(const core::JobRequest& job) const;

  /// How many of these nodes, taken whole, the job needs. Nothing when they are too few.
  [[nodiscard]] std::optional<std::uint32_t> nodes_needed(const core::JobRequest& job,
                                                          const NodeSet& among) const;

 private:
  struct MappedPartition {
    const core::SlurmPartition* description = nullptr;
    NodeSet members;
  };

  [[nodiscard]] Fit work_out_fit(const core::JobRequest& job) const;

  const core::ClusterState* state_;
  std::unordered_map<std::string_view, std::size_t> index_by_name_;
  std::map<std::string, MappedPartition, std::less<>> partitions_;
  std::vector<MappedClass> classes_;
  NodeSet usable_;
  NodeSet idle_;
  core::Gres usable_gres_;
  mutable std::unordered_map<std::string, NodeSet> sets_;
  mutable std::unordered_map<core::Digest, Fit> fits_;
};

}  // namespace skelcast::scheduling
