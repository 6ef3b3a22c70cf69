// The end that `skelcast queue` expects of running jobs, against their real ends, on a private site. Each
// program runs three times: to give a model, as it is, and on a node that loses half of its CPU time
// half-way. `bench-progress [PROGRAM...]`
#include <fmt/format.h>

#include <thread>

#include "bench/accuracy/workloads.hpp"
#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test {
namespace {

using nlohmann::json;

constexpr double kSecondsToNotice = 20;

struct Look {
  double elapsed = 0;
  double expected_runtime = 0;
};

struct Followed {
  std::vector<Look> looks;
  double runtime = 0;
  double predicted = 0;
  std::optional<double> slowed_at;
};

Followed follow(const Cluster& cluster, const accuracy::Workload& program, std::optional<double> slow_at) {
  const int cpus = program.kind == accuracy::Kind::serial ? 1 : 2;
  wait_until("no probe is left", [&] {
    let_passes_go_by(cluster);
    return cluster.ask("squeue -h", "root").empty();
  });
  const core::JobId id =
      cluster.submit(fmt::format("-D {} -n{} -t 30", program.name, cpus),
                     fmt::format("export OMP_NUM_THREADS=1\n{} {} >output && {}", program.launcher("same"),
                                 program.command, program.check));
  cluster.wait_for_start(id);
  Followed run;
  for (std::this_thread::sleep_for(std::chrono::seconds{2});;
       std::this_thread::sleep_for(std::chrono::seconds{2})) {
    const json listed = json::parse(cluster.ask("skelcast queue --json")).at("jobs");
    if (listed.empty()) break;
    const json& job = listed.at(0);
    if (job.at("expected_end").is_null() || job.at("state") != "RUNNING") continue;
    const auto start = job.at("expected_start").get<double>();
    const Look& look = run.looks.emplace_back(Look{static_cast<double>(core::unix_time(core::now())) - start,
                                                   job.at("expected_end").get<double>() - start});
    fmt::print(stderr, "{} at {:.0f} s: {:.0f} s\n", program.name, look.elapsed, look.expected_runtime);
    if (!slow_at || run.slowed_at || look.elapsed < *slow_at) continue;
    cluster.control(fmt::format("quota n1 {}", 50 * cpus));
    run.slowed_at = look.elapsed;
  }
  cluster.control("quota n1 200");
  if (cluster.wait_for_end(id).at("JobState") != "COMPLETED")
    throw std::runtime_error(program.name + " failed");
  const json record = wait_for_outcome(cluster, id);
  run.runtime = record.at("elapsed_seconds");
  if (!record.at("predictions").empty())
    run.predicted = record.at("predictions").at(0).at("predicted_seconds");
  return run;
}

void print_row(const std::string& name, const Followed& run) {
  const double from = run.slowed_at ? *run.slowed_at + kSecondsToNotice : run.runtime / 4;
  std::vector<double> errors;
  for (const Look& look : run.looks) {
    if (look.elapsed >= from && look.elapsed <= run.runtime)
      errors.push_back(100 * std::abs(look.expected_runtime / run.runtime - 1));
  }
  std::ranges::sort(errors);
  fmt::print(
      "| {} | {} | {:.0f} | {} | {} | {:+.0f}% |\n", name, run.slowed_at ? "slowed" : "as it is", run.runtime,
      errors.size(),
      errors.empty() ? " | " : fmt::format("{:.1f}% | {:.1f}%", errors[errors.size() / 2], errors.back()),
      100 * (run.predicted / run.runtime - 1));
}

}  // namespace
}  // namespace skelcast::test

int main(int argc, char** argv) try {
  using namespace skelcast;
  if (!test::can_run_clusters()) return 1;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::vector<std::string> wanted{argv + 1, argv + argc};
  const test::Cluster cluster = test::Cluster::start("--site --node n1,cpus=2,quota=200");
  fmt::print(
      "| Program | Run | Runtime, s | Looks | Median error | Worst | Error of the prediction at its start "
      "|\n| --- | --- | --: | --: | --: | --: | --: |\n");
  // Each length makes a run of about half a minute.
  for (const auto& [name, length] :
       {std::pair{"lammps", 24}, {"hpcc", 13}, {"espresso", 10}, {"xz", 7}, {"sqlite", 8}}) {
    const std::vector<accuracy::Workload> all = accuracy::all_workloads(length);
    const auto program = std::ranges::find(all, name, &accuracy::Workload::name);
    if (program == all.end() || (!wanted.empty() && std::ranges::count(wanted, name) == 0)) continue;
    cluster.directory().write("prepare.sh", program->preparation);
    cluster.ask(fmt::format("mkdir {0} && cd {0} && bash ../prepare.sh && sleep 1", name));
    const double first = test::follow(cluster, *program, std::nullopt).runtime;
    test::print_row(name, test::follow(cluster, *program, std::nullopt));
    test::print_row(name, test::follow(cluster, *program, first / 2));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench-progress: %s\n", error.what());
  return 1;
}
