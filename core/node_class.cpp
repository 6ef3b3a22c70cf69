// Combines the rates of several classes.
#include "core/node_class.hpp"

#include <algorithm>

namespace skelcast::core {
namespace {

void keep_slower_link(LinkRates& slowest, const LinkRates& link) {
  if (link.bytes_per_second <= 0) return;
  slowest.latency = std::max(slowest.latency, link.latency);
  if (slowest.bytes_per_second <= 0 || link.bytes_per_second < slowest.bytes_per_second) {
    slowest.bytes_per_second = link.bytes_per_second;
    slowest.burst_bytes = link.burst_bytes;
  }
}

}  // namespace

NodeRates slowest_part(std::span<const NodeClass> classes) {
  if (classes.empty()) return {};
  NodeRates slowest = classes.front().rates;
  for (const NodeClass& part : classes) {
    for (const Kernel kernel : kKernels) {
      slowest.kernels[kernel] = std::min(slowest.kernels[kernel], part.rates.kernels[kernel]);
    }
    slowest.kernels.cpu_share = std::min(slowest.kernels.cpu_share, part.rates.kernels.cpu_share);
    keep_slower_link(slowest.within_node, part.rates.within_node);
    keep_slower_link(slowest.between_nodes, part.rates.between_nodes);
    if (classes.size() > 1) keep_slower_link(slowest.between_nodes, part.beyond_class);
  }
  return slowest;
}

}  // namespace skelcast::core
