// The task graph against closed forms.
#include "estimator/task_graph/task_graph.hpp"

#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <random>

#include "tests/task_graph/programs.hpp"

namespace skelcast::test {
namespace {

using estimator::GraphTarget;
using estimator::ProblemScaling;
using namespace skeleton;

core::RuntimeDistribution predicted(const Skeleton& program, const GraphTarget& target,
                                    const core::NodeRates& traced_on = instant_links()) {
  return std::get<core::RuntimeDistribution>(estimator::predict_from_task_graph(program, traced_on, target));
}

double seconds_on(const Skeleton& program, const GraphTarget& target) {
  return predicted(program, target).median.count();
}

std::string abstention(const Skeleton& program, const GraphTarget& target) {
  return std::get<core::Abstention>(estimator::predict_from_task_graph(program, instant_links(), target))
      .reason;
}

core::NodeRates with_link(double latency, double bytes_per_second, double burst_bytes = 0) {
  core::NodeRates rates = instant_links();
  rates.between_nodes = {core::Seconds{latency}, bytes_per_second, burst_bytes};
  return rates;
}

/// 100 steps of 10 ms, each ending with a message to the next rank.
Skeleton ring(Rank ranks, std::uint64_t bytes) {
  return repeated(ranks, 100, 1, [=](Rank rank) -> Operations {
    return {computing(0.01), Receive{.peer = (rank + ranks - 1) % ranks, .bytes = bytes, .request = 0},
            Send{.peer = (rank + 1) % ranks, .bytes = bytes}, Wait{{0}}};
  });
}

double harmonic_number(int count) {
  double sum = 0;
  for (int term = 1; term <= count; ++term) sum += 1.0 / term;
  return sum;
}

TEST_CASE("waiting at a barrier grows as the maximum of n exponentials") {
  constexpr int kSteps = 2000;
  std::mt19937_64 random(1);
  std::exponential_distribution<double> phase(1000);
  const Skeleton program = repeated(4, 1, kSteps * 0.001 * harmonic_number(4), [&](Rank) {
    Operations steps;
    for (int step = 0; step < kSteps; ++step)
      steps.insert(steps.end(), {computing(phase(random)), Collective{}});
    return steps;
  });
  const int ranks = GENERATE(2, 32, 512);
  const GraphTarget target{instant_links(), static_cast<std::uint32_t>(ranks), 0, ProblemScaling::weak};
  CHECK(seconds_on(program, target) == Approx(kSteps * 0.001 * harmonic_number(ranks)).epsilon(0.05));
}

TEST_CASE("a ring's step takes its computing, the latency and the bytes over the bandwidth") {
  CHECK(seconds_on(ring(4, 1'000'000), {instant_links()}) == Approx(1));
  CHECK(seconds_on(ring(4, 1'000'000), {instant_links(0.5)}) == Approx(2));
  CHECK(seconds_on(ring(4, 1'000'000), {with_link(0.001, 1e8)}) == Approx(100 * (0.01 + 0.001 + 0.01)));
  CHECK(seconds_on(ring(4, 1'000'000), {with_link(0, 1e8, 4e5)}) == Approx(100 * (0.01 + 0.006)));
  CHECK(seconds_on(ring(4, 1'000'000), {with_link(0.001, 1e8), 4, 1}) == Approx(1));
}

TEST_CASE("a transfer that overlaps computing costs only what outlasts it") {
  const Skeleton program = repeated(2, 100, 1, [](Rank rank) -> Operations {
    return {Receive{.peer = 1 - rank, .bytes = 1'000'000, .request = 0},
            Send{.peer = 1 - rank, .bytes = 1'000'000, .request = 1}, computing(0.01), Wait{{0, 1}}};
  });
  CHECK(seconds_on(program, {with_link(0, 2e8)}) == Approx(1));
  CHECK(seconds_on(program, {with_link(0, 5e7)}) == Approx(2));
}

TEST_CASE("a pipeline pays the latency once for each stage") {
  const Skeleton program = repeated(5, 1, 0.05, [](Rank rank) {
    Operations steps{computing(0.01)};
    if (rank > 0) steps.insert(steps.begin(), Receive{.peer = rank - 1, .bytes = 8});
    if (rank < 4) steps.emplace_back(Send{.peer = rank + 1, .bytes = 8});
    return steps;
  });
  CHECK(seconds_on(program, {with_link(0.1, 1e18)}) == Approx(0.05 + 4 * 0.1));
}

TEST_CASE("ranks on one node share its link in an all-to-all") {
  const Skeleton program = repeated(4, 1, 1, [](Rank) -> Operations {
    return {computing(1), Collective{.kind = CollectiveKind::alltoall, .bytes = 1'000'000}};
  });
  CHECK(seconds_on(program, {with_link(0, 1e6), 4, 4}) == Approx(1 + 3));
  CHECK(seconds_on(program, {with_link(0, 1e6), 4, 2}) == Approx(1 + 2 * 2));
}

TEST_CASE("time asleep does not scale with the CPU, but time that a quota withheld does") {
  Skeleton program = repeated(1, 1, 10, [](Rank) -> Operations {
    return {Compute{.cpu_time = std::chrono::seconds{4}, .off_cpu_time = std::chrono::seconds{6}}};
  });
  program.totals = {.compute_time = std::chrono::seconds{10}, .cpu_time = std::chrono::seconds{4}};
  CHECK(seconds_on(program, {instant_links(2)}) == Approx(2 + 6));

  core::NodeRates throttled = instant_links(0.4);
  throttled.kernels.cpu_share = 0.4;
  CHECK(predicted(program, {instant_links()}, throttled).median.count() == Approx(4));
}

TEST_CASE("a ring scales to rank counts never traced, less surely the further it goes") {
  const Skeleton program = ring(4, 1'000'000);
  const core::NodeRates rates = with_link(0, 1e8);
  CHECK(seconds_on(program, {rates, 40}) == Approx(100 * (0.001 + 0.01)).epsilon(0.01));
  CHECK(seconds_on(program, {rates, 40, 0, ProblemScaling::weak}) == Approx(2).epsilon(0.01));
  CHECK(predicted(program, {rates, 400}).sigma_above > predicted(program, {rates, 8}).sigma_above);
}

TEST_CASE("a stencil's halos shrink with its blocks") {
  Skeleton program = repeated(16, 1, 1, [](Rank rank) -> Operations {
    return {computing(1), Receive{.peer = (rank + 12) % 16, .bytes = 1'000'000, .request = 0},
            Send{.peer = (rank + 4) % 16, .bytes = 1'000'000}, Wait{{0}}};
  });
  program.pattern = {.kind = PatternKind::stencil_2d, .extents = {4, 4, 1}};
  CHECK(seconds_on(program, {with_link(0, 1e6), 64}) == Approx(1.0 / 4 + 1.0 / 2).epsilon(0.01));
}

TEST_CASE("the task graph abstains, with the reason, where it would be guessing") {
  Skeleton program = ring(4, 8);
  CHECK_THAT(abstention(program, {}), Catch::Contains("not been surveyed"));
  CHECK_THAT(abstention(program, {with_link(0, 0)}), Catch::Contains("no link"));
  CHECK_THAT(abstention(program, {instant_links(), 1'000'000}), Catch::Contains("at most"));
  program.pattern.kind = PatternKind::irregular;
  CHECK_THAT(abstention(program, {instant_links(), 8}), Catch::Contains("irregular"));
  program.warnings.push_back({Doubt::partial_trace, "killed"});
  CHECK_THAT(abstention(program, {instant_links()}), Catch::Contains("did not finish"));
}

TEST_CASE("a slower link or CPU never shortens a prediction") {
  CHECK(rc::check([] {
    const Skeleton program = ring(*rc::gen::inRange(2, 6), *rc::gen::inRange(0, 200'000));
    const auto ranks = *rc::gen::inRange(1U, 9U);
    const double bandwidth = 1e6 * *rc::gen::inRange(1, 1000);
    const double fast = seconds_on(program, {with_link(1e-5, bandwidth), ranks});
    RC_ASSERT(seconds_on(program, {with_link(1e-5, bandwidth / 2), ranks}) >= fast);
    core::NodeRates slow_cpu = with_link(1e-5, bandwidth);
    slow_cpu.kernels[core::Kernel::simd] = 0.5;
    RC_ASSERT(seconds_on(program, {slow_cpu, ranks}) > fast);
  }));
}

}  // namespace
}  // namespace skelcast::test
