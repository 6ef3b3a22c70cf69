// Records a task farm on three ranks, and compares `skelcast predict --ranks` with real runs on more. The
// baseline divides the recorded time among the workers.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

int main() try {
  using namespace skelcast::test;
  const TemporaryDirectory directory;
  const std::string file = shell_word((directory / "farm.skel").string());
  const std::string farm = shell_word(built_path("bench/programs/skelcast-shapes").string()) + " sleepers";
  output_of(fmt::format("skelcast record -o {} -- {} {}", file, mpirun(3), farm));
  fmt::print(
      "| Ranks | Real s | Predicted s (90%) | Error | Shared among the workers |\n| --: | --: | --: | --: | "
      "--: |\n");
  for (const int ranks : {5, 9, 17, 25}) {
    const auto answer =
        nlohmann::json::parse(output_of(fmt::format("skelcast predict --json --ranks {} {}", ranks, file)));
    const Finished real = run(mpirun(ranks) + " " + farm);
    if (real.status != 0) throw std::runtime_error(real.err);
    const auto seconds = [&](const char* name) { return answer.at(name).get<double>(); };
    const auto error = [&](double estimate) { return 100 * (estimate / real.wall.count() - 1); };
    fmt::print("| {} | {:.2f} | {:.2f} ({:.2f}-{:.2f}) | {:+.1f}% | {:+.0f}% |\n", ranks, real.wall.count(),
               seconds("predicted_seconds"), seconds("low_seconds"), seconds("high_seconds"),
               error(seconds("predicted_seconds")), error(seconds("recorded_seconds") * 2 / (ranks - 1)));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench-petri_net: %s\n", error.what());
  return 1;
}
