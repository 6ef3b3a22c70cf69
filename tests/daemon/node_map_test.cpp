#include "daemon/node_map.hpp"

#include <catch2/catch.hpp>

#include "daemon/constraint.hpp"
#include "daemon/probes/probe_job.hpp"

namespace skelcast::daemon {
namespace {

constexpr core::NodeClassId kSmall{1};
constexpr core::NodeClassId kLarge{2};

/// Three idle nodes of 4 CPUs, the first an outlier, and two of 16 with the feature "big".
struct TwoClasses {
  ClusterState state;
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

  [[nodiscard]] std::vector<core::NodeClassId> classes_fitting(const SlurmJob& job) const {
    const NodeMap nodes{state, classes};
    std::vector<core::NodeClassId> ids;
    for (const ClassFit& fit : nodes.fit(job).classes) ids.push_back(fit.id);
    return ids;
  }
};

SlurmJob eight_tasks() { return {.partitions = "all", .eligible = true, .processors = 8, .node_count = 1}; }

}  // namespace

TEST_CASE("a job fits only the classes that meet all of its own demands") {
  const TwoClasses cluster;
  SlurmJob job = eight_tasks();
  std::vector expected{kLarge};
  SECTION("none") { expected = {kSmall, kLarge}; }
  SECTION("a constraint") { job.constraint = "big"; }
  SECTION("one node") { job.max_nodes = 1; }
  SECTION("memory") { job.memory_per_cpu_mib = 2000; }
  SECTION("wide tasks") { job.cpus_per_task = 8; }
  SECTION("exclusions") { job.excluded_nodes = "s[1-2]"; }
  SECTION("a partition") {
    job.partitions = "small";
    expected = {kSmall};
  }
  CHECK(cluster.classes_fitting(job) == expected);
}

TEST_CASE("constraints that cannot be judged node by node are not guessed at") {
  const std::vector<std::string> features{"a", "b"};
  CHECK(satisfies(features, "a&b") == true);
  CHECK(satisfies(features, "a,c") == false);
  CHECK(satisfies(features, "(c|a)&b") == true);
  for (const char* unclear : {"[a|b]", "a*2", "a&b|c", "(a", "a)", "a&", "((((((((((a))))))))))"}) {
    CHECK_FALSE(satisfies(features, unclear).has_value());
  }
}

TEST_CASE("a probe takes neither an outlier nor nodes that a waiting job needs") {
  TwoClasses cluster;
  const auto probe_nodes = [&] {
    const NodeMap nodes{cluster.state, cluster.classes};
    const auto chosen =
        choose_probe_nodes(nodes, nodes.idle(), *nodes.find(kSmall), eight_tasks(), {.nodes = 2});
    return chosen ? nodes.names_of(*chosen) : std::vector<std::string>{};
  };
  CHECK(probe_nodes() == std::vector<std::string>{"s2", "s3"});

  cluster.state.jobs.push_back(eight_tasks());
  CHECK(probe_nodes().size() == 2);

  cluster.state.jobs.back().partitions = "small";
  CHECK(probe_nodes().empty());
}

}  // namespace skelcast::daemon
