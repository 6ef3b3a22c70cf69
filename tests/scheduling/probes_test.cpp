#include "scheduling/probes.hpp"

#include <catch2/catch.hpp>

#include "tests/scheduling/two_classes.hpp"

namespace skelcast::scheduling::probes_tests {

using namespace std::chrono_literals;

struct Scene {
  TwoClasses cluster;
  NodeMap nodes{cluster.state, cluster.classes};
  core::JobRequest request = eight_tasks();
  ProbeBudget budget{{.cluster_nodes = 5}, {}, 1h};
  Probes probes{{{core::UserId{1}, kSmall, &nodes.fit(request), 2, 2min}}, {}, 8, &budget};
  Jobs jobs;

  [[nodiscard]] ProbePlan plan() const { return plan_probes(nodes, jobs, probes, {}); }
};

TEST_CASE_METHOD(Scene, "a probe takes neither an outlier nor nodes that a waiting job needs") {
  CHECK(nodes.names_of(plan().start.at(0).nodes) == std::vector<std::string>{"s2", "s3"});

  jobs.waiting.push_back({.request = &request, .fit = &nodes.fit(request)});
  CHECK(plan().start.size() == 1);

  request.partitions = "small";
  jobs.waiting[0].fit = &nodes.fit(request);
  CHECK(plan().start.empty());
  probes.under_way = {nodes.set_of("s[2-3]")};
  CHECK(plan().give_way == std::vector<std::size_t>{0});
}

TEST_CASE_METHOD(Scene, "whoever has had least of the budget is probed first") {
  probes.wanted.push_back(probes.wanted[0]);
  probes.wanted[1].user = core::UserId{2};
  budget.charge(core::UserId{1}, 1min, {});
  REQUIRE(plan().start.size() == 1);
  CHECK(plan().start[0].wanted == 1);
}

}  // namespace skelcast::scheduling::probes_tests
