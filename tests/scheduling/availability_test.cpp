#include "scheduling/availability.hpp"

#include <catch2/catch.hpp>

#include "tests/scheduling/two_classes.hpp"

namespace skelcast::scheduling::availability_tests {
namespace {

using namespace std::chrono_literals;
using Waits = std::vector<core::Seconds>;

/// On the small class and on the large.
Waits least_waits_of(const core::JobRequest& job, const TwoClasses& cluster, const std::string& busy = "") {
  const NodeMap nodes{cluster.state, cluster.classes};
  std::vector<RunningJob> running;
  if (!busy.empty()) running.push_back({.nodes = &nodes.set_of(busy), .processors = 16, .time_limit = 1h});
  return Availability{nodes, running, {}, cluster.state.now}.least_waits(nodes.fit(job), job.time_limit);
}

}  // namespace

TEST_CASE("idle nodes that a job may not use do not shorten its wait") {
  TwoClasses cluster;
  cluster.state.nodes[3].allocated_cpus = 16;
  core::JobRequest job = eight_tasks();
  CHECK(least_waits_of(job, cluster, "b1") == Waits{0s, 0s});
  job.excluded_nodes = "b2";
  CHECK(least_waits_of(job, cluster, "b1") == Waits{0s, 1h});
}

TEST_CASE("a job waits for the end of a reservation that it would run into") {
  TwoClasses cluster;
  const core::Instant now = cluster.state.now;
  cluster.state.reservations.push_back({"course", {"b1", "b2"}, now + 1h, now + 9h});
  core::JobRequest job = eight_tasks();
  job.time_limit = 30min;
  CHECK(least_waits_of(job, cluster) == Waits{0s, 0s});
  job.time_limit = 2h;
  CHECK(least_waits_of(job, cluster) == Waits{0s, 9h});

  cluster.state.reservations.front().name = "skelcast_17";
  CHECK(least_waits_of(job, cluster) == Waits{0s, 0s});
}

TEST_CASE("a job whose nodes have come free holds nobody up, though its end has not been seen") {
  TwoClasses cluster;
  const bool has_ended = GENERATE(false, true);
  cluster.state.nodes[3].allocated_cpus = has_ended ? 0 : 16;
  cluster.state.nodes[4].allocated_cpus = 16;
  const NodeMap nodes{cluster.state, cluster.classes};
  const std::vector<RunningJob> running{
      {.nodes = &nodes.set_of("b1"), .processors = 16},
      {.nodes = &nodes.set_of("b2"), .processors = 16, .promotion = core::Promotion{}}};
  const Availability availability{nodes, running, {}, cluster.state.now};
  CHECK(availability.is_held_up(nodes.set_of("b[1-2]"), {.processors = 32}) != has_ended);
}

}  // namespace skelcast::scheduling::availability_tests
