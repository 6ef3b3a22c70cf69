// Measures `skelcast predict` against real runs on emulated machines. Needs root and two idle cores.
//
// Each round records a program afresh on shared memory, and then takes the environments in turn, with the
// real run between the predictions, so that the machine's drift falls on both alike.
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "bench/accuracy/correction.hpp"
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
  bool corrects = false;
  bool keeps = false;
};

/// Where the skeletons of each CPU model are kept, for a benchmark on another to predict from.
std::filesystem::path kept_skeletons() { return test::source_path("bench/accuracy/recorded"); }

std::string own_model() {
  return test::output_of(
      R"(awk -F': ' '/^(vendor_id|cpu family|model)\t/ { printf "%s%s", n++ ? "-" : "", $2 } n == 3 { exit }' /proc/cpuinfo)");
}

/// One input of one program, in a directory of its own.
class Round {
 public:
  Round(const Workload& workload, const Plan& plan) : workload_(workload), plan_(plan) {
    test::output_of(
        fmt::format("cd {} && {}", test::shell_word(directory_.path().string()), workload.preparation));
  }

  void record() {
    // The program's output would go to stderr with --json.
    require_success(within("same", fmt::format("skelcast record -o skeleton -- {} {} >output",
                                               workload_.launcher("same"), workload_.command)));
    recorded_ = launch_seconds("skeleton");
    note({.environment = "same", .what = "recording", .seconds = recorded_});
    if (!plan_.keeps || workload_.kind != Kind::serial) return;
    std::filesystem::create_directories(kept_skeletons() / own_model());
    std::filesystem::copy_file(directory_ / "skeleton",
                               kept_skeletons() / own_model() / (workload_.name + ".skel"),
                               std::filesystem::copy_options::overwrite_existing);
  }

  /// `other` is the same program with less to do.
  void measure(const std::string& environment, const Workload& other) const {
    if (environment == "other-model") return predict_from_other_models();
    std::optional<double> predicted;
    for (int probe = 0; probe < plan_.probes; ++probe) {
      if (probe == plan_.probes / 2)
        note({.environment = environment, .what = "run", .seconds = run(environment)});
      predicted = predict(environment, environment, "skeleton");
    }
    if (!plan_.corrects || !is_other_cpu(environment)) return;
    const Round shorter{other, plan_};
    note({.environment = environment,
          .what = "correction",
          .seconds = corrected_seconds({recorded_, shorter.run("same"), shorter.run(environment)},
                                       predicted.value_or(0))});
  }

  [[nodiscard]] bool can_emulate(const std::string& environment) const {
    return environment != "no-store-bypass" || within(environment, "true").status == 0;
  }

 private:
  [[nodiscard]] double run(const std::string& environment) const {
    const test::Finished finished =
        within(environment, fmt::format("{} {} >output && {}", workload_.launcher(environment),
                                        workload_.command, workload_.check));
    require_success(finished);
    return std::stod(finished.err.substr(finished.err.rfind('\n', finished.err.size() - 2) + 1));
  }

  [[nodiscard]] double launch_seconds(const std::string& skeleton) const {
    return nlohmann::json::parse(within("same", "skelcast show --json " + skeleton).out)["launch_seconds"];
  }

  /// The kept skeletons are of programs at their usual length.
  void predict_from_other_models() const {
    for (const std::filesystem::path& model : std::filesystem::directory_iterator{kept_skeletons()}) {
      const std::filesystem::path skeleton = model / (workload_.name + ".skel");
      if (model.filename() == own_model() || plan_.length != 1 || !exists(skeleton)) continue;
      const std::string label = std::string{kFromModel} + model.filename().string();
      note({.environment = label,
            .what = "recording",
            .seconds = launch_seconds(test::shell_word(skeleton.string()))});
      note({.environment = label, .what = "run", .seconds = run("same")});
      predict(label, "same", test::shell_word(skeleton.string()));
    }
  }

  std::optional<double> predict(const std::string& label,
                                const std::string& environment,  // NOLINT(*-nodiscard)
                                const std::string& skeleton) const {
    const std::string launcher = workload_.launcher(environment);
    const test::Finished finished = within(
        environment,
        fmt::format("skelcast predict --json {} {} {}", skeleton, launcher.empty() ? "" : "--", launcher));
    if (finished.err.find("no prediction") != std::string::npos) {
      note({.environment = label, .what = "abstention"});
      return std::nullopt;
    }
    require_success(finished);
    const auto answer = nlohmann::json::parse(finished.out);
    note({.environment = label,
          .what = "prediction",
          .seconds = answer["predicted_seconds"],
          .low = answer["low_seconds"],
          .high = answer["high_seconds"],
          .probe = answer["probe_seconds"]});
    return answer["predicted_seconds"].get<double>();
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
  double recorded_ = 0;
};

bool is_listed(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

void measure(const std::vector<Workload>& workloads, const Plan& plan) {
  if (plan.rounds > 0 && ::geteuid() != 0) throw std::runtime_error("emulating machines needs root");
  const std::vector<Workload> others = all_workloads(0.6 * plan.length);
  for (int count = 0; count < plan.rounds; ++count) {
    for (const Workload& workload : workloads) {
      if (plan.programs.empty() ? workload.kind == Kind::long_run : !is_listed(plan.programs, workload.name))
        continue;
      std::vector<std::string> environments = workload.environments();
      std::erase_if(environments, [&](const std::string& each) {
        return !plan.environments.empty() && !is_listed(plan.environments, each);
      });
      if (environments.empty()) continue;
      Round round(workload, plan);
      round.record();
      for (const std::string& environment : environments) {
        if (round.can_emulate(environment)) {
          round.measure(environment, *std::ranges::find(others, workload.name, &Workload::name));
        } else {
          fmt::print(stderr, "{:12} {:15} cannot be emulated on this machine\n", workload.name, environment);
        }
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
  app.add_flag("--correct", plan.corrects, "On other CPUs, also predict after a real run of a smaller input");
  app.add_flag("--keep", plan.keeps, "Keep this CPU model's skeletons in bench/accuracy/recorded");
  CLI11_PARSE(app, argc, argv);
  try {
    accuracy::measure(accuracy::all_workloads(plan.length), plan);
    accuracy::print_report(workloads, accuracy::read_measurements(plan.results));
  } catch (const std::exception& error) {
    fmt::print(stderr, "bench-accuracy: {}\n", error.what());
    return 1;
  }
}
