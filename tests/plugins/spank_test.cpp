// spank_skelcast inside real sbatch, srun and slurmstepd.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/plugins/scripted_daemon.hpp"

namespace skelcast::test::spank {
namespace {

const std::string kReport = R"(/bin/sh -c 'echo "${LD_PRELOAD##*/} $SKELCAST_TRACE_DIR"')";

/// The report is in a file of its own: a script that names LD_PRELOAD is not traced.
void write_reporter(const Cluster& cluster) {
  std::filesystem::permissions(cluster.directory().write("report", "#!/bin/sh\n" + kReport + "\n"),
                               std::filesystem::perms::all);
}

std::string output_of_job(const Cluster& cluster, core::JobId job) {
  CHECK(cluster.wait_for_end(job).at("JobState") == "COMPLETED");
  return cluster.output(job);
}

/// A pattern for so many tasks that all report one trace directory of this job.
std::string traced(const Cluster& cluster, core::JobId job, int tasks) {
  return fmt::format(R"((libskelcast-preload\.so {}/trace\.{}\.[0-9a-f]{{16}}\n)\1{{{}}})",
                     cluster.path("spool").string(), text(job), tasks - 1);
}

}  // namespace

TEST_CASE("the tracer reaches the batch script and the ranks of srun and mpirun, whatever is exported") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon;
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  write_reporter(cluster);
  const std::string body =
      "exec 2>errors.$SLURM_JOB_ID  # The srun that mpirun starts has remarks of its own.\n"
      "export PATH OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1\n"
      "./report; srun ./report; srun --export=NONE ./report\n"
      "unset SLURM_EXPORT_ENV; mpirun ./report";

  const core::JobId everything = cluster.submit("-n2", body);
  // Slurm logs in as the user to rebuild the environment, which needs an account with a shell.
  const core::JobId nothing = cluster.submit("-n2 --export=NONE", body, "root");

  CHECK_THAT(output_of_job(cluster, everything), Catch::Matches(traced(cluster, everything, 7)));
  CHECK_THAT(output_of_job(cluster, nothing), Catch::Matches(traced(cluster, nothing, 7)));
}

TEST_CASE("a user opts a job or a step out with --skelcast=off") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon;
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  write_reporter(cluster);

  const core::JobId by_option = cluster.submit("--skelcast=off", "./report; srun ./report");
  const core::JobId by_directive = cluster.submit("", "#SBATCH --skelcast=off\n./report");
  const core::JobId one_step = cluster.submit("", "srun --skelcast=off ./report");

  CHECK(output_of_job(cluster, by_option) == " \n \n");
  CHECK(output_of_job(cluster, by_directive) == " \n");
  CHECK(output_of_job(cluster, one_step) == " \n");
  CHECK(cluster.mark(by_option) == core::JobMark{.role = core::JobRole::opted_out});
  CHECK(cluster.mark(one_step).role == core::JobRole::user);
  CHECK_THAT(cluster.run("sbatch --skelcast=maybe --wrap true").err, Catch::Contains("must be on or off"));
}

TEST_CASE("a job submitted by a traced job does not write into its parent's trace") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon{"--conf 'PartitionName=other Nodes=ALL' --set partitions=batch"};
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  write_reporter(cluster);
  const auto child_of = [&](const std::string& options) {
    const core::JobId parent = cluster.submit("", "sbatch --parsable " + options + " --wrap ./report");
    return core::JobId{static_cast<std::uint32_t>(std::stoul(output_of_job(cluster, parent)))};
  };

  const core::JobId in_scope = child_of("-p batch");
  const core::JobId out_of_scope = child_of("-p other");

  CHECK_THAT(output_of_job(cluster, in_scope), Catch::Matches(traced(cluster, in_scope, 1)));
  CHECK(output_of_job(cluster, out_of_scope) == " \n");
}

TEST_CASE("a node that lacks the tracer runs the job untraced, without a word from the loader") {
  if (!can_run_clusters()) return;
  const TemporaryDirectory prefix;
  std::filesystem::permissions(prefix.path(), std::filesystem::perms::all);
  output_of(fmt::format("install -D -t {} {}/*skelcast.so", shell_word((prefix / "lib/skelcast").string()),
                        shell_word(built_path("lib/skelcast").string())));
  const ScriptedDaemon daemon{"--prefix " + shell_word(prefix.path().string())};
  daemon.publish();
  write_reporter(daemon.cluster());

  CHECK(output_of_job(daemon.cluster(), daemon.cluster().submit("", "srun ./report")) == " \n");
}

}  // namespace skelcast::test::spank
