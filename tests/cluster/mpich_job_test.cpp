// A job under MPICH goes the whole way that one under Open MPI does.

#include <catch2/catch.hpp>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::mpich_job {

TEST_CASE("a job under MPICH is traced, and probed under MPICH on both classes") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  std::filesystem::copy(built_path("tests/tracer/programs/scenarios-mpich"), cluster.directory().path());
  const std::string script = "mpiexec.mpich ./scenarios-mpich phases";

  const core::JobId first = cluster.submit("-n2 -t 30", script);
  REQUIRE(cluster.wait_for_end(first).at("JobState") == "COMPLETED");
  wait_for_outcome(cluster, first);

  const core::JobId second = cluster.submit("-n2 -t 30 --hold", script);
  wait_for_record(cluster, second, "both classes are probed", [](const nlohmann::json& job) {
    return count_with(job.at("evidence"), "source", "probe") == 2;
  });
  cluster.ask("scancel " + text(second));
}

}  // namespace skelcast::test::mpich_job
