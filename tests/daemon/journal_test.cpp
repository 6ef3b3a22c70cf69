#include "daemon/steering/journal.hpp"

#include <catch2/catch.hpp>

#include "tests/daemon/two_classes.hpp"

namespace skelcast::daemon {

TEST_CASE("a factor that grows for one reason is one entry, which keeps the first old value") {
  const TwoClasses cluster;
  const NodeMap nodes{cluster.state, cluster.classes};
  TrackedJob job{.slurm = eight_tasks()};
  job.slurm.mark.emplace();
  PlannedJob plan{&job.slurm, &job};
  for (const std::int32_t factor : {10, 20, 40, 80}) {
    plan.levers.site_factor = factor;
    journal_intended(*plan.tracked, plan.levers, &plan, nodes);
  }
  const std::vector<core::Action>& actions = job.record.actions;
  REQUIRE(actions.size() == 1);
  CHECK(actions[0].before == "0");
  CHECK(actions[0].after == "80");

  plan.standing.penalised = true;
  plan.levers.site_factor = 0;
  journal_intended(*plan.tracked, plan.levers, &plan, nodes);
  REQUIRE(actions.size() == 2);
  CHECK(actions[1].before == "80");
  CHECK(actions[1].after == "0");
}

}  // namespace skelcast::daemon
