// The scores behind `skelcast accuracy`.
#include "estimator/accuracy.hpp"

#include <algorithm>

#include "tests/estimator/examples.hpp"

namespace skelcast::estimator::examples {
namespace {

AccuracyRow row_of(const AccuracyTally& tally, const std::string& source) {
  const std::vector<AccuracyRow> rows = tally.rows();
  const auto row = std::ranges::find(rows, source, &AccuracyRow::source);
  REQUIRE(row != rows.end());
  return *row;
}

core::Outcome ended_at(int submitted, int elapsed) {
  core::Outcome outcome = outcome_of(logged_job(1000), elapsed);
  outcome.features.submitted = core::Instant{std::chrono::seconds{submitted}};
  outcome.ended = core::Instant{std::chrono::seconds{submitted + elapsed}};
  return outcome;
}

}  // namespace

TEST_CASE("each source is scored on the jobs that it predicted") {
  AccuracyTally tally;
  for (const double seconds : {100, 200, 50}) {
    core::Outcome outcome = outcome_of(logged_job(1000), seconds);
    outcome.predictions = {said_by(core::Source::probe, 100, 0.1)};
    outcome.answer = said_by(core::Source::probe, seconds, 0.1);
    tally.add(outcome);
  }
  const AccuracyRow probe = row_of(tally, "probe");
  CHECK(probe.jobs == 3);
  CHECK(probe.accuracy == Approx(2.0 / 3));
  CHECK(probe.median_error == Approx(0.5));
  CHECK(probe.coverage_90 == Approx(2.0 / 3));
  CHECK(probe.interval_coverage.value_or(0) == Approx(1.0 / 3));
  CHECK(row_of(tally, "answer").accuracy == Approx(1));
  CHECK(row_of(tally, "model").jobs == 0);
  CHECK(row_of(tally, "time limit").accuracy == Approx(0.35 / 3));
}

TEST_CASE("the last-two baseline sees only jobs that had ended at submission") {
  AccuracyTally tally;
  tally.add(ended_at(0, 100));
  tally.add(ended_at(0, 300));
  tally.add(ended_at(0, 500));
  tally.add(ended_at(400, 200));
  CHECK(row_of(tally, "last two").accuracy == Approx((0.1 + 0.3 + 0.5 + 1) / 4));
}

TEST_CASE("a cancelled job is not scored") {
  AccuracyTally tally;
  tally.add(outcome_of(logged_job(), 5, core::Ending::cancelled));
  for (const AccuracyRow& row : tally.rows()) CHECK(row.jobs == 0);
}

}  // namespace skelcast::estimator::examples
