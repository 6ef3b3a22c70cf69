// Measures `skelcast predict` against real runs on emulated machines. Needs root and two idle cores.
//
// Each round records a program afresh on shared memory, and then takes the environments in turn, with the
// real run between the predictions, so that the machine's drift falls on both alike.
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "bench/accuracy/report.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::accuracy {
namespace {

constexpr core::Seconds kLongestRun{1800};

struct Plan {
  std::vector<std::string> programs;
  std::vector<std::string> environments;
  int rounds = 3;
  int probes = 2;
  double length = 1;
  std::string results;
};

/// One recording of one program, in a directory of its own.
class Round {
 public:
  Round(const Workload& workload, const Plan& plan) : workload_(workload), plan_(plan) {
    test::output_of(
        fmt::format("cd {} && {}", test::shell_word(directory_.path().string()), workload.preparation));
    const test::Finished recorded = within(
        "same", fmt::format("skelcast record --json -o skeleton -- mpirun -np 2 {}", workload.command));
    require_success(recorded);
    note({.environment = "same",
          .what = "recording",
          .seconds = nlohmann::json::parse(recorded.out)["recorded_seconds"]});
  }

  void measure(const std::string& environment) const {
    for (int probe = 0; probe < plan_.probes; ++probe) {
      if (probe == plan_.probes / 2) run(environment);
      predict(environment);
    }
  }

 private:
  void run(const std::string& environment) const {
    const test::Finished finished =
        within(environment, fmt::format("mpirun -np 2 {} >output && {}", workload_.command, workload_.check));
    require_success(finished);
    const std::size_t last_line = finished.err.rfind('\n', finished.err.size() - 2) + 1;
    note({.environment = environment, .what = "run", .seconds = std::stod(finished.err.substr(last_line))});
  }

  void predict(const std::string& environment) const {
    const test::Finished finished = within(environment, "skelcast predict --json skeleton -- mpirun -np 2");
    if (finished.err.find("no prediction") != std::string::npos) {
      return note({.environment = environment, .what = "abstention"});
    }
    require_success(finished);
    const auto answer = nlohmann::json::parse(finished.out);
    note({.environment = environment,
          .what = "prediction",
          .seconds = answer["predicted_seconds"],
          .low = answer["low_seconds"],
          .high = answer["high_seconds"],
          .probe = answer["probe_seconds"]});
  }

  [[nodiscard]] test::Finished within(const std::string& environment, const std::string& command) const {
    return test::run(fmt::format("cd {} && SKELCAST_HOG={} OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 "
                                 "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 {} {} {}",
                                 test::shell_word(directory_.path().string()),
                                 test::shell_word(test::built_path("bench/programs/skelcast-hog").string()),
                                 test::shell_word(test::source_path("bench/accuracy/within").string()),
                                 environment, command),
                     kLongestRun);
  }

  void require_success(const test::Finished& finished) const {
    if (finished.status == 0) return;
    throw std::runtime_error(
        fmt::format("{} ended with status {}:\n{}", workload_.name, finished.status, finished.err));
  }

  void note(Measurement measurement) const {
    measurement.program = workload_.name;
    fmt::print(stderr, "{:12} {:15} {:11} {:6.2f} s\n", measurement.program, measurement.environment,
               measurement.what, measurement.seconds);
    append(plan_.results, measurement);
  }

  const Workload& workload_;
  const Plan& plan_;
  test::TemporaryDirectory directory_;
};

bool is_listed(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

void measure(const std::vector<Workload>& workloads, const Plan& plan) {
  if (plan.rounds > 0 && ::geteuid() != 0) throw std::runtime_error("emulating machines needs root");
  for (int count = 0; count < plan.rounds; ++count) {
    for (const Workload& workload : workloads) {
      if (plan.programs.empty() ? workload.kind == Kind::long_run : !is_listed(plan.programs, workload.name))
        continue;
      const Round round(workload, plan);
      for (const std::string& environment : workload.environments()) {
        if (plan.environments.empty() || is_listed(plan.environments, environment))
          round.measure(environment);
      }
    }
  }
}

}  // namespace
}  // namespace skelcast::accuracy

int main(int argc, char** argv) {
  namespace accuracy = skelcast::accuracy;
  const std::vector<accuracy::Workload> workloads = accuracy::all_workloads();
  std::set<std::string> programs;
  std::set<std::string> environments;
  for (const accuracy::Workload& workload : workloads) {
    programs.insert(workload.name);
    for (const std::string& environment : workload.environments()) environments.insert(environment);
  }

  const skelcast::test::TemporaryDirectory directory;
  accuracy::Plan plan{.results = directory / "results.jsonl"};
  CLI::App app{"Measures predictions against real runs on emulated machines."};
  app.add_option("--programs", plan.programs, "Only these")->delimiter(',')->check(CLI::IsMember(programs));
  app.add_option("--environments", plan.environments, "Only these")
      ->delimiter(',')
      ->check(CLI::IsMember(environments));
  app.add_option("--rounds", plan.rounds, "Recordings and real runs of each; 0 only prints the tables")
      ->capture_default_str();
  app.add_option("--probes", plan.probes, "Predictions in each round")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--length", plan.length, "Multiplies each program's work")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_option("--results", plan.results, "A file to add to; the tables cover all that it holds");
  CLI11_PARSE(app, argc, argv);
  try {
    accuracy::measure(accuracy::all_workloads(plan.length), plan);
    accuracy::print_report(workloads, accuracy::read_measurements(plan.results));
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench-accuracy: {}\n", error.what());
    return 1;
  }
}
