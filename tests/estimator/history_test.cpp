// What history alone predicts, at each step of the fallback.
#include <rapidcheck.h>

#include <cmath>
#include <limits>

#include "tests/estimator/examples.hpp"

namespace skelcast::estimator::examples {

using Catch::Contains;

TEST_CASE("with no history the estimator abstains and says why") {
  const Estimate estimate = Estimator{}.estimate(recognised_job());
  CHECK_THAT(std::get<core::Abstention>(estimate.answer).reason, Contains("has not run before"));
}

TEST_CASE("six runs of seconds give a bound of seconds under a 50-minute limit") {
  Estimator estimator;
  teach(estimator, recognised_job(), {5, 4, 6, 5, 5, 4});
  const core::Prediction answer = answer_in(estimator.estimate(recognised_job(), kFast));
  CHECK(answer.runtime.median.count() == Approx(5));
  CHECK(answer.runtime.high().count() < 8);
  CHECK(answer.basis == "6 runs of the same submission");
}

TEST_CASE("runs that Slurm reports as zero seconds predict a short run") {
  Estimator estimator;
  teach(estimator, recognised_job(), {0, 0, 1, 0, 0, 0});
  const core::RuntimeDistribution runtime = answer_in(estimator.estimate(recognised_job())).runtime;
  CHECK(runtime.median.count() > 0);
  CHECK(runtime.high().count() < 3);
}

TEST_CASE("the interval narrows with each equal run but never to nothing") {
  Estimator estimator;
  double width = std::numeric_limits<double>::infinity();
  for (int run = 0; run < 16; ++run) {
    teach(estimator, recognised_job(), {600});
    const double sigma = answer_in(estimator.estimate(recognised_job())).runtime.sigma_above;
    CHECK(sigma < width);
    width = sigma;
  }
  CHECK(width > 0.02);
}

TEST_CASE("each step of the fallback is less sure than the one before") {
  Estimator estimator;
  teach(estimator, recognised_job(), {600, 610, 590, 600});
  const auto spread = [&](const core::JobFeatures& job, core::NodeClassId node_class) {
    return answer_in(estimator.estimate(job, node_class)).runtime.sigma_above;
  };
  core::JobFeatures reworded = recognised_job();
  reworded.work.submission = core::digest_of("the same work in other words");
  core::JobFeatures unchecked = reworded;
  unchecked.work.checked.reset();

  CHECK(spread(recognised_job(), kFast) < spread(reworded, kFast));
  CHECK(spread(reworded, kFast) < spread(unchecked, kFast));
  CHECK(spread(unchecked, kFast) < spread(reworded, kSlow));
  CHECK(spread(reworded, kSlow) < spread(recognised_job("another program"), kFast));
}

TEST_CASE("a job without a limit is predicted from its user's runs, and not from the partition's limit") {
  Estimator estimator;
  core::JobFeatures job = logged_job(GENERATE(0.0, 3 * 86400.0));
  job.limit_is_default = job.time_limit.count() > 0;
  const bool had_limits = GENERATE(false, true);
  for (const double seconds : {3, 7, 5}) {
    job.name = job.name.with("another");
    core::JobFeatures earlier = logged_job(60);
    earlier.name = job.name;
    teach(estimator, had_limits ? earlier : job, {seconds});
  }
  job.name = job.name.with("another");
  CHECK(answer_in(estimator.estimate(job)).runtime.median.count() < 30);
}

TEST_CASE("each class is predicted from its own runs") {
  Estimator estimator;
  teach(estimator, recognised_job(), {100, 100, 100});
  core::Outcome on_slow = outcome_of(recognised_job(), 300);
  on_slow.node_class = kSlow;
  estimator.observe(on_slow);
  CHECK(answer_in(estimator.estimate(recognised_job(), kFast)).runtime.median.count() == Approx(100));
  CHECK(answer_in(estimator.estimate(recognised_job(), kSlow)).runtime.median.count() == Approx(300));
}

TEST_CASE("another size is predicted through a scaling model once one is validated") {
  Estimator estimator;
  for (const double steps : {100, 200, 300}) teach(estimator, job_with_steps(steps), {10 + steps / 2});
  CHECK(answer_in(estimator.estimate(job_with_steps(1000), kFast)).source == core::Source::history);

  for (const double steps : {400, 500}) teach(estimator, job_with_steps(steps), {10 + steps / 2});
  const core::Prediction answer = answer_in(estimator.estimate(job_with_steps(1000), kFast));
  CHECK(answer.source == core::Source::model);
  CHECK(answer.runtime.median.count() == Approx(510).epsilon(0.05));
  CHECK(answer_in(estimator.estimate(job_with_steps(1000), kSlow)).runtime.sigma_above >
        answer.runtime.sigma_above);

  core::JobFeatures edited = job_with_steps(1000);
  edited.work.inputs = core::digest_of("edited in place");
  CHECK(answer_in(estimator.estimate(edited, kFast)).source == core::Source::history);
}

TEST_CASE("runs that follow no curve validate no scaling model") {
  Estimator estimator;
  double steps = 0;
  for (const double seconds : {900, 20, 700, 35, 1500, 12})
    teach(estimator, job_with_steps(steps += 100), {seconds});
  CHECK(answer_in(estimator.estimate(job_with_steps(1000), kFast)).source == core::Source::history);
}

TEST_CASE("a run that was cancelled or crashed early does not teach a short time") {
  Estimator estimator;
  estimator.observe(outcome_of(recognised_job(), 3, core::Ending::cancelled));
  CHECK(estimator.estimate(recognised_job()).prediction() == nullptr);

  teach(estimator, recognised_job(), {600});
  for (const auto ending : {core::Ending::cancelled, core::Ending::failed, core::Ending::cancelled}) {
    estimator.observe(outcome_of(recognised_job(), 3, ending));
  }
  CHECK(answer_in(estimator.estimate(recognised_job())).runtime.median.count() == Approx(600));
}

TEST_CASE("a run that timed out is a lower bound") {
  for (core::JobFeatures job : {recognised_job(), logged_job()}) {
    Estimator estimator;
    for (int run = 0; run < 4; ++run) estimator.observe(outcome_of(job, 3000, core::Ending::timed_out));
    job.time_limit = core::Seconds{4000};
    CHECK(answer_in(estimator.estimate(job)).runtime.median.count() > 3500);
  }
}

TEST_CASE("one odd run widens the interval and two are a shift") {
  Estimator estimator;
  teach(estimator, recognised_job(), {100, 102, 98, 101, 99, 100, 400});
  const core::Prediction doubtful = answer_in(estimator.estimate(recognised_job()));
  CHECK(doubtful.runtime.median.count() == Approx(100));
  CHECK(doubtful.runtime.high().count() > 300);

  teach(estimator, recognised_job(), {410});
  const core::Prediction shifted = answer_in(estimator.estimate(recognised_job()));
  CHECK(shifted.runtime.median.count() == Approx(405).margin(1));
  CHECK_THAT(shifted.basis, Contains("shifted"));
}

TEST_CASE("jobs from a log are predicted from those with the same limit and size") {
  Estimator estimator;
  for (int round = 0; round < 8; ++round) {
    teach(estimator, logged_job(600, 2), {30});
    teach(estimator, logged_job(36000, 64), {20000});
  }
  CHECK(answer_in(estimator.estimate(logged_job(600, 2))).runtime.median.count() == Approx(30));
  CHECK(answer_in(estimator.estimate(logged_job(36000, 64))).runtime.median.count() == Approx(20000));
}

TEST_CASE("imported history predicts a live job by its name") {
  Estimator estimator;
  core::JobFeatures imported = logged_job();
  for (int round = 0; round < 6; ++round) {
    imported.name = core::digest_of("mesh");
    teach(estimator, imported, {40});
    imported.name = core::digest_of("solve");
    teach(estimator, imported, {2000});
  }
  core::JobFeatures live = recognised_job();
  live.name = core::digest_of("mesh");
  CHECK(answer_in(estimator.estimate(live)).runtime.median.count() == Approx(40));
}

TEST_CASE("one user's runs tell nothing about another's, and can be forgotten") {
  Estimator estimator;
  teach(estimator, recognised_job(), {60, 60, 60, 60});
  core::JobFeatures other = recognised_job();
  other.user = core::UserId{1001};
  CHECK(estimator.estimate(other).prediction() == nullptr);

  teach(estimator, other, {900});
  estimator.forget(recognised_job().user);
  CHECK(estimator.estimate(recognised_job()).prediction() == nullptr);
  CHECK(answer_in(estimator.estimate(other)).runtime.median.count() == Approx(900));
}

TEST_CASE("memory stays bounded, and idle users go first") {
  Estimator estimator(500);
  core::JobFeatures job = logged_job();
  for (std::uint32_t user = 0; user < 100; ++user) {
    job.user = core::UserId{user};
    for (int run = 0; run < 100; ++run) teach(estimator, job, {60});
  }
  CHECK(estimator.remembered_runs() <= 500);
  CHECK(estimator.estimate(job).prediction() != nullptr);
  job.user = core::UserId{0};
  CHECK(estimator.estimate(job).prediction() == nullptr);
}

TEST_CASE("frequent work does not push rare work out of the history") {
  Estimator estimator;
  teach(estimator, recognised_job("rare"), {777});
  for (int run = 0; run < 1000; ++run) teach(estimator, recognised_job("frequent"), {5});
  CHECK(answer_in(estimator.estimate(recognised_job("rare"))).runtime.median.count() == Approx(777));

  core::JobFeatures wider = recognised_job("rare");
  wider.processors = 64;
  CHECK_THAT(answer_in(estimator.estimate(wider)).basis, Contains("at other sizes"));
}

TEST_CASE("times that are not numbers are not learnt") {
  Estimator estimator;
  teach(estimator, recognised_job(), {std::nan(""), -5, std::numeric_limits<double>::infinity()});
  CHECK(estimator.remembered_runs() == 0);
}

TEST_CASE("any history gives an abstention or a finite interval of some width") {
  REQUIRE(rc::check(
      [](const std::vector<std::tuple<std::uint32_t, std::uint16_t, std::uint8_t>>& runs, bool recognised) {
        Estimator estimator;
        core::JobFeatures job = recognised ? recognised_job() : logged_job();
        for (const auto& [seconds, limit, ending] : runs) {
          job.time_limit = core::Seconds{limit};
          estimator.observe(outcome_of(job, seconds % 10'000'000, static_cast<core::Ending>(ending % 4)));
        }
        const Estimate estimate = estimator.estimate(job, kFast);
        if (const core::Prediction* answer = estimate.prediction()) {
          RC_ASSERT(answer->runtime.low().count() > 0);
          RC_ASSERT(answer->runtime.low() < answer->runtime.high());
          RC_ASSERT(std::isfinite(answer->runtime.high().count()));
        }
      }));
}

}  // namespace skelcast::estimator::examples
