#include "replayer/work.hpp"

#include <rapidcheck.h>

#include <catch2/catch.hpp>

#include "replayer/cpu_quota.hpp"
#include "replayer/kernel_mix.hpp"
#include "tests/replayer/examples.hpp"
#include "tests/support/places.hpp"

namespace skelcast::test::working {

using namespace std::chrono_literals;
using namespace replayer;
using skeleton::Compute;
using skeleton::WorkCounts;

KernelMix mix_for(const WorkCounts& counts) {
  return fit_mix({.cpu_time = 1s, .counts = counts}, example_calibration().speeds.back().rates);
}

TEST_CASE("hardware counts tell the four kinds of work apart") {
  constexpr std::uint64_t kCycles = 2'000'000'000;
  CHECK(mix_for({.instructions = 2 * kCycles, .cycles = kCycles, .floating_point = 1}).scalar == Approx(1));
  CHECK(mix_for({.instructions = 2 * kCycles, .cycles = kCycles}).simd == Approx(0.2));
  CHECK(mix_for({.instructions = 2 * kCycles, .cycles = kCycles, .floating_point = 10 * kCycles}).simd > 0.7);
  CHECK(mix_for({.instructions = kCycles / 2, .cycles = kCycles, .cache_misses = 80'000'000}).stream ==
        Approx(0.8));
  CHECK(mix_for({.instructions = kCycles / 5, .cycles = kCycles, .cache_misses = 8'000'000}).chase ==
        Approx(0.8));
}

TEST_CASE("without counts a phase that touches more memory streams more") {
  const auto rates = example_calibration().speeds.back().rates;
  CHECK(fit_mix({.cpu_time = 1s, .working_set_bytes = 100'000}, rates).stream < 0.05);
  CHECK(fit_mix({.cpu_time = 1s, .working_set_bytes = 70'000'000}, rates).stream > 0.6);
}

TEST_CASE("any phase becomes work that takes its CPU time on the reference") {
  REQUIRE(rc::check([] {
    const auto count = rc::gen::inRange<std::uint64_t>(0, 1'000'000'000);
    Compute phase{.cpu_time = *rc::gen::inRange(1, 1000) * 10ms,
                  .threads = *rc::gen::inRange(1U, 9U),
                  .working_set_bytes = *count};
    if (*rc::gen::arbitrary<bool>()) phase.counts = WorkCounts{*count, *count, *count, *count};
    const auto calibration = example_calibration();
    const Work work = work_for(phase, calibration);
    const auto& rates = nearest_speeds(calibration.speeds, phase).rates;
    double seconds = 0;
    for (std::size_t kernel = 0; kernel < work.units.size(); ++kernel) {
      seconds += static_cast<double>(work.units[kernel]) / rates.per_second[kernel];
    }
    RC_ASSERT(work.threads == phase.threads);
    RC_ASSERT(std::abs(seconds * work.threads / core::Seconds(phase.cpu_time).count() - 1) < 0.001);
  }));
}

TEST_CASE("the working sets that hold the most CPU time are the ones calibrated") {
  std::vector<skeleton::Window> windows;
  for (const auto& [kibibytes, weight] : {std::pair{60U, 5}, {250U, 1}, {1100U, 5}, {9'000'000U, 5}}) {
    windows.push_back(exchange_window(1ms, 0, weight));
    for (auto& steps : windows.back().operations)
      std::get<Compute>(steps[0]).working_set_bytes = kibibytes * 1024ULL;
  }
  CHECK(choose_working_sets(skeleton_of(windows)) ==
        std::vector<std::uint64_t>{64 << 10U, 1 << 20U, 64 << 20U});
}

TEST_CASE("time lost to a quota where the trace was taken is not replayed as sleep") {
  skeleton::Window window = exchange_window(10ms, 0, 100);
  for (auto& steps : window.operations) std::get<Compute>(steps[0]).off_cpu_time = 10ms;
  const auto skeleton = skeleton_of({window});
  CHECK(sleeping_share(skeleton, 0.5) == 0);
  CHECK(sleeping_share(skeleton, 1) == 1);
  CHECK(sleeping_share(skeleton, 0.8) == Approx(0.75));
}

TEST_CASE("the tightest CPU quota among a process's cgroups is found") {
  const TemporaryDirectory root;
  SECTION("under cgroup v1") {
    root.write("proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/node/job\n0::/\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/node/job/cpu.cfs_quota_us", "-1\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/node/job/cpu.cfs_period_us", "100000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/node/cpu.cfs_quota_us", "10000\n");
    root.write("sys/fs/cgroup/cpu,cpuacct/node/cpu.cfs_period_us", "20000\n");
  }
  SECTION("under cgroup v2") {
    root.write("proc/self/cgroup", "0::/node/job/step\n");
    root.write("sys/fs/cgroup/node/job/step/cpu.max", "max 100000\n");
    root.write("sys/fs/cgroup/node/job/cpu.max", "400000 100000\n");
    root.write("sys/fs/cgroup/node/cpu.max", "10000 20000\n");
  }
  const auto quota = find_cpu_quota(root.path());
  REQUIRE(quota);
  CHECK(quota->cores == 0.5);
  CHECK(quota->period == 20ms);
  CHECK(quota->group.filename() == "node");
  CHECK_FALSE(find_cpu_quota(root / "sys"));
}

}  // namespace skelcast::test::working
