// A small cluster as Slurm would report it, for plan() and its parts.
#pragma once

#include <vector>

#include "scheduling/node_map.hpp"

namespace skelcast::scheduling {

inline constexpr core::NodeClassId kSmall{1};
inline constexpr core::NodeClassId kLarge{2};

/// Three idle nodes of 4 CPUs, the first an outlier, and two of 16 with the feature "big".
struct TwoClasses {
  core::ClusterState state;
  std::vector<core::NodeClass> classes{{.id = kSmall, .nodes = {"s1", "s2", "s3"}, .outliers = {"s1"}},
                                       {.id = kLarge, .nodes = {"b1", "b2"}}};

  TwoClasses() {
    for (const char* name : {"s1", "s2", "s3"}) {
      state.nodes.push_back({.name = name, .cpus = 4, .memory_mib = 4000, .usable = true, .idle = true});
    }
    for (const char* name : {"b1", "b2"}) {
      state.nodes.push_back(
          {.name = name, .cpus = 16, .memory_mib = 64000, .features = {"big"}, .usable = true, .idle = true});
    }
    state.partitions = {{.name = "all", .nodes = {"s1", "s2", "s3", "b1", "b2"}, .up = true},
                        {.name = "small", .nodes = {"s1", "s2", "s3"}, .up = true}};
  }

  [[nodiscard]] std::vector<core::NodeClassId> classes_fitting(const core::JobRequest& job) const {
    const NodeMap nodes{state, classes};
    std::vector<core::NodeClassId> ids;
    for (const ClassFit& fit : nodes.fit(job).classes) ids.push_back(fit.id);
    return ids;
  }
};

inline core::JobRequest eight_tasks() { return {.partitions = "all", .processors = 8}; }

}  // namespace skelcast::scheduling
