// Placement over node classes, and the forecast of waits that it rests on.
#include "scheduling/placement.hpp"

#include <rapidcheck.h>

#include <algorithm>
#include <catch2/catch.hpp>

namespace skelcast::scheduling::placement_tests {

using namespace std::chrono_literals;
using core::Seconds;

constexpr core::NodeClassId kFast{1};
constexpr core::NodeClassId kSlow{2};

/// Two classes of four processors, each wholly free after the given time.
std::vector<ClassCapacity> free_after(Seconds fast, Seconds slow) {
  return {{kFast, 0, {{fast, 4}}}, {kSlow, 0, {{slow, 4}}}};
}

PlacementRequest taking(Seconds on_fast, Seconds on_slow, Seconds limit = 10h) {
  return {.options = {{kFast, 4, core::RuntimeDistribution{on_fast, 0.05, 0.05}},
                      {kSlow, 4, core::RuntimeDistribution{on_slow, 0.05, 0.05}}},
          .time_limit = limit};
}

Placement place(const std::vector<ClassCapacity>& classes, const PlacementRequest& request) {
  return place_queue(classes, std::span(&request, 1)).at(0);
}

TEST_CASE("a job waits for the fast class only while that finishes it sooner") {
  CHECK(place(free_after(0s, 0s), taking(100s, 300s)).node_class == kFast);
  CHECK(place(free_after(150s, 0s), taking(100s, 300s)).node_class == kFast);
  CHECK(place(free_after(250s, 0s), taking(100s, 300s)).node_class == kSlow);
}

TEST_CASE("a job does not wait for a fast class whose free nodes are not for it") {
  PlacementRequest request = taking(100s, 300s);
  request.options.front().not_before = 250s;
  CHECK(place(free_after(0s, 0s), request).node_class == kSlow);
}

TEST_CASE("a job is kept off a class where it would overrun its limit") {
  const Placement placement = place(free_after(5h, 0s), taking(100s, 300s, 200s));
  CHECK(placement.node_class == kFast);
  CHECK(placement.reason == PlacementReason::avoids_overrun);
  CHECK(placement.wait == 5h);
}

TEST_CASE("a job that would overrun anywhere goes where it gets furthest") {
  CHECK(place(free_after(1h, 0s), taking(300s, 900s, 200s)).node_class == kFast);
}

TEST_CASE("a much wider interval loses to a slightly longer median") {
  PlacementRequest request = taking(100s, 120s);
  request.options[0].runtime = core::RuntimeDistribution{100s, 1, 1};
  CHECK(place(free_after(0s, 0s), request).node_class == kSlow);
}

TEST_CASE("a job is not narrowed without a reason") {
  CHECK(place(free_after(0s, 1h), taking(100s, 104s)).reason == PlacementReason::classes_alike);
  CHECK_FALSE(place(free_after(0s, 1h), taking(100s, 104s)).node_class);

  PlacementRequest half_known = taking(100s, 300s);
  half_known.options[1].runtime.reset();
  CHECK(place(free_after(0s, 0s), half_known).reason == PlacementReason::too_little_evidence);

  PlacementRequest too_wide_for_fast = taking(100s, 300s);
  too_wide_for_fast.options[0].processors = 5;
  CHECK(place(free_after(0s, 0s), too_wide_for_fast).reason == PlacementReason::no_choice);
  CHECK_FALSE(place(free_after(0s, 0s), {}).node_class);
}

TEST_CASE("a job that has no move left stays, until waiting costs it more than a slower class would") {
  PlacementRequest request = taking(100s, 300s);
  request.current = kFast;
  request.may_move = false;
  CHECK(place(free_after(280s, 10s), request).node_class == kFast);
  CHECK_FALSE(place(free_after(1h, 10s), request).node_class);
  request.may_move = true;
  CHECK(place(free_after(1h, 10s), request).node_class == kSlow);
}

TEST_CASE("a small gain moves a job to idle nodes but not to another queue") {
  PlacementRequest request = taking(1000s, 2000s);
  request.current = kFast;
  CHECK(place(free_after(1200s, 100s), request).reason == PlacementReason::not_worth_moving);
  CHECK(place(free_after(1200s, 100s), request).node_class == kFast);
  CHECK(place(free_after(1100s, 0s), request).node_class == kSlow);
  CHECK(place(free_after(4000s, 100s), request).node_class == kSlow);
}

TEST_CASE("a job does not change queues for seconds, nor give up its class for a worse one") {
  PlacementRequest brief = taking(2s, 4s);
  brief.current = kFast;
  CHECK(place(free_after(30s, 1s), brief).node_class == kFast);

  PlacementRequest request = taking(1000s, 1200s);
  constexpr core::NodeClassId kSlowest{3};
  request.options.push_back({kSlowest, 4, core::RuntimeDistribution{9000s, 0.05, 0.05}});
  request.current = kFast;
  request.may_move = false;
  std::vector classes = free_after(5000s, 0s);
  classes.insert(classes.begin(), {kSlowest, 4, {}});
  std::rotate(request.options.begin(), request.options.begin() + 2, request.options.end());
  CHECK(place(classes, request).node_class == kFast);
}

TEST_CASE("a long queue spreads over the classes in proportion to their speed") {
  const std::vector queue(400, taking(100s, 300s));
  const auto placements = place_queue(free_after(0s, 0s), queue);
  const auto on_fast = std::ranges::count(placements, std::optional(kFast), &Placement::node_class);
  CHECK(static_cast<double>(on_fast) == Approx(300).margin(3));
}

TEST_CASE("a job leaves a class that suits it badly to the queue that it suits, but not for long") {
  std::vector queue(8, taking(200s, 100s));
  queue.front() = taking(100s, 300s);
  const auto first = [&](Seconds wait_for_fast) {
    return place_queue(free_after(wait_for_fast, 0s), queue).front();
  };
  CHECK(first(250s).node_class == kFast);
  CHECK(first(250s).reason == PlacementReason::avoids_waste);
  queue.resize(400, queue.back());
  CHECK(first(1000s).node_class == kSlow);
  queue.front().waited = 2h;
  CHECK(first(250s).node_class == kSlow);
}

TEST_CASE("a job takes a class that suits it badly when that delays nobody") {
  std::vector queue(8, taking(200s, 100s));
  std::vector classes = free_after(250s, 0s);
  SECTION("the others are held") {
    for (PlacementRequest& other : queue) other.ready = false;
  }
  SECTION("they wait for another class") {
    for (PlacementRequest& other : queue) other.current = kFast;
  }
  SECTION("it has room for all") { classes.back().free_processors = 32; }
  queue.front() = taking(100s, 300s);
  CHECK(place_queue(classes, queue).front().node_class == kSlow);
}

TEST_CASE("a job whose limit fits before a blocked job is forecast to start now") {
  ClassForecast forecast({kFast, 2, {{1h, 2}}});
  forecast.book(4, 2h, 1h);
  CHECK(forecast.wait_for(2, 30min) == 0s);
  CHECK(forecast.wait_for(2, 90min) == 2h);
  CHECK_FALSE(forecast.wait_for(5, 1min));
}

TEST_CASE("a running job is expected to take what is left of its prediction, within its limit") {
  const core::RuntimeDistribution runtime{100s, 0.1, 0.1};
  CHECK(expected_remaining(runtime, 20s, 1h).count() == Approx(80).margin(1));
  CHECK(expected_remaining(runtime, 500s, 1h) == 500s);
  CHECK(expected_remaining(runtime, 500s, 600s) == 100s);
  CHECK(expected_remaining(std::nullopt, 20s, 1h) == 3580s);
}

TEST_CASE("a forecast keeps every processor however many jobs are booked") {
  REQUIRE(rc::check([](const std::vector<std::uint16_t>& runtimes) {
    constexpr std::uint32_t kProcessors = 1000;
    ClassForecast forecast({kFast, kProcessors, {}});
    Seconds work{0};
    for (std::uint32_t round = 1; round <= 8; ++round) {
      for (const std::uint16_t runtime : runtimes) {
        forecast.book(round, 0s, Seconds{runtime});
        work += Seconds{runtime} * round;
      }
    }
    RC_ASSERT(forecast.wait_for(kProcessors, 0s) >= work / kProcessors - 1ms);
    RC_ASSERT(!forecast.wait_for(kProcessors + 1, 0s));
  }));
}

}  // namespace skelcast::scheduling::placement_tests
