// Nodes that are alike enough for one probe to speak for them all.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "core/rates.hpp"

namespace skelcast::core {

struct NodeClass {
  /// Stable across surveys and restarts. Ids start at 1 and are never reused.
  NodeClassId id{};
  /// Grows when the class really changes, which expires the probe results taken on it.
  std::uint32_t generation = 0;
  /// What users see, in `nodes list` and `explain` alike.
  std::string name;
  std::vector<std::string> nodes;
  /// Members much slower than their twins. They are in `nodes` too, and never run a probe.
  std::vector<std::string> outliers;
  std::string hardware;
  NodeRates rates;
  /// Relative spread of the members' speed.
  double spread = 0;
  /// What sets the class apart from its nearest neighbour.
  std::string distinction;
  bool pinned = false;
  /// The link to other classes of the same nodes, where only the network divides them.
  LinkRates beyond_class;

  bool operator==(const NodeClass&) const = default;
};

/// The rates of a job that spans these classes: in each respect those of its slowest part, the links between
/// the classes included. Zeros for no classes.
[[nodiscard]] NodeRates slowest_part(std::span<const NodeClass> classes);

}  // namespace skelcast::core
