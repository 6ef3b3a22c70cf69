// What the survey has measured of a cluster's nodes and of the links between them.
//
// A measurement that has been called into question is stale: it still counts when nodes are classified, so
// that a busy cluster keeps its classes, but the survey replaces it when it can.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "clustering/hardware.hpp"
#include "core/rates.hpp"

namespace skelcast::clustering {

/// Puts n9 before n10. Neighbours in this order tend to share a switch, which guides what is measured first.
struct NameOrder {
  bool operator()(const std::string& one, const std::string& other) const {
    return one.size() != other.size() ? one.size() < other.size() : one < other;
  }
};

struct MeasuredNode {
  Hardware hardware;
  std::vector<core::KernelRates> samples;  ///< Never empty.
  bool stale = false;

  bool operator==(const MeasuredNode&) const = default;

  /// Each kernel's median over the samples.
  [[nodiscard]] core::KernelRates rates() const;
};

struct MeasuredLink {
  core::LinkRates rates;  ///< The best seen, since other traffic only ever slows a link.
  std::uint32_t samples = 1;
  bool stale = false;

  bool operator==(const MeasuredLink&) const = default;
};

/// Two node names. The same name twice means two ranks on that node.
using NodePair = std::pair<std::string, std::string>;

struct Measurements {
  static constexpr std::size_t kMaxSamples = 3;

  std::map<std::string, MeasuredNode, NameOrder> nodes;
  std::map<NodePair, MeasuredLink> links;

  bool operator==(const Measurements&) const = default;

  /// Both throw std::invalid_argument for a rate that is not a positive number, or a link to an unknown node.
  void add_node(const std::string& name, const Hardware& hardware, const core::KernelRates& rates);
  void add_link(NodePair ends, const core::LinkRates& rates);

  /// Marks the links of every stale node stale.
  void doubt_links_of_stale_nodes();

  /// Drops the links of nodes that are gone, and stale links whose ends both have fresh ones.
  void drop_obsolete_links();
};

/// One figure for a node's speed: the geometric mean of its kernels' rates.
[[nodiscard]] double overall_speed(const core::KernelRates& rates);

/// Field by field. All zeros for an empty list.
[[nodiscard]] core::KernelRates median_rates(const std::vector<core::KernelRates>& rates);
[[nodiscard]] core::LinkRates median_rates(const std::vector<core::LinkRates>& rates);

}  // namespace skelcast::clustering
