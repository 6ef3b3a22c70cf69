#include "slurm/levers.hpp"

#include <rapidcheck.h>

#include <catch2/catch.hpp>

namespace skelcast::daemon {
namespace {

core::SlurmJob marked_job(const std::string& own_exclusions) {
  core::SlurmJob job{.admin_comment = core::with_mark("jobstats:abc", {}), .excluded_nodes = own_exclusions};
  job.mark = core::find_mark(job.admin_comment);
  return job;
}

void pull(core::SlurmJob& job, const slurm::Levers& levers) {
  if (const auto change = slurm::change_for(job, levers)) apply(*change, job);
}

const slurm::Levers kOnFirstClass{500, false, core::NodeClassId{1}, "n[3-4]"};

}  // namespace

TEST_CASE("narrowing adds to the user's own exclusions, and keeps other tools' comments") {
  core::SlurmJob job = marked_job("n1");
  pull(job, kOnFirstClass);
  CHECK(job.excluded_nodes == "n[1,3-4]");
  CHECK(slurm::users_exclusions(job) == "n1");
  CHECK(job.site_factor == 500);
  CHECK_THAT(job.admin_comment, Catch::Contains("jobstats:abc"));
  CHECK_FALSE(slurm::change_for(job, kOnFirstClass));
}

TEST_CASE("a list that the user sets after Skelcast's is never touched again") {
  core::SlurmJob job = marked_job("");
  pull(job, kOnFirstClass);
  job.excluded_nodes = "n2";
  pull(job, {500, false, core::NodeClassId{2}, "n[1-2]"});
  pull(job, {});
  CHECK(job.excluded_nodes == "n2");
  CHECK(job.site_factor == 0);
}

TEST_CASE("a site factor that an administrator set by hand is left alone") {
  core::SlurmJob job = marked_job("");
  job.site_factor = 77;
  pull(job, kOnFirstClass);
  pull(job, {});
  CHECK(job.site_factor == 77);
}

TEST_CASE("a job without a mark is never changed") {
  CHECK_FALSE(change_for(core::SlurmJob{}, kOnFirstClass));
}

TEST_CASE("after any series of moves, the default levers give back the job as it was submitted") {
  CHECK(rc::check([] {
    const auto hostlist = rc::gen::element<std::string>("", "n1", "n[2-3]", "n4,gpu[01-02]", "n[1,4]");
    const core::SlurmJob submitted = marked_job(*hostlist);
    core::SlurmJob job = submitted;
    for (int moves = *rc::gen::inRange(1, 8); moves > 0; --moves) {
      slurm::Levers levers{*rc::gen::inRange(0, 1000), *rc::gen::arbitrary<bool>()};
      if (*rc::gen::arbitrary<bool>()) levers.placed_on = core::NodeClassId{*rc::gen::inRange(1U, 4U)};
      levers.other_nodes = *hostlist;
      pull(job, levers);
    }
    pull(job, {});
    RC_ASSERT(job.excluded_nodes == submitted.excluded_nodes);
    RC_ASSERT(job.site_factor == 0);
    RC_ASSERT(job.admin_comment == submitted.admin_comment);
  }));
}

}  // namespace skelcast::daemon
