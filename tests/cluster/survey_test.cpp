// The survey on a real Slurm. Its scripted failures are in tests/daemon.

#include <catch2/catch.hpp>

#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::test::survey {
namespace {

constexpr const char* kListClasses = "skelcast nodes list -n -P | cut -d'|' -f1,2 | paste -sd' '";

}  // namespace

TEST_CASE("the survey finds the two emulated classes, and only an administrator may overrule it") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  CHECK(cluster.ask(kListClasses) == "class1|n[1-2] class2|n[3-4]");
  CHECK(cluster.ask("skelcast nodes list --json | jq '.classes[0].speed > .classes[1].speed'") == "true");

  CHECK(cluster.run("skelcast nodes pin mine n4").status == 1);
  CHECK(cluster.run("skelcast nodes survey").status == 1);
  CHECK_THAT(cluster.run("skelcast nodes pin spare n9", "root").err, Catch::Contains("no node n9"));
  cluster.ask("skelcast nodes pin class2 'n[3-4]'", "root");
  CHECK(cluster.ask("skelcast nodes list --json | jq -c '[.classes[].pinned]'") == "[false,true]");
  cluster.ask("skelcast nodes unpin 'n[3-4]'", "root");
  CHECK(cluster.ask(kListClasses) == "class1|n[1-2] class2|n[3-4]");
}

TEST_CASE("a survey outlives a node that dies, and its classes outlive the daemon") {
  if (!can_run_clusters()) return;
  const Cluster cluster =
      Cluster::start("--site --node a --node 'b,topology=pack:2 core:2 pu:1' --set SlurmdTimeout=10");
  REQUIRE(cluster.ask(kListClasses) == "class1|a class2|b");

  cluster.ask("skelcast nodes survey --no-wait", "root");
  cluster.control("kill b");
  cluster.control("wait");
  CHECK(cluster.ask(kListClasses) == "class1|a class2|b");

  cluster.control("restart skelcastd");
  cluster.control("wait");
  CHECK(cluster.ask(kListClasses) == "class1|a class2|b");
}

}  // namespace skelcast::test::survey
