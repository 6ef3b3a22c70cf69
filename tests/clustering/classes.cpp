// Planted clusters go through the whole of clustering/: bands, twins, the pair plan, the network and
// identity.
#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <cmath>
#include <numeric>

#include "clustering/bands.hpp"
#include "clustering/pair_plan.hpp"
#include "tests/clustering/planted.hpp"

namespace skelcast::test {
namespace {

using Catch::Contains;
using Names = std::vector<std::string>;

constexpr Noise kTenPercent{.each_figure = 0.1};

clustering::Catalogue catalogue_of(PlantedCluster& cluster, const clustering::Catalogue& earlier = {},
                                   const clustering::Pins& pins = {}) {
  return clustering::classify(cluster.survey(), pins, earlier);
}

std::vector<core::NodeClass> classes_of(PlantedCluster& cluster) { return catalogue_of(cluster).published(); }

TEST_CASE("no nodes make no classes, and one node makes one") {
  PlantedCluster cluster;
  CHECK(classes_of(cluster).empty());
  cluster.add(1, {});
  const auto classes = classes_of(cluster);
  REQUIRE(hostlists(classes) == "n1");
  CHECK(classes[0].distinction.empty());
  CHECK(classes[0].rates.within_node.bytes_per_second == 2e10);
  CHECK(classes[0].rates.between_nodes.bytes_per_second == 0);
}

TEST_CASE("nodes that are all alike stay one class, whatever the noise draws") {
  const std::size_t count = GENERATE(2, 3, 8, 50, 400);
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    PlantedCluster cluster(kTenPercent, seed);
    cluster.add(count, {});
    const auto classes = classes_of(cluster);
    REQUIRE(classes.size() == 1);
    CHECK(classes[0].outliers.empty());
  }
}

TEST_CASE("the number of speed classes is found") {
  PlantedCluster cluster(kTenPercent);
  for (const double speed : {1.0, 0.66, 0.44, 0.25}) cluster.add(60, {.speed = speed});
  const auto classes = classes_of(cluster);
  REQUIRE(hostlists(classes) == "n[1-60] n[61-120] n[121-180] n[181-240]");
  CHECK(classes[0].spread == Approx(0.05).margin(0.02));
  CHECK_THAT(classes[3].distinction, Contains("class3: 0.5") && Contains("x the speed"));
}

TEST_CASE("nodes that differ in memory bandwidth alone are two classes") {
  PlantedCluster cluster({.each_figure = 0.03});
  cluster.add(60, {});
  clustering::Measurements measured;
  for (int node = 1; node <= 60; ++node) {
    const std::string name = "n" + std::to_string(node);
    core::KernelRates rates = cluster.measure(name);
    if (node > 30) rates[core::Kernel::stream] *= 0.6;
    measured.add_node(name, machine("Model A"), rates);
  }
  CHECK(hostlists(clustering::classify(measured, {}, {}).published()) == "n[1-30] n[31-60]");
}

TEST_CASE("two racks with a slow link between them are two classes") {
  PlantedCluster cluster(kTenPercent);
  const bool narrow = GENERATE(false, true);
  cluster.uplink_latency = narrow ? 1 : 5;
  cluster.uplink_narrowing = narrow ? 5 : 1;
  cluster.add(16, {.rack = 1});
  cluster.add(16, {.rack = 2});
  const auto classes = classes_of(cluster);
  REQUIRE(hostlists(classes) == "n[1-16] n[17-32]");
  CHECK_THAT(classes[0].distinction, Contains("class2: a slow link between them"));

  const core::LinkRates across = core::slowest_part(classes).between_nodes;
  CHECK(across.latency.count() == Approx(1.5e-6 * cluster.uplink_latency).epsilon(0.2));
  CHECK(across.bytes_per_second == Approx(1.2e10 / cluster.uplink_narrowing).epsilon(0.2));
  CHECK(core::slowest_part(std::span(classes).first(1)) == classes[0].rates);
}

TEST_CASE("the extra hops of a fat tree divide nothing") {
  PlantedCluster cluster({.each_figure = 0.03});
  cluster.uplink_latency = 1.5;
  for (int rack = 0; rack < 6; ++rack) cluster.add(30, {.rack = rack});
  CHECK(classes_of(cluster).size() == 1);
}

TEST_CASE("racks are found when names say nothing about them") {
  PlantedCluster cluster(kTenPercent);
  const int racks = GENERATE(2, 5);
  for (int node = 0; node < 200; ++node) cluster.add(1, {.rack = node % racks});
  const auto classes = classes_of(cluster);
  REQUIRE(std::ssize(classes) == racks);
  for (const core::NodeClass& node_class : classes) {
    const int rack = cluster.nodes.at(node_class.nodes.front()).rack;
    CHECK(std::ranges::all_of(node_class.nodes,
                              [&](const auto& node) { return cluster.nodes.at(node).rack == rack; }));
  }
}

TEST_CASE("nodes with slow adapters make a class, and one alone is an outlier") {
  PlantedCluster cluster(kTenPercent);
  cluster.add(4, {});
  cluster.add(1, {.link_speed = 0.1});
  const auto with_one = classes_of(cluster);
  REQUIRE(hostlists(with_one) == "n[1-5]");
  CHECK(with_one[0].outliers == Names{"n5"});

  cluster.add(2, {.link_speed = 0.1});
  const auto with_three = classes_of(cluster);
  REQUIRE(hostlists(with_three) == "n[1-4] n[5-7]");
  CHECK_THAT(with_three[1].distinction, Contains("x the link bandwidth"));
}

TEST_CASE("a node much slower than its twins is an outlier, and does not set the class's rates") {
  PlantedCluster cluster;
  cluster.add(2, {});
  cluster.add(1, {.speed = 0.4});
  const auto classes = classes_of(cluster);
  REQUIRE(hostlists(classes) == "n[1-3]");
  CHECK(classes[0].outliers == Names{"n3"});
  CHECK(classes[0].rates.kernels == cluster.measure("n1"));
}

TEST_CASE("ids and generations outlast noise, new nodes and lost nodes") {
  PlantedCluster cluster(kTenPercent);
  cluster.add(20, {});
  cluster.add(20, {.speed = 0.5});
  clustering::Catalogue catalogue = catalogue_of(cluster);
  cluster.add(30, {.speed = 0.5});
  cluster.nodes.erase("n1");
  cluster.nodes["a"] = {.hardware = machine("Model B")};
  for (int survey = 0; survey < 5; ++survey) catalogue = catalogue_of(cluster, catalogue);

  const auto classes = catalogue.published();
  CHECK(hostlists(classes) == "n[2-20] n[21-70] a");
  CHECK(catalogue.last_id == 3);
  CHECK(classes[0].generation == 1);
  CHECK(classes[1].generation == 1);
}

TEST_CASE("a class that really changes keeps its id and begins a generation") {
  PlantedCluster cluster;
  cluster.add(4, {});
  clustering::Catalogue catalogue = catalogue_of(cluster);
  const auto change_all = [&](const PlantedNode& node) {
    for (auto& entry : cluster.nodes) entry.second = node;
    catalogue = catalogue_of(cluster, catalogue);
    REQUIRE(catalogue.last_id == 1);
    return catalogue.classes[0].published.generation;
  };
  CHECK(change_all({.speed = 0.87}) == 1);
  CHECK(change_all({.speed = 0.75}) == 2);
  CHECK(change_all({.speed = 0.75, .link_speed = 0.2}) == 3);
  CHECK(change_all({.hardware = machine("Model B"), .speed = 0.75, .link_speed = 0.2}) == 4);
}

TEST_CASE("the id of a class that has gone is never given to another") {
  PlantedCluster cluster;
  cluster.add(2, {});
  const clustering::Catalogue first = catalogue_of(cluster);
  cluster.nodes = {{"other", {}}};
  CHECK(catalogue_of(cluster, first).classes.at(0).published.name == "class2");
}

TEST_CASE("pins override what is measured until they are lifted") {
  PlantedCluster cluster;
  cluster.add(4, {});
  cluster.add(4, {.speed = 0.5});
  clustering::Catalogue catalogue = catalogue_of(cluster);
  const clustering::Pins pins{{"n1", "login"}, {"n5", "class1"}};
  catalogue = catalogue_of(cluster, catalogue_of(cluster, catalogue, pins), pins);
  const auto pinned = catalogue.published();
  REQUIRE(hostlists(pinned) == "n[2-5] n[6-8] n1");
  CHECK(pinned[2].name == "login");
  CHECK(pinned[2].pinned);
  CHECK(catalogue.last_id == 3);
  CHECK(hostlists(catalogue_of(cluster, catalogue).published()) == "n[1-4] n[5-8]");

  CHECK_NOTHROW(clustering::check_pin_name("class2", catalogue));
  CHECK_THROWS_WITH(clustering::check_pin_name("class9", catalogue), Contains("there is no class9"));
  CHECK_THROWS_WITH(clustering::check_pin_name("a b", catalogue), Contains("letters, digits"));
}

TEST_CASE("a rate that is not a positive number is refused") {
  clustering::Measurements measured;
  const double rate = GENERATE(0.0, -1.0, std::nan(""), HUGE_VAL);
  CHECK_THROWS_WITH(measured.add_node("n1", machine("A"), {{1, rate, 1, 1}}), Contains("n1"));
  CHECK(measured.nodes.empty());
}

TEST_CASE("any cluster is surveyed within the budget of pairs, and each node lands in one class") {
  CHECK(rc::check([] {
    PlantedCluster cluster(kTenPercent, *rc::gen::arbitrary<std::uint64_t>());
    const int count = *rc::gen::inRange(1, 40);
    for (int node = 0; node < count; ++node) {
      cluster.add(1, {.speed = *rc::gen::element(1.0, 1.0, 0.3),
                      .rack = *rc::gen::inRange(0, 12),
                      .link_speed = *rc::gen::element(1.0, 1.0, 0.1, 0.01)});
    }
    Names classified;
    for (const core::NodeClass& node_class : classes_of(cluster)) {
      RC_ASSERT(node_class.outliers.size() < node_class.nodes.size());
      classified.insert(classified.end(), node_class.nodes.begin(), node_class.nodes.end());
    }
    std::ranges::sort(classified);
    RC_ASSERT(std::ssize(classified) == count);
    RC_ASSERT(std::ranges::adjacent_find(classified) == classified.end());
    RC_ASSERT(2 * cluster.pairs_measured <= count * clustering::measurements_per_node(count));
  }));
}

TEST_CASE("bands keep the order of their values and skip no number") {
  CHECK(rc::check([] {
    auto steps = *rc::gen::container<std::vector<int>>(rc::gen::inRange(0, 150));
    std::ranges::sort(steps);
    std::vector<double> values;
    values.reserve(steps.size());
    for (const int step : steps) values.push_back(std::pow(1.02, step));
    std::size_t previous = 0;
    for (const std::size_t band : clustering::find_bands(values, {1.15, 1.4})) {
      RC_ASSERT(band == previous || band == previous + 1);
      previous = band;
    }
  }));
}

}  // namespace
}  // namespace skelcast::test
