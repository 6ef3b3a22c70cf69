#include "slurm/levers.hpp"

#include <rapidcheck.h>

#include <catch2/catch.hpp>

namespace skelcast::slurm {
namespace {

core::SlurmJob marked_job(const std::string& own_exclusions) {
  core::SlurmJob job{.admin_comment = core::with_mark("jobstats:abc", {.role = core::JobRole::user}),
                     .excluded_nodes = own_exclusions};
  job.set_mark(core::find_mark(job.admin_comment));
  return job;
}

void pull(core::SlurmJob& job, const Levers& levers) {
  if (const auto change = change_for(job, levers)) apply(*change, job);
  job.set_mark(job.mark);
}

const Levers kOnFirstClass{500, {}, core::NodeClassId{1}, "n[1,3-4]"};

}  // namespace

TEST_CASE("narrowing remembers the user's own exclusions, and keeps other tools' comments") {
  core::SlurmJob job = marked_job("n1");
  pull(job, kOnFirstClass);
  CHECK(job.excluded_nodes == "n[1,3-4]");
  CHECK(job.request.excluded_nodes == "n1");
  CHECK(job.site_factor == 500);
  CHECK_THAT(job.admin_comment, Catch::Contains("jobstats:abc"));
  CHECK_FALSE(change_for(job, kOnFirstClass));
}

TEST_CASE("a list that the user sets after Skelcast's is never touched again") {
  core::SlurmJob job = marked_job("");
  pull(job, kOnFirstClass);
  job.excluded_nodes = "n2";
  pull(job, {500, {}, core::NodeClassId{2}, "n[1-2]"});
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

TEST_CASE("a job that bore no mark bears none once its factor is taken back") {
  core::SlurmJob job;
  pull(job, {.site_factor = 9});
  CHECK(job.site_factor == 9);
  pull(job, {});
  CHECK(job.site_factor == 0);
  CHECK(job.admin_comment.empty());
}

TEST_CASE("after any series of moves, the default levers give back the job as it was submitted") {
  CHECK(rc::check([] {
    const auto hostlist = rc::gen::element<std::string>("", "n1", "n[2-3]", "n4,gpu[01-02]", "n[1,4]");
    const core::SlurmJob submitted = marked_job(*hostlist);
    core::SlurmJob job = submitted;
    for (int moves = *rc::gen::inRange(1, 8); moves > 0; --moves) {
      Levers levers{.site_factor = *rc::gen::inRange(0, 1000), .moves = 1};
      if (*rc::gen::arbitrary<bool>()) levers.promotion = {.ahead_of = core::JobId{3}};
      if (*rc::gen::arbitrary<bool>()) levers.placed_on = core::NodeClassId{*rc::gen::inRange(1U, 4U)};
      levers.excluded_nodes = *hostlist;
      pull(job, levers);
    }
    pull(job, {});
    RC_ASSERT(job.excluded_nodes == submitted.excluded_nodes);
    RC_ASSERT(job.site_factor == 0);
    RC_ASSERT(job.admin_comment == submitted.admin_comment);
  }));
}

}  // namespace skelcast::slurm
