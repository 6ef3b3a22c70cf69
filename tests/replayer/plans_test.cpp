#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <set>

#include "replayer/file_plan.hpp"
#include "replayer/flush_pacer.hpp"
#include "replayer/schedule.hpp"
#include "tests/replayer/examples.hpp"

namespace skelcast::test::planning {

using namespace std::chrono_literals;
using namespace replayer;

/// A minute: 40 windows with small messages, and 10 that hold nine tenths of the bytes.
skeleton::Skeleton a_minute() {
  std::vector<skeleton::Window> windows(40, exchange_window(20ms, 1'000, 70));
  windows.insert(windows.end(), 10, exchange_window(20ms, 140'000, 20, 1));
  return skeleton_of(windows);
}

struct Followed {
  std::multiset<std::uint32_t> windows;
  std::array<int, 2> turns_by_stratum{};
  core::Seconds end{0.2};
};

Followed follow(const skeleton::Skeleton& skeleton, const TimeLimits& limits, const Machine& machine) {
  Schedule schedule(skeleton, limits);
  Followed followed;
  for (Lap lap = schedule.next(followed.end); !lap.empty(); lap = schedule.next(followed.end)) {
    core::Seconds elapsed{0};
    for (const std::uint32_t window : lap) {
      elapsed += machine.time_of(skeleton.windows[window], skeleton);
      followed.windows.insert(window);
      ++followed.turns_by_stratum.at(skeleton.windows[window].stratum);
    }
    schedule.record(lap, elapsed);
    followed.end += elapsed;
  }
  return followed;
}

TEST_CASE("a replay rests between slow flushes for as long as the program did") {
  skeleton::Window flush = exchange_window(1ms, 0, 10, 1);
  flush.operations[0].emplace_back(skeleton::FileAccess{.action = skeleton::FileAction::sync});
  FlushPacer pacer(skeleton_of({exchange_window(10ms, 0, 120), flush}));
  CHECK(pacer.rest_before(1, 0s) == 0s);

  pacer.record(1, 500ms, 1s);
  CHECK(pacer.rest_before(0, 1s) == 0s);
  CHECK(pacer.rest_before(1, 1s).count() == Approx(0.12));
  CHECK(pacer.rest_before(1, 1100ms).count() == Approx(0.02));

  pacer.record(1, 1ms, 2s);
  CHECK(pacer.rest_before(1, 2s).count() == Approx(0.002));
}

TEST_CASE("a probe of a minute's run spends nearly but not over 2% of it") {
  const Followed followed = follow(a_minute(), {.deadline = 30s, .unseen_overhead = 100ms}, {});
  CHECK(followed.end + 100ms <= 1200ms);
  CHECK(followed.end > 900ms);
}

TEST_CASE("a slower target replays fewer windows that are spread over the run") {
  const Followed followed = follow(a_minute(), {.budget = 1200ms, .deadline = 30s}, {.cpu_slowdown = 5});
  CHECK(followed.end <= 1201ms);
  CHECK(followed.turns_by_stratum[0] >= 6);
  CHECK(followed.turns_by_stratum[1] >= 2);
  CHECK(*followed.windows.lower_bound(20) < 30);
}

TEST_CASE("every stratum gets one window however small the budget") {
  const Followed followed = follow(a_minute(), {.budget = 10ms, .deadline = 30s}, {.cpu_slowdown = 100});
  CHECK(followed.turns_by_stratum == std::array{1, 1});
}

TEST_CASE("the reference times every window but gives way to the deadline") {
  const Followed unhurried = follow(a_minute(), {.budget = 10ms, .deadline = 30s, .every_window = true}, {});
  for (std::uint32_t window = 0; window < 50; ++window) CHECK(unhurried.windows.count(window) == 1);
  const Followed hurried =
      follow(a_minute(), {.budget = 10ms, .deadline = 5s, .every_window = true}, {.cpu_slowdown = 20});
  CHECK(hurried.end < 5s);
  CHECK(hurried.windows.size() > 2);
}

TEST_CASE("only windows in which the ranks neither talk nor differ share a lap") {
  std::vector<skeleton::Window> windows(4, exchange_window(10ms, 0, 100));
  std::size_t expected = 1;
  SECTION("equal and silent") { expected = 10; }
  SECTION("talking") { windows.assign(4, exchange_window(10ms, 8, 100)); }
  SECTION("unequal") {
    for (skeleton::Window& window : windows) window.operations[1].clear();
  }
  const auto skeleton = skeleton_of(windows);
  CHECK(Schedule(skeleton, {.budget = 1s, .deadline = 30s}).next(0s).size() == Approx(expected).epsilon(0.1));
}

TEST_CASE("scratch files together never pass the cap wherever the program wrote") {
  REQUIRE(rc::check([] {
    constexpr std::uint64_t kCap = 200 << 20U;
    skeleton::Window window = exchange_window(1ms, 0, 1);
    for (auto& steps : window.operations) {
      for (int count = *rc::gen::inRange(0, 12); count > 0; --count) {
        const auto block = *rc::gen::element<std::uint64_t>(0, 512, 4096);
        steps.emplace_back(skeleton::FileAccess{
            .action = *rc::gen::element(skeleton::FileAction::read, skeleton::FileAction::write),
            .file = *rc::gen::inRange(0U, 3U),
            .offset = *rc::gen::arbitrary<std::uint64_t>(),
            .bytes = *rc::gen::inRange(0U, 1U << 20U),
            .block_bytes = block,
            .stride_bytes = 4 * block});
      }
    }
    auto skeleton = skeleton_of({window});
    skeleton.files = {{}, {}, {.communicator = 0}};
    const std::vector<FileLayout> layouts = plan_files(skeleton, kCap);

    std::map<std::pair<std::uint32_t, int>, std::uint64_t> sizes;
    for (const int rank : {0, 1}) {
      for (const auto& step : std::span(window.operations[rank]).subspan(1)) {
        const auto& access = std::get<skeleton::FileAccess>(step);
        std::uint64_t& size = sizes[{access.file, access.file == 2 ? 0 : rank}];
        size = std::max(size, layouts[access.file].position_of(access) + extent_of(access));
      }
    }
    std::uint64_t total = 0;
    for (const auto& [file, size] : sizes) total += size;
    RC_ASSERT(total <= kCap);
  }));
}

TEST_CASE("a file access that cannot fit the cap is refused with the remedy") {
  auto skeleton = skeleton_of({exchange_window(1ms, 0, 1)});
  skeleton.files.resize(1);
  skeleton.windows[0].operations[0].emplace_back(skeleton::FileAccess{.bytes = 64 << 20U});
  CHECK_THROWS_WITH(plan_files(skeleton, 32 << 20U),
                    Catch::Contains("need 65 MiB") && Catch::Contains("--scratch-mib"));
}

}  // namespace skelcast::test::planning
