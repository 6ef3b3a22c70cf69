// From watches to skeletons, and the watch's stored form.
#include <rapidcheck.h>

#include <catch2/catch.hpp>

#include "core/files.hpp"
#include "core/format_error.hpp"
#include "estimator/replay/prediction.hpp"
#include "skeleton/format.hpp"
#include "skeleton/replay/reference.hpp"
#include "skeleton/watched/watched_run.hpp"
#include "tests/support/places.hpp"
#include "tracer/watcher/timeline.hpp"

namespace skelcast::test::watched {

using namespace std::chrono_literals;

const trace::Time kStart{1'000'000s};

trace::Period busy(std::chrono::seconds length, int threads) {
  return {length, threads * length, length, threads * length};
}

trace::Watch watch_of(std::vector<trace::Period> periods, std::chrono::seconds delay = 0s) {
  trace::Watch watch{"n1", kStart + delay, std::move(periods)};
  const trace::CodeMix mix{.stretches = {{0.6, {{trace::StepKind::float_add, 32, 8, 2, 2, 3}}, 32, 1 << 26U}},
                           .memory_waits = {{0.3, 1 << 22U}},
                           .samples = 500,
                           .needs = trace::InstructionSet::avx2};
  watch.programs = {{"solver", false, watch.cpu_time(), 0s, 10s, mix}};
  return watch;
}

skeleton::Skeleton skeleton_of(const std::vector<trace::Watch>& watches,
                               const std::vector<skeleton::LaunchSpan>& launches = {}) {
  return skeleton::build_outside(watches, launches).value();
}

/// By thread count, in the whole run.
std::map<std::uint32_t, long> cpu_seconds_of(const skeleton::Skeleton& skeleton) {
  std::map<std::uint32_t, long> seconds;
  const skeleton::Window& window = skeleton.windows.front();
  for (const skeleton::Operation& operation : window.operations.front()) {
    if (const auto* phase = std::get_if<skeleton::Compute>(&operation))
      seconds[phase->threads] =
          std::lround(core::Seconds{phase->cpu_time}.count() * skeleton.strata.front().slices);
  }
  return seconds;
}

TEST_CASE("a watched run keeps its serial part, its parallel part and its sleep apart") {
  const auto skeleton = skeleton_of({watch_of({busy(30s, 1), {20s}, busy(50s, 8)})});
  CHECK(cpu_seconds_of(skeleton) == std::map<std::uint32_t, long>{{1, 30}, {8, 400}});
  CHECK(skeleton.traced_time == 80s);
  CHECK(skeleton.launch_time == 100s);
  CHECK(skeleton::decode(skeleton::encode(skeleton)) == skeleton);
}

TEST_CASE("a step counts where the batch script waits for it, and an MPI launch does not") {
  trace::Watch launch = watch_of({busy(20s, 4)}, 20s);
  launch.programs.front().name = "ranks";
  launch.programs.front().loaded_mpi = true;
  launch.programs.front().mix.samples = 77;
  const std::vector watches{watch_of({{10s}, {10s}, {20s}, busy(5s, 1)}), watch_of({busy(10s, 2)}, 10s),
                            launch};
  const skeleton::LaunchSpan span{kStart + 20s, kStart + 40s};

  const auto skeleton = skeleton_of(watches, {span});
  CHECK(cpu_seconds_of(skeleton) == std::map<std::uint32_t, long>{{1, 5}, {2, 20}});
  CHECK(skeleton.launch_time == 25s);
  CHECK(skeleton.identity.program == "solver");
  skeleton::Skeleton traced{.ranks = 4, .launch_time = 20s};
  skeleton::add_watched(watches, span, traced);
  CHECK(traced.mix.samples == 77);
}

TEST_CASE("the steps of an allocation count one after another") {
  const auto skeleton = skeleton_of({watch_of({busy(10s, 1)}), watch_of({busy(20s, 2)}, 15s)});
  CHECK(cpu_seconds_of(skeleton) == std::map<std::uint32_t, long>{{1, 10}, {2, 40}});
  CHECK(skeleton.launch_time == 30s);
}

TEST_CASE("a skeleton knows for how long its run waited to read, with MPI or without") {
  const std::vector watches{watch_of({busy(5s, 1), {7s, 0s, 0s, 0s, 7s, 1U << 30U, 0}})};
  CHECK(skeleton::decode(skeleton::encode(skeleton_of(watches))).storage_wait == 7s);
  skeleton::Skeleton traced{.ranks = 2, .launch_time = 12s};
  skeleton::add_watched(watches, {kStart, kStart + 12s}, traced);
  CHECK(traced.storage_wait == 7s);
}

TEST_CASE("a wait for the disk is replayed as writing only where the run wrote") {
  const auto files_of = [](std::uint64_t read, std::uint64_t written) {
    return skeleton_of({watch_of({busy(5s, 1), {5s, 0s, 0s, 0s, 5s, read, written}})}).files.size();
  };
  CHECK(files_of(0, 1 << 30U) == 1);
  CHECK(files_of(1 << 30U, 0) == 0);
}

TEST_CASE("a CPU that lacks what the program needs gets no prediction") {
  auto skeleton = skeleton_of({watch_of({busy(10s, 1)})});
  skeleton::replay::Result result{.sample = skeleton::replay::sample_digest(skeleton),
                                  .calibration = {.speeds = {{4096, {{1, 1, 1, 1}}}},
                                                  .mix_rates = {1e6, 1e6, 1e6, 1e6, 1e6},
                                                  .instructions = trace::InstructionSet::avx512},
                                  .times = {{0, skeleton.windows[0].traced_duration}}};
  skeleton::replay::attach_reference(skeleton, result);
  const auto predicted_with = [&](trace::InstructionSet set) {
    result.calibration.instructions = set;
    return estimator::replay::predict_launch(skeleton, result);
  };
  CHECK(std::get<core::RuntimeDistribution>(predicted_with(trace::InstructionSet::avx2)).median.count() ==
        Approx(10));
  CHECK_THAT(std::get<core::Abstention>(predicted_with(trace::InstructionSet::base)).reason,
             Catch::Contains("AVX2"));
}

TEST_CASE("a timeline of any length is bounded, loses nothing, and gives a skeleton of that length") {
  REQUIRE(rc::check([] {
    watcher::Timeline timeline;
    watcher::Usage usage;
    std::chrono::nanoseconds now{};
    for (int look = *rc::gen::inRange(1, 600); look > 0; --look) {
      const auto pause = *rc::gen::inRange(1, 2000) * 1ms;
      usage.running_threads = *rc::gen::inRange(0U, 9U);
      usage.user_time += *rc::gen::inRange(0, 9) * pause;
      timeline.add(now += pause, usage);
    }
    const trace::Watch watch = watch_of(timeline.periods());
    RC_ASSERT(watch.periods.size() <= trace::kMaxPeriods);
    RC_ASSERT(watch.cpu_time() == usage.user_time);
    RC_ASSERT(std::chrono::abs(skeleton_of({watch}).launch_time - now) <= 2ms);
  }));
}

TEST_CASE("a watch of version 1 is still read, and a truncated or impossible one is refused") {
  trace::Watch watch = watch_of({busy(30s, 1), {20s, 0s, 0s, 0s, 5s, 1, 2, 3}});
  const std::string stored = core::read_file(source_path("tests/watcher/fixtures/watch-v1"), 1 << 20U);
  CHECK(trace::decode_watch(stored) == watch);
  for (std::size_t length = 0; length < stored.size(); ++length)
    CHECK_THROWS_AS(trace::decode_watch(stored.substr(0, length)), core::FormatError);

  SECTION("a negative time") { watch.periods[0].cpu_time = -1s; }
  SECTION("shares of over the whole") { watch.programs[0].mix.system_share = 0.5; }
  SECTION("an unknown step") { watch.programs[0].mix.stretches[0].steps[0].kind = trace::StepKind{200}; }
  CHECK_THROWS_WITH(trace::decode_watch(trace::encode(watch)), Catch::Contains("out of range"));
}

TEST_CASE("a launch's hardware counts move its mix between flowing and waiting") {
  trace::Watch watch = watch_of({busy(20s, 1)});
  watch.programs.front().loaded_mpi = true;
  watch.programs.front().mix.branch_wait_share = 0.1;
  // By the samples, 0.6e9 instructions and 3e6 loads from memory in a second.
  const std::vector rates{1e9, 1e7, 1e8, 1e8, 1e5};
  const auto shares_with = [&](std::optional<skeleton::WorkCounts> counts) {
    skeleton::Skeleton traced{.ranks = 1, .launch_time = 20s};
    traced.windows.push_back(
        {.weight = 20, .operations = {{skeleton::Compute{.cpu_time = 1s, .counts = counts}}}});
    skeleton::add_watched({&watch, 1}, {kStart, kStart + 20s}, traced);
    return trace::sharpened_shares(traced.mix, rates);
  };
  using Catch::Matchers::Approx;
  CHECK_THAT(shares_with({}), Approx<double>({0.6, 0.3, 0.1, 0, 0}));
  CHECK_THAT(shares_with({{600'000'000, 0, 0, 3'000'000}}), Approx<double>({0.6, 0.3, 0.1, 0, 0}));
  CHECK_THAT(shares_with({{150'000'000, 0, 0, 9'000'000}}), Approx<double>({0.3, 0.525, 0.175, 0, 0}));
  CHECK_THAT(shares_with({{9'000'000'000, 0, 0, 1}}), Approx<double>({0.8, 0.12, 0.08, 0, 0}));
}

}  // namespace skelcast::test::watched
