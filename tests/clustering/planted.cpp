// Answers the survey's questions from a planted cluster.
#include "tests/clustering/planted.hpp"

#include <algorithm>
#include <cmath>

#include "clustering/pair_plan.hpp"
#include "core/hostlist.hpp"

namespace skelcast::test {

clustering::Hardware machine(const std::string& model, std::uint32_t cores, std::uint64_t memory_gib) {
  return {.cpu_model = model,
          .packages = 2,
          .numa_nodes = 2,
          .cores = cores,
          .threads = cores,
          .caches = {{{cores, 32U << 10U}, {cores, 1U << 20U}, {2, 32U << 20U}}},
          .memory_bytes = memory_gib << 30U};
}

void PlantedCluster::add(std::size_t count, const PlantedNode& node) {
  for (std::size_t added = 0; added < count; ++added)
    nodes.emplace("n" + std::to_string(nodes.size() + 1), node);
}

double PlantedCluster::jitter(double sigma) { return std::exp(sigma * normal_(random_)); }

core::KernelRates PlantedCluster::measure(const std::string& node) {
  core::KernelRates rates{{4e8, 1e8, 1.5e8, 1e7}};
  const double speed = nodes.at(node).speed * jitter(noise_.whole_node);
  for (double& rate : rates.per_second) rate *= speed * jitter(noise_.each_figure);
  return rates;
}

core::LinkRates PlantedCluster::measure(const clustering::NodePair& pair) {
  if (pair.first == pair.second) return {core::Seconds{3e-7}, 2e10};
  ++pairs_measured;
  const PlantedNode& one = nodes.at(pair.first);
  const PlantedNode& other = nodes.at(pair.second);
  const double sigma = std::hypot(noise_.each_figure, noise_.whole_node);
  core::LinkRates rates{core::Seconds{1.5e-6 * jitter(sigma)},
                        1.2e10 * std::min(one.link_speed, other.link_speed) * jitter(sigma)};
  if (one.rack != other.rack) {
    rates.latency *= uplink_latency;
    rates.bytes_per_second /= uplink_narrowing;
  }
  return rates;
}

clustering::Measurements PlantedCluster::survey() {
  clustering::Measurements measured;
  const auto measure_node = [&](const std::string& name) {
    measured.add_node(name, nodes.at(name).hardware, measure(name));
  };
  for (const auto& [name, node] : nodes) measure_node(name);
  for (std::size_t look = 1; look < clustering::Measurements::kMaxSamples; ++look) {
    for (const clustering::Twins& twins : clustering::find_twins(measured)) {
      for (const clustering::Twin& node : twins.nodes) {
        if (node.doubtful) measure_node(node.name);
      }
    }
  }

  for (bool asked = true; asked; rounds += asked ? 1 : 0) {
    asked = false;
    for (const clustering::Twins& twins : clustering::find_twins(measured)) {
      for (const auto& pair : clustering::plan_pairs(twins, [](const std::string&) { return true; })) {
        measured.add_link(pair, measure(pair));
        asked = true;
      }
    }
  }
  return measured;
}

std::string hostlists(const std::vector<core::NodeClass>& classes) {
  std::string text;
  for (const core::NodeClass& node_class : classes) {
    text += (text.empty() ? "" : " ") + core::compress_hostlist(node_class.nodes);
  }
  return text;
}

}  // namespace skelcast::test
