// Real LAMMPS runs on a grid of sizes, and the prediction at twice the largest atom count, step count, and
// both. Each round runs every size once, so that the machine's drift falls on the grid and the targets alike.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "bench/scaling/sections.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::bench {
namespace {

constexpr int kLammpsRounds = 3;
constexpr double kAtomsPerSlab = 400;

constexpr const char* kLennardJonesDeck = R"(units lj
lattice fcc 0.8442
region box block 0 ${slabs} 0 10 0 10
create_box 1 box
create_atoms 1 box
mass 1 1.0
velocity all create 1.44 4711 loop geom
pair_style lj/cut 2.5
pair_coeff 1 1 1.0 1.0
neigh_modify every 20 delay 0 check no
fix 1 all nve
run ${steps}
)";

double lammps_seconds(const std::filesystem::path& deck, const std::vector<double>& size) {
  const test::Finished finished =
      test::run(fmt::format("{} lmp -in {} -log none -var slabs {} -var steps {}", test::mpirun(2),
                            test::shell_word(deck.string()), size[0] / kAtomsPerSlab, size[1]));
  if (finished.status != 0) throw std::runtime_error("LAMMPS failed: " + finished.out + finished.err);
  return finished.wall.count();
}

}  // namespace

void print_lammps() {
  const test::TemporaryDirectory directory;
  const std::filesystem::path deck = directory.write("lj.in", kLennardJonesDeck);
  scaling::Measurements grid{{"atoms", "steps"}, {}};
  std::map<std::vector<double>, std::vector<double>> targets = {
      {{32000, 160}, {}}, {{16000, 320}, {}}, {{32000, 320}, {}}};
  lammps_seconds(deck, {2000, 40});
  for (int round = 0; round < kLammpsRounds; ++round) {
    for (const double atoms : {2000, 4000, 8000, 16000}) {
      for (const double steps : {20, 40, 80, 160})
        grid.runs.push_back({{atoms, steps}, lammps_seconds(deck, {atoms, steps})});
    }
    for (auto& [size, seconds] : targets) seconds.push_back(lammps_seconds(deck, size));
  }
  // The runs themselves, as a file for `skelcast fit`.
  fmt::print(stderr, "atoms,steps,seconds\n");
  for (const scaling::Measurement& run : grid.runs)
    fmt::print(stderr, "{},{:.3f}\n", fmt::join(run.at, ","), run.value);

  const auto model = std::get<scaling::Model>(scaling::fit(grid));
  fmt::print(
      "\nLAMMPS: `{}`\n\n| Atoms, steps | Real, s | Its runs | fit | 90% interval | Error | Quick fit's | "
      "Power law's |\n"
      "| --- | --- | --- | --- | --- | --- | --- | --- |\n",
      model.text());
  for (const auto& [size, seconds] : targets) {
    const double real = median(seconds);
    const auto error = [&](double predicted) { return 100 * (predicted / real - 1); };
    const auto estimate = std::get<scaling::Estimate>(model.predict(size));
    fmt::print("| {} | {:.2f} | {:.2f}-{:.2f} | {:.2f} | {:.2f}-{:.2f} | {:+.1f}% | {:+.1f}% | {:+.1f}% |\n",
               fmt::join(size, ", "), real, std::ranges::min(seconds), std::ranges::max(seconds),
               estimate.predicted, estimate.low, estimate.high, error(estimate.predicted),
               error(fit_and_predict(grid, size, {.quick = true}).value().predicted),
               error(power_law_at(grid, size)));
  }
}

}  // namespace skelcast::bench
