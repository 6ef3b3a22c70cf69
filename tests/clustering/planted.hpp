// Synthetic clusters whose true classes are known, and a survey of them with noise. The benchmark uses it
// too.
#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>

#include "clustering/catalogue.hpp"

namespace skelcast::test {

[[nodiscard]] clustering::Hardware machine(const std::string& model, std::uint32_t cores = 32,
                                           std::uint64_t memory_gib = 256);

struct PlantedNode {
  clustering::Hardware hardware = machine("Model A");
  double speed = 1;
  int rack = 0;
  double link_speed = 1;  ///< Of the node's own adapter.
};

/// Standard deviations of logarithms.
struct Noise {
  double each_figure = 0;
  double whole_node = 0;  ///< Shared by the four kernels of one measurement.
};

class PlantedCluster {
 public:
  explicit PlantedCluster(Noise noise = {}, std::uint64_t seed = 1) : noise_(noise), random_(seed) {}

  /// Named n1, n2 and so on.
  void add(std::size_t count, const PlantedNode& node);

  [[nodiscard]] core::KernelRates measure(const std::string& node);
  [[nodiscard]] core::LinkRates measure(const clustering::NodePair& pair);

  /// Measures whatever clustering/ asks for until it asks no more.
  [[nodiscard]] clustering::Measurements survey();

  std::map<std::string, PlantedNode, clustering::NameOrder> nodes;
  /// What a link between racks multiplies latency by, and divides bandwidth by.
  double uplink_latency = 5;
  double uplink_narrowing = 1;
  std::size_t pairs_measured = 0;
  std::size_t rounds = 0;

 private:
  [[nodiscard]] double jitter(double sigma);

  Noise noise_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
};

/// Each class's hostlist, in the order of their ids, with spaces between.
[[nodiscard]] std::string hostlists(const std::vector<core::NodeClass>& classes);

}  // namespace skelcast::test
