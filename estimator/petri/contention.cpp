#include "estimator/petri/contention.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace skelcast::estimator::petri {
namespace {

using core::Seconds;
using skeleton::Farm;

struct Shared {
  const char* name;
  std::uint32_t servers;
  Seconds time;
  double variation;
};

Seconds time_at(const Farm::Work& work, double slowdown) {
  return work.mean * std::lerp(1.0, slowdown, work.cpu_share);
}

Seconds time_on(const core::LinkRates& link, double bytes) {
  return Seconds{link.bytes_per_second > 0 ? bytes / link.bytes_per_second : 0};
}

/// By slowdown.
std::map<double, std::uint32_t> workers_of(const skeleton::Skeleton& skeleton, const Layout& layout) {
  std::map<double, std::uint32_t> workers;
  for (const Layout::Node& node : layout.nodes) workers[node.slowdown] += node.ranks;
  if (skeleton.farm) --workers[layout.nodes.front().slowdown];
  std::erase_if(workers, [](const auto& entry) { return entry.second == 0; });
  return workers;
}

double count_of(const std::map<double, std::uint32_t>& workers) {
  double count = 0;
  for (const auto& [slowdown, alike] : workers) count += alike;
  return count;
}

}  // namespace

Layout layout_of(const skeleton::Skeleton& skeleton, const core::NodeRates& rates) {
  Layout layout{std::vector<Layout::Node>(skeleton.layout.hosts.size()), rates.within_node,
                rates.between_nodes};
  for (const std::uint32_t host : skeleton.layout.host_of_rank) ++layout.nodes[host].ranks;
  std::swap(layout.nodes.front(), layout.nodes[skeleton.layout.host_of_rank[skeleton.pattern.master]]);
  return layout;
}

Farm rounds_of(const skeleton::Skeleton& skeleton) {
  if (skeleton.farm) return *skeleton.farm;
  const skeleton::Totals& totals = skeleton.totals;
  auto rounds = static_cast<double>(totals.messages + totals.collectives);
  for (const skeleton::Window& window : skeleton.windows) {
    for (const auto& of_rank : window.operations) {
      rounds += window.weight * static_cast<double>(std::ranges::count_if(of_rank, [](const auto& each) {
                  return std::holds_alternative<skeleton::FileAccess>(each);
                }));
    }
  }
  rounds = std::max<double>(rounds, skeleton.ranks);
  const Seconds computing = std::max<Seconds>(totals.compute_time, Seconds{1e-6});
  return {.tasks = rounds,
          .task = {computing / rounds, 1, std::min(totals.cpu_time / computing, 1.0)},
          .file_time = totals.io_time / rounds,
          .bytes = static_cast<double>(totals.message_bytes + totals.collective_bytes) / rounds};
}

Net net_of(const skeleton::Skeleton& skeleton, const Layout& layout) {
  const Farm rounds = rounds_of(skeleton);
  const std::map<double, std::uint32_t> workers = workers_of(skeleton, layout);
  const double remote = 1 - (layout.nodes.front().ranks - (skeleton.farm ? 1.0 : 0.0)) / count_of(workers);
  const double busy_files =
      rounds.tasks * rounds.file_time / std::max<Seconds>(skeleton.traced_time, Seconds{1e-6});
  const double file_servers = layout.file_system_keeps_up
                                  ? count_of(workers)
                                  : std::clamp(std::ceil(busy_files), 1.0, count_of(workers));
  const Seconds answering = time_at(rounds.service, layout.nodes.front().slowdown) +
                            (1 - remote) * time_on(layout.within_node, rounds.bytes);
  std::vector<Shared> shared{{"file system", static_cast<std::uint32_t>(file_servers), rounds.file_time, 1},
                             {"link", skeleton.farm ? 1 : static_cast<std::uint32_t>(layout.nodes.size()),
                              remote * time_on(layout.between_nodes, rounds.bytes), 1},
                             {"master", 1, skeleton.farm ? answering : Seconds{0}, rounds.service.variation}};
  std::erase_if(shared, [](const Shared& each) { return each.time.count() <= 0; });

  Net net;
  for (const Shared& each : shared) net.add_place(fmt::format("{} free", each.name), each.servers);
  const Seconds latency =
      2 * std::lerp(layout.within_node.latency.count(), layout.between_nodes.latency.count(), remote) *
      Seconds{1};
  for (const auto& [slowdown, count] : workers) {
    const std::string group = workers.size() > 1 ? fmt::format(" at {:.2f} x", slowdown) : "";
    const PlaceIndex working = net.add_place("working" + group, count);
    net.transitions.push_back({"task" + group,
                               {working},
                               {},
                               time_at(rounds.task, slowdown) + latency,
                               rounds.task.variation,
                               true});
    for (PlaceIndex free = 0; free < shared.size(); ++free) {
      const std::string name = shared[free].name + group;
      const PlaceIndex waiting = net.add_place("waiting for " + name);
      const PlaceIndex holding = net.add_place("at " + name);
      net.transitions.back().outputs.push_back(waiting);
      net.transitions.push_back({"take " + name, {waiting, free}, {holding}});
      net.transitions.push_back(
          {"use " + name, {holding}, {free}, shared[free].time, shared[free].variation});
    }
    net.transitions.back().outputs.push_back(working);
  }
  return net;
}

Seconds time_of_all_tasks(const skeleton::Skeleton& skeleton, const Layout& layout) {
  const Farm rounds = rounds_of(skeleton);
  const Net net = net_of(skeleton, layout);
  const std::optional<double> exact = solve(net);
  // At the end the workers stop one by one, and the run waits for the last.
  const std::map<double, std::uint32_t> workers = workers_of(skeleton, layout);
  const Seconds longest = time_at(rounds.task, workers.rbegin()->first);
  const Seconds tail = (1 - 1 / count_of(workers)) * longest * (1 + std::pow(rounds.task.variation, 2)) / 2;
  return std::max(Seconds{rounds.tasks / (exact ? *exact : simulate(net))} + tail, longest);
}

}  // namespace skelcast::estimator::petri
