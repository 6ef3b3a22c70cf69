#include "daemon/node_map.hpp"

#include <catch2/catch.hpp>

#include "daemon/constraint.hpp"
#include "daemon/jobs/provenance.hpp"
#include "daemon/probes/probe_job.hpp"
#include "daemon/probes/wishes.hpp"
#include "tests/daemon/two_classes.hpp"

namespace skelcast::daemon {

TEST_CASE("a job fits only the classes that meet all of its own demands") {
  const TwoClasses cluster;
  core::SlurmJob job = eight_tasks();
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

  cluster.state.jobs.back() = {.at_limit = true};
  CHECK(probe_nodes().empty());
}

TEST_CASE("a job that lists several partitions fits no class in one that would not admit it") {
  TwoClasses cluster;
  cluster.state.partitions.push_back({.name = "big", .nodes = {"b1", "b2"}, .up = true});
  core::SlurmPartition& small = cluster.state.partitions[1];
  core::SlurmJob job = eight_tasks();
  job.partitions = "small,big";
  job.time_limit = std::chrono::hours{2};
  CHECK(cluster.classes_fitting(job) == std::vector{kSmall, kLarge});

  SECTION("for its time") { small.max_time = std::chrono::hours{1}; }
  SECTION("for its nodes") { small.max_nodes = 1; }
  CHECK(cluster.classes_fitting(job) == std::vector{kLarge});
}

TEST_CASE("a job that may be shut out of one of its partitions is left for Slurm to place") {
  TwoClasses cluster;
  cluster.state.partitions[1].restricted = true;
  const NodeMap nodes{cluster.state, cluster.classes};
  core::SlurmJob job = eight_tasks();
  job.partitions = "small";
  CHECK(nodes.fit(job).certain);
  job.partitions = "small,all";
  CHECK_FALSE(nodes.fit(job).certain);
}

TEST_CASE("a trace counts for the classes that it ran on, while they stay as they were") {
  TwoClasses cluster;
  cluster.classes[0].rates.between_nodes = {core::Seconds{1e-6}, 1e9};
  cluster.classes[1].rates.between_nodes = {core::Seconds{5e-6}, 4e9};
  const NodeMap before{cluster.state, cluster.classes};
  const auto within = traced_at(before.set_of("b[1-2]"), before);
  const auto across = traced_at(before.set_of("s2,b1"), before);
  CHECK(where_traced(within, before).value().id == kLarge);
  CHECK(where_traced(across, before).value().rates.between_nodes ==
        core::LinkRates{core::Seconds{5e-6}, 1e9});
  CHECK_FALSE(where_traced(traced_at(before.set_of("s[1-2]"), before), before));

  ++cluster.classes[0].generation;
  const NodeMap after{cluster.state, cluster.classes};
  CHECK(where_traced(within, after));
  CHECK_FALSE(where_traced(across, after));
}

TEST_CASE("a probe's result expires when its class changes") {
  core::NodeClass node_class{.id = kSmall, .generation = 3};
  const std::vector<skeleton_cache::ClassResult> results{{.node_class = kSmall,
                                                          .class_generation = 3,
                                                          .ranks = 8,
                                                          .taken = core::now(),
                                                          .runtime = core::RuntimeDistribution{}}};
  CHECK(is_settled(results, node_class, core::Source::probe, 8, {}, core::now()));
  ++node_class.generation;
  CHECK_FALSE(is_settled(results, node_class, core::Source::probe, 8, {}, core::now()));
}

}  // namespace skelcast::daemon
