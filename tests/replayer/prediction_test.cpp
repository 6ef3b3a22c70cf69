#include "estimator/replay/prediction.hpp"

#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <cmath>

#include "core/files.hpp"
#include "core/format_error.hpp"
#include "skeleton/replay/reference.hpp"
#include "tests/replayer/examples.hpp"
#include "tests/support/places.hpp"

namespace skelcast::test::predicting {

using namespace std::chrono_literals;
using namespace estimator::replay;
using Catch::Contains;

/// 9 s of computing with small messages, 1 s with large ones, and 0.5 s of launch. 380 MB move in all.
skeleton::Skeleton two_phases(const Machine& reference = {}) {
  auto skeleton = skeleton_of({exchange_window(10ms, 90'000, 300), exchange_window(10ms, 100'000, 300),
                               exchange_window(10ms, 110'000, 300), exchange_window(10ms, 800'000, 50, 1),
                               exchange_window(10ms, 1'200'000, 50, 1)});
  skeleton::replay::attach_reference(skeleton, replay_on(reference, skeleton));
  return skeleton;
}

core::RuntimeDistribution predicted(const skeleton::Skeleton& skeleton,
                                    const skeleton::replay::Result& target) {
  return std::get<core::RuntimeDistribution>(predict_launch(skeleton, target));
}

std::string reason(const skeleton::Skeleton& skeleton, const skeleton::replay::Result& target) {
  return std::get<core::Abstention>(predict_launch(skeleton, target)).reason;
}

TEST_CASE("the reference machine is predicted to take the traced time") {
  const auto skeleton = two_phases();
  const auto runtime = predicted(skeleton, replay_on({}, skeleton));
  CHECK(runtime.median.count() == Approx(10.5));
  CHECK(runtime.low() < runtime.median);
  CHECK(runtime.high() < 1.2 * runtime.median);
}

TEST_CASE("a slow link costs the run's bytes and a slow CPU its computing") {
  const auto skeleton = two_phases();
  CHECK(predicted(skeleton, replay_on({.seconds_per_byte = 1e-7}, skeleton)).median.count() ==
        Approx(48.5).epsilon(0.001));
  CHECK(predicted(skeleton, replay_on({.cpu_slowdown = 3}, skeleton)).median.count() ==
        Approx(30.5).epsilon(0.005));
  CHECK(predicted(skeleton, replay_on({.cpu_slowdown = 0.5}, skeleton)).median.count() ==
        Approx(5.5).epsilon(0.02));
}

TEST_CASE("the interval allows for storage that no replay meets, and for cores that others use") {
  auto skeleton = two_phases();
  auto target = replay_on({}, skeleton);
  SECTION("storage") { skeleton.storage_wait = 8s; }
  SECTION("cores") { target.calibration.cpu_share = 0.5; }
  const auto runtime = predicted(skeleton, target);
  CHECK(runtime.high() > 1.6 * runtime.median);
}

TEST_CASE("a quota is steady, and adds no doubt") {
  const auto skeleton = two_phases();
  auto target = replay_on({.cpu_slowdown = 2}, skeleton);
  target.calibration.cpu_share = 0.5;
  target.calibration.has_quota = true;
  const auto runtime = predicted(skeleton, target);
  CHECK(runtime.high() < 1.3 * runtime.median);
}

TEST_CASE("a difference within the noise of two replays changes nothing") {
  const auto skeleton = two_phases();
  CHECK(predicted(skeleton, replay_on({.cpu_slowdown = 1.02}, skeleton)).median.count() == Approx(10.5));
}

TEST_CASE("windows that the target skipped are made up from the cost of their bytes") {
  const auto skeleton = two_phases();
  skeleton::replay::Result target = replay_on({.seconds_per_byte = 1e-7}, skeleton);
  // The two with the fewest bytes: scaling each up to its stratum would give 42.7 s.
  target.times = {target.times[0], target.times[3]};
  CHECK(predicted(skeleton, target).median.count() == Approx(48.5).epsilon(0.005));
}

TEST_CASE("the interval widens with each reason for doubt") {
  auto skeleton = two_phases();
  skeleton::replay::Result target = replay_on({.cpu_slowdown = 2}, skeleton);
  const double plain = predicted(skeleton, target).sigma_above;

  SECTION("windows that disagree") { target.times[1].elapsed *= 1.5; }
  SECTION("kernels that disagree") { target.calibration.speeds.back().rates[core::Kernel::stream] /= 4; }
  SECTION("a stratum that was not reached") { target.times.resize(3); }
  SECTION("a reference that misses the traced time") { skeleton.traced_time = skeleton.launch_time = 20s; }
  SECTION("calls that the skeleton leaves out") {
    skeleton.warnings.push_back({skeleton::Doubt::unmodelled_calls});
  }
  CHECK(predicted(skeleton, target).sigma_above > 1.3 * plain);
}

TEST_CASE("a killed run may have gone on much longer but hardly shorter") {
  auto skeleton = two_phases();
  skeleton.warnings.push_back({skeleton::Doubt::partial_trace});
  const auto runtime = predicted(skeleton, replay_on({}, skeleton));
  CHECK(runtime.high() > 20s);
  CHECK(runtime.low() > 9s);
}

TEST_CASE("the estimator abstains with a reason when the replays cannot be trusted") {
  auto skeleton = two_phases();
  skeleton::replay::Result target = replay_on({}, skeleton);
  SECTION("no reference") {
    skeleton.reference_replay.clear();
    CHECK_THAT(reason(skeleton, target), Contains("no reference"));
  }
  SECTION("another skeleton's result") {
    const skeleton::replay::Result other = replay_on({}, skeleton_of({exchange_window(1ms, 8, 1)}));
    CHECK_THAT(reason(skeleton, other), Contains("another skeleton"));
    CHECK_THROWS_WITH(skeleton::replay::attach_reference(skeleton, other), Contains("another skeleton"));
  }
  SECTION("a window that does not exist") {
    target.times.push_back({99, 1s});
    CHECK_THAT(reason(skeleton, target), Contains("another skeleton"));
  }
  SECTION("most of the run not reached") {
    target.times = {target.times[3]};
    CHECK_THAT(reason(skeleton, target), Contains("only 10% of the run"));
  }
  SECTION("a reference far from the traced time") {
    CHECK_THAT(reason(two_phases({.cpu_slowdown = 10}), target), Contains("but the run took 10.50 s"));
  }
}

TEST_CASE("whatever the windows took the prediction is positive and its interval finite") {
  const auto skeleton = two_phases();
  REQUIRE(rc::check([&] {
    skeleton::replay::Result target = replay_on({}, skeleton);
    for (skeleton::replay::WindowTime& time : target.times)
      time.elapsed = *rc::gen::inRange(0, 1'000'000) * 1us;
    target.startup = *rc::gen::inRange(0, 5'000) * 1ms;
    const auto runtime = predicted(skeleton, target);
    RC_ASSERT(runtime.low().count() > 0);
    RC_ASSERT(runtime.low() <= runtime.median);
    RC_ASSERT(std::isfinite(runtime.high().count()));
  }));
}

TEST_CASE("a replay result of version 1 is still read") {
  const skeleton::replay::Result stored = skeleton::replay::decode(
      core::read_file(source_path("tests/replayer/fixtures/result-v1"), skeleton::replay::kMaxResultBytes));
  skeleton::replay::Result written = replay_on({.cpu_slowdown = 2}, two_phases());
  written.calibration.has_quota = false;  // Version 1 does not say.
  CHECK(stored == written);
  CHECK(skeleton::replay::decode(encode(stored)) == stored);
}

TEST_CASE("a truncated or impossible replay result is refused") {
  skeleton::replay::Result result = replay_on({}, two_phases());
  const std::string bytes = encode(result);
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    CHECK_THROWS_AS(skeleton::replay::decode(bytes.substr(0, length)), core::FormatError);
  }
  SECTION("a time that is not a number") { result.times[0].elapsed = core::Seconds(std::nan("")); }
  SECTION("a negative time") { result.startup = -1s; }
  SECTION("no kernel speeds") { result.calibration.speeds.clear(); }
  SECTION("a working set of a terabyte") { result.calibration.speeds[0].working_set_bytes = 1ULL << 40U; }
  CHECK_THROWS_WITH(skeleton::replay::decode(encode(result)), Contains("out of range"));
}

}  // namespace skelcast::test::predicting
