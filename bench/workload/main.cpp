// One mixed workload of real jobs on a private site with three classes: under stock Slurm, under Skelcast
// with history alone and in full, and placed from measured times. Probes that run during it count against
// Skelcast.

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <thread>

#include "bench/workload/starts.hpp"
#include "bench/workload/true_times.hpp"
#include "tests/cluster/harness/explain.hpp"

namespace skelcast::workload {
namespace {

using test::Cluster;

constexpr std::chrono::milliseconds kBetweenArrivals{500};

/// The quotas add up to two cores, so that the nodes hardly slow each other.
std::string site_options() {
  const bool has_ssbd =
      test::run(test::source_path("bench/accuracy/within").string() + " no-store-bypass true").status == 0;
  if (!has_ssbd)
    fmt::print("This machine cannot turn store bypass off, so the third class lies between the others.\n\n");
  std::string options = "--site";
  int node = 0;
  for (const char* kind :
       {"quota=45,link=40mbit", "quota=25", has_ssbd ? "quota=32,ssbd" : "quota=32,link=150mbit"}) {
    for (int twin = 0; twin < 2; ++twin) options += fmt::format(" --node n{},{}", ++node, kind);
  }
  return options;
}

void wait_for_quiet(const Cluster& cluster) {
  int quiet_looks = 0;
  test::wait_until("no job or probe is left", [&] {
    std::this_thread::sleep_for(std::chrono::seconds{1});
    quiet_looks = cluster.ask("squeue -h", "root").empty() ? quiet_looks + 1 : 0;
    return quiet_looks == 4;
  });
}

/// Skelcast forgets all, and then sees each program at its smallest and its largest size.
void start_learning(const Cluster& cluster, const std::string& settings) {
  cluster.control("set " + settings);
  cluster.control("wait");
  // Their mean speed is too near that of n3 and n4 for the survey to tell so few nodes apart.
  cluster.ask("skelcast nodes pin third 'n[5-6]'", "root");
  for (const Program& program : kPrograms)
    cluster.ask(fmt::format("skelcast forget --user {}", program.user), "root");
  test::wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  for (const auto size : {&Program::smallest, &Program::largest}) {
    for (const Program& program : kPrograms) submit(cluster, {&program, program.*size});
    wait_for_quiet(cluster);
  }
}

std::vector<Ran> run_once(const Cluster& cluster, const std::vector<Job>& jobs,
                          StartForecasts* forecasts = nullptr) {
  std::vector<core::JobId> ids;
  std::size_t tasks = 0;
  auto arrival = std::chrono::steady_clock::now();
  for (const Job& job : jobs) {
    std::this_thread::sleep_until(std::exchange(arrival, arrival + kBetweenArrivals));
    ids.push_back(submit(cluster, job));
    tasks += std::max(job.program->array_tasks, 1);
    if (forecasts != nullptr) forecasts->look(cluster);
  }
  return await_jobs(cluster, ids, tasks);
}

void measure(const Cluster& cluster, const std::string& policy, unsigned runs,
             const TrueTimes* known = nullptr) {
  std::vector<std::string> by_run;
  double jobs = 0;
  double waiting = 0;
  double running = 0;
  int completed = 0;
  int predicted = 0;
  for (unsigned seed = 1; seed <= runs; ++seed) {
    std::vector<Job> drawn = draw_jobs(seed);
    if (known != nullptr) known->place(drawn, kBetweenArrivals);
    const std::vector<Ran> ran = run_once(cluster, drawn);
    double turnaround = 0;
    for (const Ran& job : ran) {
      turnaround += static_cast<double>(job.ended - job.submitted) / static_cast<double>(ran.size());
      waiting += static_cast<double>(job.started - job.submitted);
      running += static_cast<double>(job.ended - job.started);
      completed += job.completed ? 1 : 0;
      ++jobs;
      if (policy != "stock" && policy != "true-times")
        predicted += test::wait_for_outcome(cluster, job.id, "root").at("predictions").empty() ? 0 : 1;
    }
    by_run.push_back(fmt::format("{:.1f}", turnaround));
  }
  fmt::print("| {} | {:.1f} | {} | {:.1f} | {:.1f} | {} of {} | {} |\n", policy, (waiting + running) / jobs,
             fmt::join(by_run, ", "), waiting / jobs, running / jobs, completed, jobs, predicted);
}

void compare(const std::vector<std::string>& policies, unsigned runs, const std::string& page) {
  const Cluster cluster = Cluster::start(site_options());
  install_programs(cluster);
  std::optional<TrueTimes> known;
  nlohmann::json forecast;
  StartForecasts starts;
  std::vector<Ran> asked;
  fmt::print("| Policy | Turnaround, s | By run | Wait, s | Run, s | Completed | Predicted |\n");
  fmt::print("| --- | --: | --- | --: | --: | --: | --: |\n");
  for (const std::string& policy : policies) {
    if (policy == "stock" || policy == "true-times") {
      cluster.control("set mode=off");
    } else {
      start_learning(cluster, fmt::format("mode={} tracing={}", policy == "shadow" ? "shadow" : "active",
                                          policy == "history" ? "no" : ""));
    }
    if (policy == "true-times") known.emplace(cluster);
    measure(cluster, policy, runs, policy == "true-times" ? &*known : nullptr);
    if (policy == "shadow") {
      forecast =
          nlohmann::json::parse(cluster.ask("skelcast report --json --html report.html", "root")).at("gain");
      if (!page.empty())
        std::filesystem::copy_file(cluster.directory() / "report.html", page,
                                   std::filesystem::copy_options::overwrite_existing);
    }
    // Asking so often would count against the policy, so this is a run of its own.
    if (policy == "full") asked = run_once(cluster, draw_jobs(runs + 1), &starts);
  }
  fmt::print("\n");
  if (known) known->print();
  if (!forecast.is_null()) {
    const auto turnaround = [&](const char* of) {
      return forecast.at(of).at("mean_turnaround_seconds").get<double>();
    };
    fmt::print(
        "\nThe shadow report forecast a gain of {:.0f}%: {:.1f} s against {:.1f} s, where the same jobs took "
        "{:.1f} s.\n",
        100 * forecast.at("turnaround_gain").get<double>(), turnaround("with"), turnaround("without"),
        turnaround("happened"));
  }
  if (!asked.empty()) starts.print(asked);
}

}  // namespace
}  // namespace skelcast::workload

int main(int argc, char** argv) try {
  std::vector<std::string> policies{"stock", "shadow", "history", "full", "true-times"};
  std::string page;
  unsigned runs = 3;
  CLI::App app{"Runs one workload on a private site under several policies."};
  app.add_option("--policies", policies, "Only these")->delimiter(',')->check(CLI::IsMember(policies));
  app.add_option("--runs", runs, "Of each, with other jobs each time")->check(CLI::Range(1, 10));
  app.add_option("--html", page, "Keep the shadow report in this file");
  CLI11_PARSE(app, argc, argv);
  if (!skelcast::test::can_run_clusters()) return 1;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  skelcast::workload::compare(policies, runs, page);
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench-workload: %s\n", error.what());
  return 1;
}
