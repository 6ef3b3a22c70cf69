// The main job: sbatch, a trace, a cached skeleton, probes, and a better placement.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "core/hostlist.hpp"
#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::main_job {
namespace {

using nlohmann::json;

std::vector<std::string> nodes_of_class(const Cluster& cluster, const json& name) {
  const json listed = json::parse(cluster.ask("skelcast nodes list --json"));
  for (const json& node_class : listed.at("classes")) {
    if (node_class.at("class") == name) return node_class.at("nodes");
  }
  return {};
}

/// Follows a LAMMPS job from its first run to a steered one, and gives the nodes that it was steered to.
std::string trace_probe_and_steer(const std::string& launcher, const std::string& example, int steps) {
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  std::filesystem::copy_file(source_path("examples/" + example), cluster.directory() / example);
  const std::string script = fmt::format("{} lmp -in {} -var steps {} -log none", launcher, example, steps);
  const std::string options = "-n2 -t 30";

  const core::JobId first = cluster.submit(options, script);
  REQUIRE(cluster.wait_for_end(first).at("JobState") == "COMPLETED");
  CHECK_THAT(cluster.output(first), Catch::Contains("Total wall time"));
  wait_for_outcome(cluster, first);
  const json cached = json::parse(cluster.ask("skelcast cache list --json")).at("skeletons");
  REQUIRE(count_with(cached, "program", "lmp") >= 1);
  CHECK(cached.back().at("user") == kUser);

  const core::JobId second = cluster.submit(options + " --hold", script);
  const json record =
      wait_for_record(cluster, second, "both classes are probed and the job is placed", [](const json& job) {
        return count_with(job.at("evidence"), "source", "probe") == 2 &&
               (!job.at("placement").is_null() || !has_site_factor_plugin()) &&
               count_with(job.at("actions"), "kind", "site_factor") > 0;
      });
  CAPTURE(record.dump(2));
  CHECK(cluster.ask("squeue -h -t all -n skelcast-probe -o %u | sort -u", "root") == "skelcast");
  CHECK(count_with(record.at("predictions"), "source", "probe") == 2);
  for (const json& prediction : record.at("predictions")) {
    CHECK(prediction.at("low_seconds") < prediction.at("predicted_seconds"));
    CHECK(prediction.at("predicted_seconds") < prediction.at("high_seconds"));
  }
  CHECK(cluster.mark(second).site_factor > 0);
  cluster.ask("scancel " + text(second));

  // The next one can start at once, so job_submit must put it off until the daemon has placed it.
  wait_until("the probes have left", [&] { return cluster.ask("squeue -h", "root").empty(); });
  let_passes_go_by(cluster);
  const core::JobId third = cluster.submit(options, script);
  const JobFields ended = cluster.wait_for_end(third);
  CHECK(ended.at("JobState") == "COMPLETED");
  CHECK(ended.at("TimeLimit") == "00:30:00");
  const json outcome = wait_for_outcome(cluster, third);
  CHECK(core::expand_hostlist(ended.at("NodeList")) == nodes_of_class(cluster, outcome.at("placement")));
  return ended.at("NodeList");
}

}  // namespace

TEST_CASE("a job that mostly computes, under srun, is traced, probed and steered to the faster CPUs") {
  if (!can_run_clusters()) return;
  CHECK(trace_probe_and_steer("srun", "rod.lmp", 400) == "n[1-2]");
}

TEST_CASE("a job that mostly communicates, under mpirun, is traced, probed and steered to the faster link") {
  if (!can_run_clusters()) return;
  CHECK(trace_probe_and_steer("mpirun", "film.lmp", 500) == "n[3-4]");
}

TEST_CASE("a job that spans classes is predicted from its slowest part, and held to that prediction") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  std::filesystem::copy_file(source_path("examples/rod.lmp"), cluster.directory() / "rod.lmp");
  // The step count comes from where no fingerprint can see it.
  const std::string script = "srun lmp -in rod.lmp -var steps $(wc -c <\"$(echo .how-many)\") -log none";
  const std::string options = "-N3 -t 30";
  cluster.ask("truncate -s 30 .how-many");
  wait_for_outcome(cluster, cluster.submit(options, script));

  const core::JobId second = cluster.submit(options + " --hold", script);
  const json record = wait_for_record(cluster, second, "the task graph has answered", [](const json& job) {
    return count_with(job.at("evidence"), "source", "model") == 1;
  });
  CHECK(record.at("predictions").size() == 1);
  CHECK_THAT(record.at("evidence").dump(), Catch::Contains("slowest part"));

  cluster.ask("truncate -s 1M .how-many; scontrol release " + text(second));
  const json broken = wait_for_record(cluster, second, "the contract is broken", [](const json& job) {
    return count_with(job.at("actions"), "kind", "contract") == 1;
  });
  CHECK_THAT(broken.at("remark"), Catch::Contains("past the end of its model"));
  cluster.ask("scancel " + text(second));
}

}  // namespace skelcast::test::main_job
