#include <rapidcheck.h>

#include <catch2/catch.hpp>

#include "skeleton/budget.hpp"
#include "skeleton/format.hpp"
#include "skeleton/matching/align_clocks.hpp"
#include "skeleton/matching/load_run.hpp"
#include "skeleton/matching/match.hpp"
#include "skeleton/summarise.hpp"
#include "skeleton/validate.hpp"
#include "skeleton/windows/sample_windows.hpp"
#include "tests/skeleton/examples.hpp"
#include "tests/skeleton/synthetic/model_replay.hpp"

namespace skelcast::skeleton {
namespace {

using namespace std::chrono_literals;
using synthetic::Duration;
using synthetic::Launch;

double cpu_nanoseconds_of(const Skeleton& skeleton) {
  return weighted_sum<Compute>(skeleton, [](const Compute& compute) { return compute.cpu_time.count(); });
}

double worst_error(const Skeleton& skeleton, const Program& program) {
  double worst = 0;
  for (const synthetic::Machine& target : {synthetic::kSlowCpu, synthetic::kSlowLink, synthetic::kSlowDisk}) {
    worst = std::max(worst, std::abs(prediction_error(skeleton, program, target)));
  }
  return worst;
}

void rare_bursts(Launch& launch) { run_bursty(launch, 6000, 900, 2500); }

}  // namespace

TEST_CASE("every sampled skeleton of a random program validates, and is stored without loss") {
  CHECK(rc::check([](std::uint64_t seed, bool past_the_budget) {
    trace::Trace traced =
        trace_of(*rc::gen::inRange(2, 65), [&](Launch& launch) { run_random_program(launch, seed, 120); });
    if (past_the_budget) synthetic::keep_stretches(traced, 4, 0.3);
    const auto window_time = std::chrono::microseconds(*rc::gen::element(200, 5000, 100'000));
    const Skeleton skeleton = build_skeleton(traced, {.window_time = window_time, .seed = seed});
    RC_ASSERT(!find_fault(skeleton));
    RC_ASSERT(decode(encode(skeleton)) == skeleton);
  }));
}

TEST_CASE("a stretch of heavy traffic is sampled in windows that a slow link can afford") {
  constexpr std::uint64_t kMebibyte = 1 << 20;
  const Program program = [](Launch& launch) {
    launch.compute_everywhere(2s);
    for (int step = 0; step < 1000; ++step) launch.exchange({{0, 1, kMebibyte}, {1, 0, kMebibyte}});
    launch.compute_everywhere(2s);
  };
  const Skeleton skeleton = build_skeleton(trace_of(2, program));
  for (const Window& window : skeleton.windows) {
    std::uint64_t bytes = 0;
    for (const Operation& operation : window.operations.front()) {
      if (const auto* send = std::get_if<Send>(&operation)) bytes += send->bytes;
    }
    CHECK(bytes <= 10 * kMebibyte);
  }
  CHECK(worst_error(skeleton, program) < 0.02);
}

TEST_CASE("a run that fits the budget is kept whole, with every message, access and moment of work") {
  CHECK(rc::check([](std::uint64_t seed) {
    const trace::Trace traced =
        trace_of(*rc::gen::inRange(2, 65), [&](Launch& launch) { run_random_program(launch, seed, 60); });
    double received = 0;
    for (const trace::RankTrace& rank : traced.ranks) {
      for (const trace::Event& event : rank.events) {
        if (event.operation == trace::Operation::receive ||
            event.operation == trace::Operation::neighbour_exchange)
          received += static_cast<double>(event.bytes);
      }
    }
    const Skeleton skeleton = build_skeleton(traced, {.window_time = 1s});
    const auto written = [](const FileAccess& access) {
      return access.action == FileAction::write ? access.bytes : 0;
    };
    RC_ASSERT(weighted_sum<Send>(skeleton, &Send::bytes) == received);
    RC_ASSERT(weighted_sum<FileAccess>(skeleton, written) ==
              static_cast<double>(skeleton.totals.written_bytes));
    const auto computed = static_cast<double>(skeleton.totals.compute_time.count());
    RC_ASSERT(std::abs(cpu_nanoseconds_of(skeleton) - computed) <= 0.005 * computed + 20'000);
  }));
}

TEST_CASE("a small sample keeps the bytes of rare collectives and checkpoints, and predicts slow targets") {
  const Skeleton skeleton = skeleton_of(4, rare_bursts, {.seed = GENERATE(1U, 2U, 3U)});
  CHECK(summarise(skeleton).sampled < 0.04 * skeleton.traced_time);
  CHECK(weighted_sum<Collective>(skeleton, &Collective::bytes) ==
        Approx(skeleton.totals.collective_bytes).epsilon(0.01));
  CHECK(weighted_sum<FileAccess>(skeleton, &FileAccess::bytes) ==
        Approx(skeleton.totals.written_bytes).epsilon(0.01));
  CHECK(cpu_nanoseconds_of(skeleton) == Approx(skeleton.totals.compute_time.count()).epsilon(0.01));
  CHECK(worst_error(skeleton, rare_bursts) < 0.01);
}

TEST_CASE("a trace far past the tracer's budget predicts as well, whether it missed the bursts or hit one") {
  trace::Trace traced = trace_of(4, rare_bursts);
  synthetic::keep_stretches(traced, GENERATE(31, 32, 40), 0.05);
  const Skeleton skeleton = build_skeleton(traced);
  CHECK(skeleton.warnings.empty());
  CHECK(worst_error(skeleton, rare_bursts) < 0.02);
}

TEST_CASE("a launch with more events than memory allows is thinned, and keeps its rare operations") {
  const trace::Trace traced = trace_of(4, rare_bursts);
  matching::Run run =
      matching::load_run([&](Rank rank) { return traced.ranks[static_cast<std::size_t>(rank)]; }, 10'000);
  CHECK(run.ranks.front().calls.size() < 3000);
  match_calls(run);
  align_clocks(run);
  Skeleton skeleton{.ranks = 4, .traced_time = run.ranks.front().lifetime.end};
  CHECK(windows::sample_windows(run, 300ms, 1, skeleton) < 0.02);
  CHECK(worst_error(skeleton, rare_bursts) < 0.02);
}

TEST_CASE("hours of computation without a call are sampled like any other time") {
  const Program program = [](Launch& launch) {
    launch.compute(0, 10h);
    launch.collective({});
    launch.compute_everywhere(38h);
    launch.collective({});
  };
  const Skeleton skeleton = skeleton_of(4, program);
  CHECK(summarise(skeleton).sampled < 1.1 * window_budget(48h));
  CHECK(cpu_nanoseconds_of(skeleton) == Approx(Duration(10h + 4 * 38h).count()).epsilon(0.005));
  CHECK(worst_error(skeleton, program) < 0.005);
}

TEST_CASE("a transfer longer than the whole budget is shrunk, and weighs that much more") {
  const Program program = [](Launch& launch) {
    for (int step = 0; step < 5; ++step) {
      launch.compute_everywhere(300ms);
      launch.collective({.bytes = std::uint64_t{6} << 30U});
    }
  };
  const Skeleton skeleton = skeleton_of(2, program);
  CHECK(summarise(skeleton).sampled < 1.1 * window_budget(skeleton.traced_time));
  CHECK(worst_error(skeleton, program) < 0.01);
}

TEST_CASE("waiting across the edges of windows is not counted twice") {
  const Program program = [](Launch& launch) { run_master_and_workers(launch, 5000); };
  CHECK(worst_error(skeleton_of(6, program), program) < 0.03);
}

TEST_CASE("a wide run's ranks share timings, but one that does far more keeps its own") {
  const Program program = [](Launch& launch) {
    for (int round = 0; round < 6; ++round) {
      launch.compute(77, 50ms);
      run_stencil(launch, {.grid = {.extents = {16, 16, 1}}, .steps = 10});
    }
  };
  const Skeleton skeleton = skeleton_of(256, program);
  CHECK(std::abs(prediction_error(skeleton, program, synthetic::kSlowCpu)) < 0.02);
  // The delay spreads as a wave, so the edges of windows hold up ranks that had slack in the run.
  CHECK(std::abs(prediction_error(skeleton, program, synthetic::kSlowLink)) < 0.03);
  CHECK(encode(stencil_skeleton({.extents = {8, 8, 8}}, 20)).size() <
        2 * encode(stencil_skeleton({.extents = {4, 4, 4}}, 20)).size());
}

TEST_CASE("the probe budget is a quarter of a short run, 2% of a minute, 1% of five, and at most 30 s") {
  CHECK(probe_budget(4s) == 1s);
  CHECK(probe_budget(60s) == 1200ms);
  CHECK(probe_budget(5min) == 3s);
  CHECK(probe_budget(48h) == 30s);
  CHECK(window_budget(60s) < probe_budget(60s));
}

}  // namespace skelcast::skeleton
