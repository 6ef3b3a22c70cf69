#include <rapidcheck.h>

#include <catch2/catch.hpp>

#include "skeleton/matching/align_clocks.hpp"
#include "skeleton/matching/load_run.hpp"
#include "skeleton/matching/match.hpp"
#include "tests/skeleton/examples.hpp"
#include "tests/skeleton/synthetic/model_replay.hpp"

namespace skelcast::skeleton::matching {
namespace {

using namespace std::chrono_literals;

Run matched_run(const trace::Trace& traced) {
  Run run = load_run([&](Rank rank) { return traced.ranks[static_cast<std::size_t>(rank)]; });
  match_calls(run);
  return run;
}

/// Receives that end before their send starts, and allreduces that end before a member arrives.
int count_effects_before_causes(const Run& run) {
  int count = 0;
  for (const Meeting& meeting : run.meetings) {
    for (const CallRef effect : run.members(meeting)) {
      const Call& call = run.call(effect);
      const bool depends = call.operation == trace::Operation::receive ||
                           (call.operation == trace::Operation::allreduce && call.bytes > 0);
      for (const CallRef cause : run.members(meeting)) {
        if (depends && run.completion(effect)->end < run.call(cause).start) ++count;
      }
    }
  }
  return count;
}

void skew_every_clock(trace::Trace& traced) {
  for (trace::RankTrace& rank : traced.ranks) {
    const int number = rank.header.rank;
    synthetic::skew_clock(rank, 5h * (number % 3 - 1), 200e-6 * (number % 4 - 2), 3ms * (number % 5));
  }
}

}  // namespace

TEST_CASE("clocks that are hours apart and drifting still give a causal order") {
  trace::Trace traced = trace_of(8, [](synthetic::Launch& launch) {
    run_stencil(launch, {.grid = {.extents = {8, 1, 1}}});
  });
  skew_every_clock(traced);
  Run run = matched_run(traced);
  REQUIRE(count_effects_before_causes(run) > 100);

  align_clocks(run);
  CHECK(count_effects_before_causes(run) == 0);
}

TEST_CASE("any program's calls are put in causal order, each rank's own order kept") {
  CHECK(rc::check([](std::uint64_t seed) {
    trace::Trace traced = trace_of(*rc::gen::inRange(2, 17),
                                   [&](synthetic::Launch& launch) { run_random_program(launch, seed, 80); });
    skew_every_clock(traced);
    Run run = matched_run(traced);
    align_clocks(run);
    RC_ASSERT(run.unmatched_calls == 0U);
    RC_ASSERT(count_effects_before_causes(run) == 0);
    for (const Process& process : run.ranks) {
      const auto overlaps = [](const Call& call, const Call& next) {
        return next.start - next.gap.wall < call.end;
      };
      RC_ASSERT(std::ranges::adjacent_find(process.calls, overlaps) == process.calls.end());
    }
  }));
}

TEST_CASE("clocks that agree are left alone") {
  synthetic::Launch launch(5);
  run_random_program(launch, 7, 300);
  const Duration elapsed = launch.elapsed();
  const Skeleton skeleton = build_skeleton(std::move(launch).finish());
  CHECK(skeleton.traced_time == elapsed);
}

TEST_CASE("skewed clocks do not change what a skeleton predicts") {
  const Program program = [](synthetic::Launch& launch) { run_bursty(launch, 3000, 400, 700); };
  trace::Trace traced = trace_of(6, program);
  skew_every_clock(traced);
  const Skeleton skeleton = build_skeleton(traced);
  CHECK(skeleton.warnings.empty());
  CHECK(std::abs(prediction_error(skeleton, program, synthetic::kSlowLink)) < 0.02);
  CHECK(std::abs(prediction_error(skeleton, program, synthetic::kSlowCpu)) < 0.02);
}

}  // namespace skelcast::skeleton::matching
