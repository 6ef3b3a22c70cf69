// Traces real programs on two emulated nodes, and compares the task graph with real runs elsewhere: on
// limited links, under a CPU quota, and on twice the ranks. Rates come from the real survey program. The
// baseline scales the traced time by the kernels' speed alone.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "core/files.hpp"
#include "core/survey_report.hpp"
#include "estimator/task_graph/task_graph.hpp"
#include "skeleton/build.hpp"
#include "tests/cluster/harness/cluster.hpp"
#include "trace/reader.hpp"

namespace {

using namespace skelcast;

constexpr int kRounds = 5;
constexpr const char* kNodes =
    "--node a1 --node a2 --node g1,link=1gbit --node g2,link=1gbit --node m1,link=300mbit --node "
    "m2,link=300mbit "
    "--node q1,quota=40 --node q2,quota=40 --node q3,quota=40 --node q4,quota=40";

struct Place {
  std::string name;
  char prefix;
  std::uint32_t ranks = 2;
  core::NodeRates rates{};
};

struct Program {
  std::string name;
  std::string command;
};

std::string built(std::string_view relative) { return test::shell_word(test::built_path(relative).string()); }

Program shape(const std::string& name, double length) {
  return {name, fmt::format("{} {} {}", built("bench/programs/skelcast-shapes"), name, length)};
}

Program lammps(int steps) {
  const std::string input = test::shell_word(test::source_path("bench/task_graph/melt.lmp").string());
  return {"LAMMPS", fmt::format("lmp -log none -in {} -var steps {} -var cells 20", input, steps)};
}

class Site {
 public:
  /// Returns the wall time of the launch.
  double launch(const Place& place, const std::string& command) const {  // NOLINT(*-nodiscard)
    const test::Finished run = cluster_.run(
        fmt::format("srun -N{0} -w '{1}[1-{0}]' {2}", place.ranks, place.prefix, command), "root");
    if (run.status != 0) throw std::runtime_error(command + " failed: " + run.err);
    return run.wall.count();
  }

  [[nodiscard]] Place surveyed(const std::string& name, char prefix) const {
    Place place{name, prefix};
    place.rates.kernels = survey(fmt::format("-w {}1", prefix), "node report").kernels;
    const auto links = survey(fmt::format("-N2 -n4 -O -m cyclic -w '{}[1-2]'", prefix),
                              fmt::format("links report {0}1 {0}1 {0}1 {0}2", prefix))
                           .links;
    place.rates.within_node = links.at(0).rates;
    const core::LinkRates& link = place.rates.between_nodes = links.at(1).rates;
    fmt::print("Surveyed {}: {:.0f} us, {:.1f} MB/s, a burst of {:.0f} KB\n", name,
               1e6 * link.latency.count(), link.bytes_per_second / 1e6, link.burst_bytes / 1e3);
    return place;
  }

  struct Traced {
    std::filesystem::path launch;
    double seconds;
  };

  Traced trace(const Place& place, const Program& program) {
    const std::filesystem::path directory = cluster_.directory() / fmt::format("trace-{}", ++traces_);
    const double seconds = launch(place, fmt::format("env LD_PRELOAD={} SKELCAST_TRACE_DIR={} {}",
                                                     built("lib/skelcast/libskelcast-preload.so"),
                                                     test::shell_word(directory.string()), program.command));
    return {trace::list_launches(directory).at(0), seconds};
  }

  skeleton::Skeleton record(const Place& place, const Program& program) {
    const Traced traced = trace(place, program);
    skeleton::Skeleton recorded = skeleton::build_skeleton(traced.launch);
    recorded.launch_time = std::chrono::round<std::chrono::nanoseconds>(core::Seconds{traced.seconds});
    return recorded;
  }

 private:
  [[nodiscard]] core::SurveyReport survey(const std::string& options, const std::string& arguments) const {
    cluster_.ask(fmt::format("srun {} {} {}", options, built("bin/skelcast-survey"), arguments), "root");
    return core::decode_survey_report(
        core::read_file(cluster_.directory() / "report", core::kMaxSurveyReportBytes));
  }

  test::Cluster cluster_ = test::Cluster::start(std::string("--stock ") + kNodes);
  int traces_ = 0;
};

double speed_factor(const Place& from, const Place& to) {
  double factor = static_cast<double>(from.ranks) / to.ranks;
  for (const core::Kernel kernel : core::kKernels) {
    factor *= std::pow(from.rates.kernels[kernel] / to.rates.kernels[kernel], 1.0 / core::kKernels.size());
  }
  return factor;
}

/// One value from each round.
struct Rounds {
  std::vector<double> real;
  std::vector<double> scaled;
  std::vector<double> milliseconds;
  std::vector<core::RuntimeDistribution> predicted;
};

void print_rounds(const Program& program, const Place& to, Rounds rounds) {
  for (auto* values : {&rounds.real, &rounds.scaled, &rounds.milliseconds}) std::ranges::sort(*values);
  std::ranges::sort(rounds.predicted, {}, &core::RuntimeDistribution::median);
  const std::size_t middle = rounds.real.size() / 2;
  const core::RuntimeDistribution& predicted = rounds.predicted[middle];
  const auto error = [&](double estimate) { return 100 * (estimate / rounds.real[middle] - 1); };
  fmt::print("| {} | {} | {:.2f} ({:.2f}-{:.2f}) | {:.2f} ({:.2f}-{:.2f}) | {:+.0f}% | {:+.0f}% | {:.1f} |\n",
             program.name, to.name, rounds.real[middle], rounds.real.front(), rounds.real.back(),
             predicted.median.count(), predicted.low().count(), predicted.high().count(),
             error(predicted.median.count()), error(rounds.scaled[middle]), rounds.milliseconds[middle]);
  std::fflush(stdout);
}

/// Each round traces afresh and then runs everywhere, so that the machine's drift falls on both sides alike.
void compare(Site& site, const Program& program, const Place& from, const std::vector<Place>& targets) {
  std::map<const Place*, Rounds> by_target;
  for (int round = 0; round < kRounds; ++round) {
    const skeleton::Skeleton recorded = site.record(from, program);
    for (const Place& to : targets) {
      const auto start = std::chrono::steady_clock::now();
      const auto answer = estimator::predict_from_task_graph(recorded, from.rates, {to.rates, to.ranks});
      const core::Seconds cost = std::chrono::steady_clock::now() - start;
      if (const auto* abstention = std::get_if<core::Abstention>(&answer)) {
        fmt::print("| {} | {} | abstains: {} |\n", program.name, to.name, abstention->reason);
        continue;
      }
      Rounds& rounds = by_target[&to];
      rounds.predicted.push_back(std::get<core::RuntimeDistribution>(answer));
      rounds.milliseconds.push_back(1000 * cost.count());
      rounds.scaled.push_back(core::Seconds{recorded.launch_time}.count() * speed_factor(from, to));
      rounds.real.push_back(site.launch(to, program.command));
    }
  }
  for (const auto& [to, rounds] : by_target) print_rounds(program, *to, rounds);
}

void print_prediction_header() {
  fmt::print(
      "\n| Program | Target | Real s (range) | Predicted s (90%) | Error | Speed factor | Evaluation ms |\n"
      "| --- | --- | --- | --- | --- | --- | --- |\n");
}

}  // namespace

/// The one argument, if any, chooses a part: links or cpu.
int main(int argc, char** argv) {
  if (!test::can_run_clusters()) return 0;
  const auto wanted = [&](std::string_view part) { return argc < 2 || part == argv[1]; };
  Site site;
  const Place usual = site.surveyed("unlimited", 'a');
  const Place narrow = site.surveyed("300 Mbit/s", 'm');
  const Place quota = site.surveyed("CPU quota 40%", 'q');

  if (wanted("links")) {
    const Place gigabit = site.surveyed("1 Gbit/s", 'g');
    print_prediction_header();
    for (const Program& program :
         {lammps(120), shape("sort", 0.4), shape("solver", 0.5), shape("wavefront", 0.5)}) {
      compare(site, program, usual, {gigabit, narrow});
    }
  }
  if (wanted("cpu")) {
    print_prediction_header();
    compare(site, lammps(100), usual, {quota});
    compare(site, lammps(100), quota, {usual, {"4 ranks, from 2", 'q', 4, quota.rates}});
  }
}
