// The plugins' decisions, for the cases that are awkward to stage on a cluster.

#include <catch2/catch.hpp>

#include "slurm_plugin/site_factor/job_change.hpp"

namespace skelcast::plugin::decisions {

constexpr core::JobId kJob{7};

TEST_CASE("an unlisted job loses its bonus, and a factor that was set by hand stays") {
  const std::string comment = core::with_mark("", {.site_factor = 100});
  CHECK(change_for({kJob, 100, "", comment}, {}, Standing::live).value().site_factor == 0);
  CHECK_FALSE(change_for({kJob, 42, "", comment}, {.jobs = {{kJob, 5, 100}}}, Standing::live));
}

TEST_CASE("a promotion's boost is left to a live daemon, and lapses without one") {
  const std::string comment = core::with_mark("", {.site_factor = 1'000'000});
  const core::Snapshot snapshot{.jobs = {{.job = kJob, .site_factor = 5, .promoted = true}}};
  CHECK_FALSE(change_for({kJob, 1'000'000, "", comment}, snapshot, Standing::live));
  CHECK(change_for({kJob, 1'000'000, "", comment}, snapshot, Standing::lapsed).value().site_factor == 0);
}

TEST_CASE("a narrowed job is widened once nobody checks its inputs, or it names a node that is gone") {
  const std::string comment = core::with_mark("", {.placed_on = core::NodeClassId{1},
                                                   .user_exclusions = "n1",
                                                   .written_exclusions = core::digest_of("n[1-2]")});
  const Standing standing = GENERATE(Standing::lapsed, Standing::names_a_lost_node);
  CHECK_FALSE(change_for({kJob, 0, "n[1-2]", comment}, {}, Standing::live));
  CHECK(change_for({kJob, 0, "n[1-2]", comment}, {}, standing).value().excluded_nodes == "n1");
  CHECK_FALSE(change_for({kJob, 0, "n9", comment}, {}, standing));
}

}  // namespace skelcast::plugin::decisions
