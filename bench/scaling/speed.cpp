// The time that keying, recognising, fitting and predicting take.
#include <fmt/format.h>

#include <chrono>
#include <functional>

#include "bench/scaling/sections.hpp"
#include "recognition/recognition.hpp"
#include "tests/scaling/measuring.hpp"

namespace skelcast::bench {
namespace {

void print_timing(const char* what, int repeats, const std::function<void()>& work) {
  std::vector<double> microseconds;
  for (int i = 0; i < repeats; ++i) {
    const auto start = std::chrono::steady_clock::now();
    work();
    microseconds.push_back(
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count());
  }
  fmt::print("| {} | {:.1f} |\n", what, median(microseconds));
}

void print_recognition_speed() {
  std::string script = "#!/bin/bash\n";
  for (int i = 0; i < 10; ++i) {
    script += fmt::format(
        "#SBATCH --comment=line{0}\n# Part {0}.\nDECK=\"$HOME/cases/part{0}.in\"\n"
        "srun --cpu-bind=cores lmp -in \"$DECK\" -var n 500 > out.$SLURM_JOB_ID\n",
        i);
  }
  std::vector<std::string> variables = {"HOME=/home/user"};
  while (variables.size() < 100) variables.push_back(fmt::format("VARIABLE_{}={:60}", variables.size(), ""));
  std::vector<const char*> environment;
  environment.reserve(variables.size());
  for (const std::string& variable : variables) environment.push_back(variable.c_str());
  std::string huge = script;
  while (huge.size() + script.size() < recognition::kMaxScriptBytes) huge += script;

  const auto key = [&](const std::string& text) {
    (void)core::key_submission({.script = text, .environment = environment});
  };
  print_timing("Submit key: 41 lines, 100 variables", 1001, [&] { key(script); });
  print_timing("Submit key: 4 MiB", 101, [&] { key(huge); });
  print_timing("Baseline: one plain hash of those 4 MiB", 101, [&] { (void)core::digest_of(huge); });
  print_timing("Recognition: 41 lines", 101, [&] { (void)recognition::recognise(script, {}); });
  print_timing("Recognition: 4 MiB, refused", 5, [&] { (void)recognition::recognise(huge, {}); });
}

void print_fitting_speed() {
  const scaling::Law law = [](double x, double y) { return 2 + x * y / 10; };
  const scaling::Measurements line =
      scaling::measured(law, {1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64}, {}, 0.05);
  const scaling::Measurements grid = scaling::measured(law, {2, 4, 8, 16}, {10, 20, 40}, 0.05);
  print_timing("Quick fit: 12 points, 1 parameter", 21, [&] { (void)scaling::fit(line, {.quick = true}); });
  print_timing("Quick fit: 12 points, 2 parameters", 21, [&] { (void)scaling::fit(grid, {.quick = true}); });
  print_timing("Full fit: 12 points, 2 parameters", 21, [&] { (void)scaling::fit(grid); });
  const scaling::Model model = scaling::accepted(scaling::fit(grid, {.quick = true}));
  print_timing("Prediction from a quick fit", 1001, [&] { (void)model.predict(std::array{32.0, 80.0}); });
}

}  // namespace

void print_speed() {
  fmt::print("\n| Work | Median, microseconds |\n| --- | --- |\n");
  print_recognition_speed();
  print_fitting_speed();
}

}  // namespace skelcast::bench
