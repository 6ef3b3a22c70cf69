#include <fmt/format.h>

#include <array>
#include <cmath>

#include "bench/skeleton/parts.hpp"
#include "skeleton/build.hpp"
#include "tests/skeleton/synthetic/model_replay.hpp"
#include "tests/skeleton/synthetic/programs.hpp"

namespace skelcast::bench {
namespace {

using namespace std::chrono_literals;
using synthetic::Launch;

struct Workload {
  const char* name;
  skeleton::Rank ranks;
  void (*program)(Launch&);
  double kept_share = 1;
};

void bursty(Launch& launch) { run_bursty(launch, 20'000, 2300, 5100); }

/// Each rank passes a small message on for every plane, down the ranks and back.
void wavefront(Launch& launch) {
  constexpr int kPlanes = 20;
  for (int sweep = 0; sweep < 600; ++sweep) {
    for (int plane = 0; plane < kPlanes; ++plane) {
      for (skeleton::Rank stage = 0; stage < launch.ranks(); ++stage) {
        const skeleton::Rank rank = sweep % 2 == 0 ? stage : launch.ranks() - 1 - stage;
        launch.compute(rank, 200us);
        if (stage + 1 < launch.ranks()) launch.send({rank, sweep % 2 == 0 ? rank + 1 : rank - 1, 2000});
      }
    }
  }
}

/// A long serial set-up, then a few exchanges that are each longer than all windows together may be.
void transposes(Launch& launch) {
  launch.compute(0, 2s);
  for (int step = 0; step < 8; ++step) {
    launch.compute_everywhere(200ms);
    launch.collective({.operation = trace::Operation::alltoall, .bytes = 1500 << 20});
  }
}

constexpr std::array kWorkloads{
    Workload{"3-D stencil", 64,
             [](Launch& launch) {
               run_stencil(launch, {.grid = {.extents = {4, 4, 4}}, .steps = 300});
             }},
    Workload{"2-D stencil, timings shared", 256,
             [](Launch& launch) {
               run_stencil(launch, {.grid = {.extents = {16, 16, 1}}, .steps = 150, .steps_a_reduction = 0});
             }},
    Workload{"Wavefront", 8, wavefront},
    Workload{"Master and workers", 8, [](Launch& launch) { run_master_and_workers(launch, 10'000); }},
    Workload{"Huge transposes", 4, transposes},
    Workload{"Rare bursts, every event kept", 4, bursty},
    Workload{"Rare bursts, 2% of the time kept", 4, bursty, 0.02},
};

}  // namespace

void measure_sampling() {
  constexpr std::uint64_t kSeeds = 5;
  constexpr std::array kTargets{synthetic::kSlowCpu, synthetic::kSlowLink, synthetic::kSlowDisk};
  fmt::print("Worst error over {} seeds, and in brackets that of the CPU's speed factor.\n\n", kSeeds);
  fmt::print(
      "| Program | Ranks | Sampled | Slow CPU | Slow link | Slow disk |\n| --- | --- | --- | --- | --- | --- "
      "|\n");
  for (const Workload& workload : kWorkloads) {
    Launch launch(workload.ranks);
    workload.program(launch);
    const std::chrono::duration<double> traced = launch.elapsed();
    trace::Trace trace = std::move(launch).finish();
    if (workload.kept_share < 1) synthetic::keep_stretches(trace, 32, workload.kept_share);

    std::array<double, kTargets.size()> worst{};
    double sampled = 0;
    for (std::uint64_t seed = 1; seed <= kSeeds; ++seed) {
      const skeleton::Skeleton built = skeleton::build_skeleton(trace, {.seed = seed});
      for (const skeleton::Window& window : built.windows)
        sampled += window.traced_duration / traced / kSeeds;
      for (std::size_t target = 0; target < kTargets.size(); ++target) {
        const double error = prediction_error(built, workload.program, kTargets.at(target));
        if (std::abs(error) > std::abs(worst.at(target))) worst.at(target) = error;
      }
    }

    fmt::print("| {} | {} | {:.1f}% |", workload.name, workload.ranks, 100 * sampled);
    for (std::size_t target = 0; target < kTargets.size(); ++target) {
      Launch truth(workload.ranks, kTargets.at(target), [](skeleton::Rank) { return false; });
      workload.program(truth);
      fmt::print(" {:+.1f}% ({:+.0f}%) |", 100 * worst.at(target),
                 100 * (traced * kTargets.at(target).cpu_slowdown / truth.elapsed() - 1));
    }
    fmt::print("\n");
  }
}

}  // namespace skelcast::bench
