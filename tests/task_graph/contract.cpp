// Contracts against running totals that are made to order.
#include "estimator/contract.hpp"

#include <catch2/catch.hpp>

#include "tests/task_graph/programs.hpp"

namespace skelcast::test {
namespace {

using estimator::ContractState;

/// 1,000 reductions in 100 s.
skeleton::Skeleton reducing(std::uint64_t bytes) {
  return repeated(2, 1000, 100, [=](skeleton::Rank) -> Operations {
    return {computing(0.1),
            skeleton::Collective{.kind = skeleton::CollectiveKind::allreduce, .bytes = bytes}};
  });
}

struct SoFar {
  double seconds = 0;
  std::uint64_t operations = 0;
  std::uint64_t bytes_each = 8000;
  double cpu_share = 1;
  std::int32_t ranks = 2;
};

estimator::ContractVerdict judge(const SoFar& run, const skeleton::Skeleton& program = reducing(8000),
                                 double predicted_seconds = 100) {
  trace::Progress progress;
  progress.header.ranks = run.ranks;
  progress.header.end = progress.header.init_end + computing(run.seconds).cpu_time;
  progress.totals.cpu = computing(run.seconds * run.cpu_share).cpu_time;
  progress.totals.activity = {.operations = run.operations,
                              .collective_bytes = run.operations * run.bytes_each};
  return estimator::check_contract(
      estimator::draw_contract(program, {core::Seconds{predicted_seconds}, 0.05, 0.05}), progress);
}

TEST_CASE("a job near the pace that its class should give keeps its contract") {
  CHECK(judge({30, 300}).state == ContractState::kept);
  CHECK(judge({30, 260}).state == ContractState::kept);
  CHECK(judge({30, 100}, reducing(8000), 300).state == ContractState::kept);
}

TEST_CASE("a job is held to the operations that were counted, where its windows stand for fewer") {
  skeleton::Skeleton program = reducing(8000);
  CHECK(judge({98, 1570}, program).state == ContractState::changed_input);
  program.totals.collectives = 3200;
  CHECK(judge({98, 1570}, program).state == ContractState::kept);
}

TEST_CASE("nothing is judged in a job's first moments") {
  CHECK(judge({5, 0}).state == ContractState::too_early);
}

TEST_CASE("membership falls by degrees before a contract breaks") {
  const estimator::ContractVerdict verdict = judge({30, 225});
  CHECK_FALSE(verdict.is_broken());
  CHECK(verdict.memberships.pace == Approx(0.71).margin(0.02));
}

TEST_CASE("half the pace blames the node with the old message sizes, and the input with new ones") {
  const estimator::ContractVerdict slow = judge({30, 150});
  CHECK(slow.state == ContractState::slow_node);
  CHECK(slow.reason == "slow node: 0.50 x the expected pace, with the same message sizes");
  CHECK(judge({30, 150, 16000}).state == ContractState::changed_input);
}

TEST_CASE("more steps, a faster pace or other ranks are a changed input") {
  CHECK(judge({150, 1500}).state == ContractState::changed_input);
  CHECK(judge({30, 700}).state == ContractState::changed_input);
  CHECK(judge({30, 700}).reason == "changed input, or too long a prediction: 2.33 x the expected pace");
  CHECK(judge({.seconds = 30, .operations = 300, .ranks = 4}).state == ContractState::changed_input);
}

TEST_CASE("with tiny messages the node is blamed only when the job is starved of CPU") {
  CHECK(judge({30, 150, 8}, reducing(8)).state == ContractState::broken);
  CHECK(judge({30, 150, 8, 0.5}, reducing(8)).state == ContractState::slow_node);
}

TEST_CASE("a long silent set-up breaks no contract that expects one") {
  skeleton::Skeleton program = reducing(8000);
  program.windows[0].traced_duration /= 2;
  const skeleton::Window set_up{.traced_duration = std::chrono::seconds{50},
                                .operations = {{computing(50)}, {}}};
  program.windows.insert(program.windows.begin(), set_up);
  CHECK(judge({40, 0}, program).state == ContractState::kept);
  CHECK(judge({200, 0}, program).is_broken());
}

TEST_CASE("a job that hardly communicates breaks its contract by running over") {
  const auto program = repeated(2, 1, 100, [](skeleton::Rank) -> Operations { return {computing(100)}; });
  CHECK(judge({90, 0}, program).state == ContractState::kept);
  CHECK(judge({160, 0}, program).is_broken());
}

}  // namespace
}  // namespace skelcast::test
