// The daemon's predictions for work that has never run, against real runs on a private site.

#include <fmt/format.h>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test {
namespace {

using nlohmann::json;

/// Two ranks under one quota take it from each other by chance, and their runs then differ by half.
constexpr const char* kOptions = "-n1 -t 30";

void wait_for_empty_queue(const Cluster& cluster) {
  const auto is_empty = [&] {
    let_passes_go_by(cluster);
    return cluster.ask("squeue -h", "root").empty();
  };
  wait_until("the queue is empty", is_empty, std::chrono::minutes{10});
}

json predictions_for(const Cluster& cluster, core::JobId job, std::string_view user) {
  const auto is_predicted = [](const json& record) { return !record.at("predictions").empty(); };
  wait_for_record(cluster, job, "the job is predicted", is_predicted, user);
  let_passes_go_by(cluster);
  return explain(cluster, job, user).at("predictions");
}

void print_row(const std::string& work, const json& prediction, double real) {
  const double predicted = prediction.at("predicted_seconds");
  fmt::print("| {} | {} | {:.1f} | {:.0f} | {:+.0f}% | `{}`: {} |\n", work,
             prediction.at("class").get<std::string>(), predicted, real, 100 * (predicted / real - 1),
             prediction.at("source").get<std::string>(), prediction.at("basis").get<std::string>());
}

/// The prediction is taken before the work has run anywhere.
void predict_and_run(const Cluster& cluster, const std::string& work, const std::string& options,
                     const std::string& script, std::string_view user) {
  const core::JobId held = cluster.submit(options + " --hold", script, user);
  const json predictions = predictions_for(cluster, held, user);
  cluster.ask("scancel " + text(held), user);
  for (const json& prediction : predictions) {
    const char* others = prediction.at("class") == "class1" ? " -x n2" : " -x n1";
    const core::JobId job = cluster.submit(options + others, script, user);
    print_row(work, prediction, wait_for_outcome(cluster, job, user).at("elapsed_seconds"));
  }
}

void write_rod(const Cluster& cluster, const std::string& directory, const std::string& edit,
               std::string_view user) {
  cluster.ask(fmt::format("mkdir -p {0} && sed {1} {2} >{0}/rod.lmp && sleep 1", directory, shell_word(edit),
                          shell_word(source_path("examples/rod.lmp").string())),
              user);
}

void campaign(const Cluster& cluster) {
  const std::string script = "srun lmp -in rod.lmp -var steps 800 -log none";
  const auto prepare = [&](int number) {
    const std::string directory = fmt::format("case{}", number);
    write_rod(cluster, directory, fmt::format("s/create 1.0 1/create 1.{0} {0}/", number), kUser);
    return fmt::format("{} -D {}", kOptions, directory);
  };
  for (int number = 1; number <= 5; ++number) {
    wait_for_outcome(cluster, cluster.submit(prepare(number), script));
    wait_for_empty_queue(cluster);
  }
  const auto probes = [&] { return cluster.ask("skelcast status --json | jq .probes.finished", "root"); };
  fmt::print(stderr, "{} probes for five cases\n", probes());
  cluster.submit("-t1 -o /dev/null --array 1-500", "basename $SLURM_ARRAY_TASK_ID");
  wait_for_empty_queue(cluster);
  predict_and_run(cluster, "The sixth case, after an array of 500", prepare(6), script, kUser);
  fmt::print(stderr, "{} probes for six\n", probes());
}

void new_step_count(const Cluster& cluster) {
  const std::string script = "srun lmp -in rod.lmp -log none";
  const std::string options = std::string{kOptions} + " -D steps";
  const auto set_steps = [&](int steps) {
    write_rod(cluster, "steps", fmt::format("s/index 700/index {}/", steps), kOtherUser);
  };
  for (const int steps : {300, 600, 900, 1500}) {
    set_steps(steps);
    wait_for_outcome(cluster, cluster.submit(options, script, kOtherUser), kOtherUser);
    wait_for_empty_queue(cluster);
  }
  set_steps(1200);
  predict_and_run(cluster, "A fifth step count in the deck", options, script, kOtherUser);
}

void rest_of_an_array(const Cluster& cluster) {
  constexpr std::string_view kOwner = "man";
  cluster.directory().write("task.pl", "sleep 8 + $ARGV[0] % 2;");
  const core::JobId array =
      cluster.submit("-t30 -x n2 --hold --array 1-8", "perl task.pl $SLURM_ARRAY_TASK_ID", kOwner);
  const auto release = [&](const char* tasks, const char* left) {
    cluster.ask(fmt::format("scontrol release {}_{}", text(array), tasks), kOwner);
    wait_until("those tasks have ended", [&] { return cluster.ask("squeue -hr | wc -l", kOwner) == left; });
    let_passes_go_by(cluster);
  };
  release("[1-5]", "3");
  const json prediction = predictions_for(cluster, array, kOwner).at(0);
  release("[6-8]", "0");
  print_row("An array's last task, after five", prediction,
            wait_for_outcome(cluster, array, kOwner).at("elapsed_seconds"));
}

}  // namespace
}  // namespace skelcast::test

int main() try {
  using namespace skelcast::test;
  if (!can_run_clusters()) return 1;
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const Cluster cluster = Cluster::start("--site --node n1,cpus=8 --node n2,cpus=8,quota=50");
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  fmt::print(
      "| Work | Class | Predicted, s | Real, s | Error | From |\n| --- | --- | --: | --: | --: | --- |\n");
  campaign(cluster);
  new_step_count(cluster);
  rest_of_an_array(cluster);
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench-new_work: %s\n", error.what());
  return 1;
}
