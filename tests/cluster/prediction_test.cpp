// The daemon's predictions against the times that jobs take on a site. The jobs mostly wait, so that their
// times do not depend on the machine.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::prediction {

using nlohmann::json;

struct Case {
  std::string name;
  /// Prints the job's id.
  std::string submission;
};

core::JobId submit(const Cluster& cluster, const std::string& submission) {
  return core::JobId{static_cast<std::uint32_t>(std::stoul(cluster.ask(submission)))};
}

std::string sbatch(const std::string& directory, const std::string& options, const std::string& script) {
  return fmt::format("mkdir -p {0} && cd {0} && sbatch --parsable -t 10 {1} --wrap {2}", directory, options,
                     shell_word(script));
}

/// Slurm keeps the command line of srun, and its name is that of the command.
std::string srun(int seconds) {
  return fmt::format(
      "(srun -c3 -t10 sleep {0} &>/dev/null &); until squeue -h -n sleep -O jobid,command:99 | sort -n | "
      "awk -v after=$(cat last) '$1 > after {{ print $1; found = 1; exit }} END {{ exit !found }}' >next; "
      "do sleep 0.1; done; tee last <next",
      seconds);
}

TEST_CASE("the fourth run of a job is predicted within 15% or 2 s, and no rerun is taken for new work") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::start("--site --node n1,cpus=8,gres=gpu:4 --node n2,cpus=8,gres=gpu:4");
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  std::filesystem::copy_file(built_path("tests/cluster/paced"), cluster.directory() / "paced");
  cluster.ask("echo 2 >two; echo 4 >four; echo 0 >last; mkdir deck");
  const std::string by_gpus = "sleep $((12 / SLURM_GPUS_ON_NODE))";
  const std::string by_deck = sbatch("deck", "-n2", "srun ../paced 0 seconds.in");
  const std::vector<Case> together{
      {"time before srun and MPI_Init", sbatch("early", "-n2", "sleep 5; srun ../paced 5 ../two")},
      {"a long serial step",
       sbatch("serial", "-n2", "srun ../paced 0 ../two; python3 -c 'import time; time.sleep(10)'")},
      {"two MPI steps", sbatch("twice", "-n2", "srun ../paced 1 ../two; srun ../paced 0 ../four")},
      {"one GPU", sbatch("gpu", "--gres=gpu:1", by_gpus)},
      {"four GPUs", sbatch("gpu", "--gres=gpu:4", by_gpus)},
      {"a long srun", srun(9)},
      {"a short srun", srun(2)}};
  const std::vector<Case> in_turn{{"the first input", "echo 2 >deck/seconds.in; " + by_deck},
                                  {"the second input", "echo 7 >deck/seconds.in; " + by_deck}};

  std::map<std::string, json> last;
  std::vector<std::string> learnt;
  for (int round = 0; round < 4; ++round) {
    std::map<std::string, core::JobId> jobs;
    for (const Case& each : together) jobs[each.name] = submit(cluster, each.submission);
    for (const Case& each : in_turn)
      wait_for_outcome(cluster, jobs[each.name] = submit(cluster, each.submission));
    for (const auto& [name, job] : jobs) {
      last[name] = wait_for_outcome(cluster, job);
      INFO(name << ": " << last[name].dump(2));
      CHECK(count_with(last[name].at("actions"), "kind", "contract") == 0);
    }
    wait_until("the six launches are probed", [&] {
      return cluster.ask("skelcast status --json | jq '.probes.running == 0 and .probes.finished >= 6'",
                         "root") == "true";
    });
    let_passes_go_by(cluster);
    learnt.push_back(
        cluster.ask("skelcast status --json | jq '.probes.finished + .probes.failed'; "
                    "skelcast cache list --json | jq -c '[.skeletons[] | [.id, .created]] | sort'",
                    "root"));
  }

  CHECK(learnt.back() == learnt.front());
  for (const auto& [name, job] : last) {
    INFO(name << ": " << job.dump(2));
    const double elapsed = job.at("elapsed_seconds");
    const json& predicted = job.at("predictions").at(0);
    CHECK(predicted.at("predicted_seconds").get<double>() == Approx(elapsed).epsilon(0.15).margin(2));
    CHECK(predicted.at("low_seconds") <= elapsed);
    CHECK(predicted.at("high_seconds") >= elapsed);
  }
}

}  // namespace skelcast::test::prediction
