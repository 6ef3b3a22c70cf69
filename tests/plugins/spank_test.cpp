// spank_skelcast inside real sbatch, srun and slurmstepd.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/plugins/scripted_daemon.hpp"

namespace skelcast::test::spank {
namespace {

/// Prints whether Open MPI is shown the hook, whether there is a stage on this node, and what is preloaded.
void write_reporter(const Cluster& cluster) {
  const std::string report = R"(#!/bin/sh
case $OMPI_MCA_opal_mca_base_component_path in */lib/skelcast/openmpi:*) seen=hook ;; esac
[ -n "$SKELCAST_STAGE_DIR" ] && [ -O "${SKELCAST_STAGE_DIR%/*}" ] && seen=$seen+stage
echo "$seen $LD_PRELOAD"
)";
  std::filesystem::permissions(cluster.directory().write("report", report), std::filesystem::perms::all);
}

std::string output_of_job(const Cluster& cluster, core::JobId job) {
  CHECK(cluster.wait_for_end(job).at("JobState") == "COMPLETED");
  return cluster.output(job);
}

std::string traced(int tasks) {
  std::string reports;
  for (int task = 0; task < tasks; ++task) reports += "hook+stage \n";
  return reports;
}

/// Puts ./scenarios where every user can run it.
void copy_mpi_program(const Cluster& cluster) {
  std::filesystem::copy(built_path("tests/tracer/programs/scenarios"), cluster.directory().path());
}

std::string in_spool(const Cluster& cluster, const std::string& command) {
  return cluster.ask("cd " + shell_word(cluster.path("spool").string()) + " && " + command, "root");
}

void wait_for_couriers(const Cluster& cluster) {
  for (const std::string node : {"n1", "n2"}) {
    wait_until("every courier has left " + node, [&] {
      const std::string programs =
          cluster.control("run --host " + node + " sh -c 'cat /proc/[0-9]*/comm || true'");
      return programs.find("skelcast-cour") == std::string::npos;
    });
  }
}

const std::string kTwoNodes = "--node n1 --node n2";

}  // namespace

TEST_CASE(
    "the way to the tracer reaches the batch script and the ranks of srun and mpirun, whatever is exported") {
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

  CHECK_THAT(output_of_job(cluster, everything), Catch::Equals(traced(7)));
  CHECK_THAT(output_of_job(cluster, nothing), Catch::Equals(traced(7)));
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

TEST_CASE("a job submitted by a traced job is traced only if it is in scope itself") {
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

  CHECK(output_of_job(cluster, in_scope) == traced(1));
  CHECK(output_of_job(cluster, out_of_scope) == " \n");
}

TEST_CASE("a job that tells Open MPI where its components are is left alone") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon{kTwoNodes};
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  write_reporter(cluster);

  CHECK(output_of_job(cluster, cluster.submit("", "OMPI_MCA_mca_base_component_path=/opt srun ./report")) ==
        " \n");
  cluster.ask("mkdir .openmpi && echo mca_base_component_path = /opt >.openmpi/mca-params.conf");
  CHECK(output_of_job(cluster, cluster.submit("", "HOME=$PWD srun ./report")) == " \n");
  cluster.ask("mkdir -p mpi/bin mpi/etc && mv .openmpi/mca-params.conf mpi/etc/openmpi-mca-params.conf");
  CHECK(output_of_job(cluster, cluster.submit("", "PATH=$PWD/mpi/bin:$PATH srun ./report")) == " \n");
  const std::string long_path = "PATH=$PATH$(printf ':/absent%s' $(seq 900))";
  CHECK(output_of_job(cluster, cluster.submit("", long_path + ":$PWD/mpi/bin srun ./report")) == " \n");
  CHECK(output_of_job(cluster, cluster.submit("", long_path + " srun ./report")) != " \n");
}

TEST_CASE(
    "the traces of all nodes reach a spool that cannot be listed, and a job without MPI leaves nothing") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon{kTwoNodes};
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  copy_mpi_program(cluster);
  in_spool(cluster, "chmod 1733 .");

  const std::string stage =
      output_of_job(cluster, cluster.submit("", R"(srun true; printf %s "${SKELCAST_STAGE_DIR%/*}")"));
  const core::JobId job = cluster.submit("-n2", "srun ./scenarios ring; mpirun ./scenarios ring");
  CHECK_THAT(output_of_job(cluster, job), Catch::Contains("ring done"));
  wait_for_couriers(cluster);

  CHECK_THAT(in_spool(cluster, "stat -c '%n %U %a' *"),
             Catch::Matches("trace\\." + text(job) + "\\.[0-9a-f]+ uucp 700"));
  CHECK(in_spool(cluster, "cd * && find . -type f -printf '%f\\n' | sort | uniq -c | xargs") ==
        "2 progress 2 rank-0.trace 2 rank-1.trace 2 start");
  CHECK_FALSE(stage.empty());
  CHECK_FALSE(std::filesystem::exists(stage));
}

TEST_CASE("an MPICH program is traced on every node, under srun and under Hydra's mpiexec") {
  if (!can_run_clusters()) return;
  const ScriptedDaemon daemon{kTwoNodes};
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  write_reporter(cluster);
  std::filesystem::copy(built_path("tests/tracer/programs/scenarios-mpich"), cluster.directory().path());

  const core::JobId job = cluster.submit("-n2",
                                         "srun --mpi=pmi2 ./scenarios-mpich ring\n"
                                         "mpiexec.mpich ./scenarios-mpich ring; mpiexec.mpich ./report");
  CHECK_THAT(output_of_job(cluster, job),
             Catch::StartsWith("ring done\nring done\n") && !Catch::Contains(".so"));
  wait_for_couriers(cluster);
  CHECK(in_spool(cluster, "for launch in */*/; do ls $launch | xargs; done | uniq -c | xargs") ==
        "2 progress rank-0.trace rank-1.trace start");
}

TEST_CASE("a job does not wait for a spool that hangs, and its traces follow when the spool recovers") {
  if (!can_run_clusters()) return;
  if (run("which bindfs && test -c /dev/fuse").status != 0) return cannot_run("bindfs or FUSE is missing");
  const ScriptedDaemon daemon{kTwoNodes};
  const Cluster& cluster = daemon.cluster();
  daemon.publish();
  copy_mpi_program(cluster);
  const std::string hang = R"(setsid bindfs -f "$0" "$0" >/dev/null 2>&1 &
                              until mountpoint -q "$0"; do sleep 0.05; done; kill -STOP $!; echo $!)";
  const std::string server = cluster.control(fmt::format("run --host n2 bash -c {} {}", shell_word(hang),
                                                         shell_word(cluster.path("spool").string())));

  // Waiting for the spool in each launch would take it past its limit.
  const core::JobId job =
      cluster.submit("-n2 -t1", "for launch in {1..12}; do srun ./scenarios ring; done | uniq -c | xargs");
  CHECK(output_of_job(cluster, job) == "12 ring done\n");
  CHECK(in_spool(cluster, "find . -name rank-1.trace | wc -l") == "0");

  cluster.control("run --host n2 bash -c 'kill -CONT " + server + "'");
  wait_for_couriers(cluster);
  CHECK(in_spool(cluster, "find . -name rank-1.trace | wc -l") == "12");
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
