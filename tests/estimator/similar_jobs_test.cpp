// What a user's other jobs say of a new one: long runs, limits, and where it runs.
#include <cmath>

#include "estimator/history/calibration.hpp"
#include "tests/estimator/examples.hpp"

namespace skelcast::estimator::similar_jobs_tests {

using namespace examples;

core::RuntimeDistribution runtime_for(const Estimator& estimator, const core::JobFeatures& job) {
  return answer_in(estimator.estimate(job)).runtime;
}

TEST_CASE("a job that may well fill a long limit is predicted to, though more of its kind crash") {
  const double limit = GENERATE(600, 86400);
  Estimator estimator;
  for (int round = 0; round < 8; ++round) teach(estimator, logged_job(limit), {limit, 20, 20});
  CHECK(runtime_for(estimator, logged_job(limit)).median.count() ==
        Approx(limit > 600 ? limit : 20).epsilon(0.01));
}

TEST_CASE("jobs that filled their limit are expected to fill a longer one") {
  Estimator estimator;
  teach(estimator, logged_job(3600), {3500, 3500, 3500, 3500});
  CHECK(runtime_for(estimator, logged_job(7200)).median.count() == Approx(7000).epsilon(0.01));
}

TEST_CASE("an absurd limit does not loosen the bound") {
  Estimator estimator;
  const core::JobFeatures job = logged_job(125 * 86400);
  teach(estimator, job, {600});
  CHECK(runtime_for(estimator, job).quantile(0.9).count() < 2000);
}

TEST_CASE("jobs of the same account, directory or GRES count for more") {
  const auto field =
      GENERATE(&core::JobFeatures::account, &core::JobFeatures::directory, &core::JobFeatures::gres);
  core::JobFeatures quick = logged_job();
  core::JobFeatures slow = logged_job();
  quick.*field = core::digest_of("one");
  slow.*field = core::digest_of("another");
  Estimator estimator;
  for (int round = 0; round < 6; ++round) {
    teach(estimator, quick, {40});
    teach(estimator, slow, {2000});
  }
  CHECK(runtime_for(estimator, quick).median.count() == Approx(40));
  CHECK(runtime_for(estimator, slow).median.count() == Approx(2000));
}

TEST_CASE("a sweep that misses its bound together does not stretch a wide interval beyond use") {
  history::Calibration record;
  const core::RuntimeDistribution claimed{core::Seconds{10}, 1, 1};
  for (int task = 0; task < 100; ++task) record.learn(claimed, outcome_of(logged_job(), 2000));
  CHECK(record.apply(claimed).sigma_above > 1.5);
  CHECK(record.apply(claimed).sigma_above < 2);
}

}  // namespace skelcast::estimator::similar_jobs_tests
