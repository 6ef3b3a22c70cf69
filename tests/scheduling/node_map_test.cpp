#include "scheduling/node_map.hpp"

#include <catch2/catch.hpp>

#include "scheduling/constraint.hpp"
#include "tests/scheduling/two_classes.hpp"

namespace skelcast::scheduling {

TEST_CASE("a job fits only the classes that meet all of its own demands") {
  const TwoClasses cluster;
  core::JobRequest job = eight_tasks();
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

TEST_CASE("a job that lists several partitions fits no class in one that would not admit it") {
  TwoClasses cluster;
  cluster.state.partitions.push_back({.name = "big", .nodes = {"b1", "b2"}, .up = true});
  core::SlurmPartition& small = cluster.state.partitions[1];
  core::JobRequest job = eight_tasks();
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
  core::JobRequest job = eight_tasks();
  job.partitions = "small";
  CHECK(nodes.fit(job).certain);
  job.partitions = "small,all";
  CHECK_FALSE(nodes.fit(job).certain);
}

TEST_CASE("a job's share of the machine is that of its GPUs, where that is the larger") {
  TwoClasses cluster;
  cluster.state.nodes[3].gres = cluster.state.nodes[4].gres = {{"gpu", 4}};
  const NodeMap nodes{cluster.state, cluster.classes};
  CHECK(nodes.fit({.partitions = "all", .gres = {{"gpu", 1}}}).machine_share == Approx(1.0 / 8));
  CHECK(nodes.fit({.partitions = "all", .gres = {{"gpu", 4}}}).machine_share == Approx(4.0 / 8));
}

}  // namespace skelcast::scheduling
