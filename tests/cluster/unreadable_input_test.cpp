// An input that the worker finds, but may not read.

#include <catch2/catch.hpp>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::unreadable_input {

TEST_CASE("an input that its job's owner may not read counts as unchecked") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  const auto basis_of_rerun = [&] {
    const std::string script = "./solver -in deck.in";
    wait_for_outcome(cluster, cluster.submit("-t5", script));
    return wait_for_outcome(cluster, cluster.submit("-t5", script)).at("predictions").dump();
  };
  cluster.ask("echo 1 >deck.in; cp /bin/true solver");
  CHECK_THAT(basis_of_rerun(), !Catch::Contains("inputs not checked"));
  cluster.ask("chmod 0 deck.in");
  CHECK_THAT(basis_of_rerun(), Catch::Contains("inputs not checked"));
}

}  // namespace skelcast::test::unreadable_input
