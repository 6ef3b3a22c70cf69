// Collectives are costed as well-tuned libraries run them: a logarithmic number of rounds, and no more bytes
// than the operation must move.
#include "estimator/task_graph/fabric.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace skelcast::estimator::task_graph {
namespace {

/// The bytes that must pass between a group of `inside` members and the rest of the `all`, one way.
double crossing_bytes(skeleton::CollectiveKind kind, double bytes, double inside, double all) {
  using enum skeleton::CollectiveKind;
  const double outside = all - inside;
  if (outside == 0) return 0;
  switch (kind) {
    case barrier:
      return 0;
    case broadcast:
    case reduce:
    case scan:
      return bytes;
    case allreduce:
      return 2 * bytes * outside / all;
    case reduce_scatter_block:
    case reduce_scatter:
    case gather:
    case gatherv:
    case scatter:
    case scatterv:
    case allgather:
    case allgatherv:
      return bytes * outside;
    case alltoall:
      return bytes * inside * outside;
    case alltoallv:
      return bytes / all * inside * outside;
  }
  return 0;
}

double tree_rounds(std::size_t members) { return static_cast<double>(std::bit_width(members - 1)); }

}  // namespace

Fabric::Fabric(const Machine& machine)
    : machine_(machine), link_clear_(std::ranges::max(machine.node_of_rank) + 1) {}

Seconds Fabric::copy_time(double bytes) const {
  const double rate = machine_.within_node.bytes_per_second;
  return Seconds{rate > 0 ? bytes / rate : 0};
}

Seconds Fabric::leave_node(std::uint32_t node, double bytes, Seconds ready) {
  const core::LinkRates& link = machine_.between_nodes;
  Seconds& clear = link_clear_[node];
  clear = std::max(clear, ready - Seconds{link.burst_bytes / link.bytes_per_second});
  clear += Seconds{bytes / link.bytes_per_second};
  return std::max(clear, ready + copy_time(bytes));
}

Seconds Fabric::deliver(Rank from, Rank to, double bytes, Seconds ready) {
  const std::uint32_t node = machine_.node_of_rank[from];
  if (node == machine_.node_of_rank[to]) return ready + copy_time(bytes) + machine_.within_node.latency;
  return leave_node(node, bytes, ready) + machine_.between_nodes.latency;
}

Seconds Fabric::collective(skeleton::CollectiveKind kind, std::span<const Rank> members, double bytes,
                           Seconds ready) {
  std::map<std::uint32_t, std::size_t> members_on;
  std::size_t most_on_a_node = 0;
  for (const Rank member : members) {
    most_on_a_node = std::max(most_on_a_node, ++members_on[machine_.node_of_rank[member]]);
  }
  const auto all = static_cast<double>(members.size());

  Seconds end = ready + copy_time(crossing_bytes(kind, bytes, 1, all));
  if (members_on.size() > 1) {
    for (const auto& [node, inside] : members_on) {
      end = std::max(end,
                     leave_node(node, crossing_bytes(kind, bytes, static_cast<double>(inside), all), ready));
    }
  }
  return end + tree_rounds(members_on.size()) * machine_.between_nodes.latency +
         tree_rounds(most_on_a_node) * machine_.within_node.latency;
}

Seconds duration_of(const skeleton::Compute& phase) {
  return Seconds{phase.cpu_time} / std::max(phase.threads, 1U) + phase.off_cpu_time;
}

}  // namespace skelcast::estimator::task_graph
