// The plugins' decisions, for the cases that are awkward to stage on a cluster.

#include <catch2/catch.hpp>

#include "core/job/mark.hpp"
#include "slurm_plugin/job_submit/advisor.hpp"
#include "slurm_plugin/site_factor/factor_table.hpp"

namespace skelcast::plugin::decisions {
namespace {

using namespace std::chrono_literals;

constexpr core::Instant kWritten{1000s};
constexpr core::JobId kJob{7};
constexpr core::NodeClassId kSteady{1};
constexpr core::NodeClassId kErratic{2};

/// The erratic class is faster on average, but has the higher upper bound.
core::Snapshot two_classes() {
  return {.expires = kWritten + 30s,
          .classes = {{kSteady, 4, "b[1-4]"}, {kErratic, 4, "a[1-4]"}},
          .known = {{core::UserId{1}, {0, 9}, 100, 2, {{kErratic, 900}, {kSteady, 500}}}}};
}

std::optional<std::int32_t> new_factor(const FactorTable& table, const core::JobMark& mark,
                                       core::Instant submitted = kWritten - 1min) {
  const std::string comment = core::with_mark("", mark);
  const auto change = table.change_for(
      {.id = kJob, .submitted = submitted, .site_factor = mark.site_factor, .admin_comment = comment});
  return change ? std::optional{change->site_factor} : std::nullopt;
}

}  // namespace

TEST_CASE("a job is steered past a class where it could overrun its limit") {
  Advisor advisor;
  advisor.adopt(two_classes(), kWritten);
  Enquiry enquiry{.user = core::UserId{1}, .submit_key = {0, 9}, .time_limit = 10min, .may_steer = true};
  CHECK(advisor.advise(enquiry).node_class == kSteady);
  enquiry.time_limit.reset();
  CHECK(advisor.advise(enquiry).node_class == kErratic);
}

TEST_CASE("a snapshot from before a reconfigure gives a bonus but names no nodes") {
  Advisor advisor;
  advisor.adopt(two_classes(), kWritten);
  const Advice advice = advisor.advise(
      {.user = core::UserId{1}, .submit_key = {0, 9}, .may_steer = true, .configured = kWritten + 1s});
  CHECK(advice.site_factor == 100);
  CHECK_FALSE(advice.node_class);
}

TEST_CASE("another user's job with the same key gets no advice") {
  Advisor advisor;
  advisor.adopt(two_classes(), kWritten);
  CHECK(advisor.advise({.user = core::UserId{2}, .submit_key = {0, 9}}).site_factor == 0);
}

TEST_CASE("an unlisted job loses its bonus, unless it is newer than the daemon's last look") {
  const FactorTable table{{}, kWritten};
  CHECK(new_factor(table, {.site_factor = 100}) == 0);
  CHECK_FALSE(new_factor(table, {.site_factor = 100}, kWritten));
}

TEST_CASE("a promotion's boost is left to a live daemon, and lapses without one") {
  const core::JobMark promoted{.site_factor = 1'000'000, .promoted = true};
  CHECK_FALSE(new_factor(FactorTable{{{kJob, 5}}, kWritten}, promoted));
  CHECK(new_factor(FactorTable{}, promoted) == 0);
}

TEST_CASE("probes, surveys, opted-out and unmarked jobs keep their factor") {
  const FactorTable table{{{kJob, 5}}, kWritten};
  CHECK(new_factor(table, {}) == 5);
  for (const auto role : {core::JobRole::probe, core::JobRole::survey, core::JobRole::opted_out}) {
    CHECK_FALSE(new_factor(table, {.role = role}));
  }
  CHECK_FALSE(table.change_for({.id = kJob, .admin_comment = "JS1:abc"}));
}

}  // namespace skelcast::plugin::decisions
