// Where a skeleton was traced. Its traced time can be carried to other nodes only while those are as they
// were.
#pragma once

#include <optional>

#include "scheduling/node_map.hpp"
#include "skeleton_cache/entries.hpp"

namespace skelcast::daemon {

/// An entry that says only where it was traced. It says nothing when a node is an outlier, or in no class.
[[nodiscard]] skeleton_cache::SkeletonEntry traced_at(const scheduling::NodeSet& held,
                                                      const scheduling::NodeMap& nodes);

/// The class, or the classes taken as one. Nothing when they are unknown, or have changed since.
[[nodiscard]] std::optional<core::NodeClass> where_traced(const skeleton_cache::SkeletonEntry& skeleton,
                                                          const scheduling::NodeMap& nodes);

}  // namespace skelcast::daemon
