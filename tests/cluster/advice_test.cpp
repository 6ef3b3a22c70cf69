// estimate, queue and jobs against a real Slurm. The job sleeps, so that its time does not depend on the
// machine.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::advice {

using nlohmann::json;

TEST_CASE("estimate knows a script by its earlier run, and the queue and jobs show ids as Slurm does") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  cluster.directory().write("nap.pl", "sleep $ARGV[0];");
  cluster.directory().write("nap.sh", "#!/bin/bash\n#SBATCH -n2 -t 50\nperl nap.pl $1\n");
  wait_for_outcome(
      cluster,
      core::JobId{static_cast<std::uint32_t>(std::stoul(cluster.ask("sbatch --parsable nap.sh 3")))});

  const json estimate = json::parse(cluster.ask("skelcast estimate nap.sh 3 --json"));
  CAPTURE(estimate.dump(2));
  CHECK_THAT(estimate.at("predictions").dump(), Catch::Contains("1 run of the same"));
  CHECK(estimate.at("suggested_limit_seconds") < 600);
  CHECK_FALSE(estimate.at("expected_start").is_null());

  const core::JobId array = cluster.submit("-t1 --hold --array 1-4", "true");
  cluster.ask(fmt::format("scontrol release {}_1", text(array)));
  const auto shown = [&](const std::string& command, std::string_view user = kUser) {
    return cluster.ask(
        fmt::format("set -o pipefail; skelcast {} -nP -j {} | cut -d'|' -f1", command, text(array)), user);
  };
  wait_until("the queue has the waiting tasks", [&] { return shown("queue") == text(array) + "_[2-4]"; });
  CHECK(shown("queue", kOtherUser).empty());
  wait_until("jobs has the array", [&] { return shown("jobs") == text(array); });
  CHECK(cluster.ask(fmt::format("skelcast explain --json {}_1 | jq -r .shown_as", text(array))) ==
        text(array) + "_1");
}

TEST_CASE("explain takes a component of a heterogeneous job by Slurm's name for it") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  const std::string leader = cluster.ask("sbatch --parsable -H -n1 -t5 : -n2 -t5 --wrap true");
  Finished asked;
  wait_until("the daemon knows it",
             [&] { return (asked = cluster.run("skelcast explain --json " + leader + "+1")).status == 0; });
  CHECK(nlohmann::json::parse(asked.out).at("job") == std::stoul(leader) + 1);
}

}  // namespace skelcast::test::advice
