// How probes, models and history become one calibrated answer.
#include <array>
#include <cmath>
#include <random>

#include "tests/estimator/examples.hpp"

namespace skelcast::estimator::examples {

using core::Source;

TEST_CASE("a fresh probe outweighs one run on another class") {
  Estimator estimator;
  teach(estimator, recognised_job(), {100});
  const std::array evidence{said_by(Source::probe, 100, 0.2, kFast), said_by(Source::probe, 40, 0.2, kSlow)};
  const Estimate estimate = estimator.estimate(recognised_job(), kSlow, evidence);
  CHECK(answer_in(estimate).source == Source::probe);
  CHECK(answer_in(estimate).node_class == kSlow);
  CHECK(answer_in(estimate).runtime.median.count() == Approx(40));
  REQUIRE(estimate.sources.size() == 2);
  CHECK(estimate.sources[1].source == Source::history);
}

TEST_CASE("a short job's answer is named after its probe, to whichever second Slurm rounded its run") {
  Estimator estimator;
  teach(estimator, recognised_job(), {GENERATE(1.0, 2.0, 3.0)});
  const std::array evidence{said_by(Source::probe, 1.2, 0.5)};
  CHECK(answer_in(estimator.estimate(recognised_job(), kFast, evidence)).source == Source::probe);
}

TEST_CASE("many runs on the class outweigh a probe") {
  Estimator estimator;
  teach(estimator, recognised_job(), {100, 101, 99, 100, 100, 102, 98, 100});
  const std::array evidence{said_by(Source::probe, 130, 0.2)};
  const core::Prediction answer = answer_in(estimator.estimate(recognised_job(), kFast, evidence));
  CHECK(answer.source == Source::history);
  CHECK(answer.runtime.median.count() == Approx(100).epsilon(0.04));
}

TEST_CASE("one run on the class outweighs a probe that it shows to be wrong") {
  Estimator estimator;
  teach(estimator, recognised_job(), {100});
  const std::array evidence{said_by(Source::probe, 150, 0.05)};
  CHECK(answer_in(estimator.estimate(recognised_job(), kFast, evidence)).runtime.median.count() ==
        Approx(100));
}

TEST_CASE("a run of another input on the class corrects the probe, for that program alone") {
  Estimator estimator;
  core::Outcome on_slow = outcome_of(job_with_steps(1), 150);
  on_slow.node_class = kSlow;
  estimator.observe(on_slow);
  teach(estimator, job_with_steps(1), {50});
  teach(estimator, job_with_steps(2), {100});
  teach(estimator, recognised_job("other"), {100});
  const std::array evidence{said_by(Source::probe, 200, 0.05, kSlow)};
  CHECK(answer_in(estimator.estimate(job_with_steps(2), kSlow, evidence)).runtime.median.count() ==
        Approx(300));
  CHECK(answer_in(estimator.estimate(recognised_job("other"), kSlow, evidence)).runtime.median.count() ==
        Approx(200));
}

TEST_CASE("runs of a case that computes do not correct the probe of one that communicates") {
  Estimator estimator;
  const auto observe = [&](int steps, core::NodeClassId node_class, double seconds, double messages) {
    core::Outcome outcome = outcome_of(job_with_steps(steps), seconds);
    outcome.node_class = node_class;
    outcome.parts = {core::Seconds{seconds - messages}, core::Seconds{messages}};
    estimator.observe(outcome);
  };
  const bool is_alike = GENERATE(false, true);
  observe(1, kFast, 50, 5);
  observe(1, kSlow, 150, 5);
  observe(2, kFast, 100, is_alike ? 15 : 70);
  core::Outcome wider = outcome_of(job_with_steps(2), 100);
  wider.features.processors *= 32;
  wider.parts = {core::Seconds{50}, core::Seconds{is_alike ? 50 : 10}};
  estimator.observe(wider);
  const std::array evidence{said_by(Source::probe, 50, 0.05, kSlow)};
  CHECK(answer_in(estimator.estimate(job_with_steps(2), kSlow, evidence)).runtime.median.count() ==
        Approx(is_alike ? 300 : 50));
}

TEST_CASE("the interval of a short job holds the seconds to which Slurm may round it") {
  const double seconds = GENERATE(1.6, 2.4, 4.3, 12.0);
  const std::array evidence{said_by(Source::probe, seconds, 0.01)};
  const auto runtime = answer_in(Estimator{}.estimate(recognised_job(), kFast, evidence)).runtime;
  CHECK(runtime.low().count() <= std::floor(seconds));
  CHECK(runtime.high().count() >= std::ceil(seconds));
}

TEST_CASE("sources that disagree give an interval that holds both") {
  const std::array evidence{said_by(Source::probe, 100, 0.05), said_by(Source::model, 300, 0.05)};
  const auto runtime = answer_in(Estimator{}.estimate(recognised_job(), kFast, evidence)).runtime;
  CHECK(runtime.low().count() < 100);
  CHECK(runtime.high().count() > 300);
}

TEST_CASE("evidence that is not a sane number is passed over") {
  const std::array evidence{said_by(Source::probe, std::nan(""), 0.1), said_by(Source::probe, 10, -1),
                            said_by(Source::model, 0, 0.1), said_by(Source::model, 10, std::nan(""))};
  CHECK(Estimator{}.estimate(recognised_job(), kFast, evidence).prediction() == nullptr);
}

TEST_CASE("a source with a bad record loses its weight, for that user alone") {
  Estimator estimator;
  for (int run = 0; run < 20; ++run) {
    const double wrong = run % 2 == 0 ? 200 : 50;
    const std::array evidence{said_by(Source::probe, wrong, 0.1), said_by(Source::model, 100, 0.1)};
    run_through(estimator, recognised_job(std::to_string(run)), 100, evidence);
  }
  const std::array evidence{said_by(Source::probe, 400, 0.1), said_by(Source::model, 100, 0.1)};
  core::JobFeatures job = recognised_job();
  CHECK(answer_in(estimator.estimate(job, kFast, evidence)).runtime.median.count() < 110);
  job.user = core::UserId{1001};
  CHECK(answer_in(estimator.estimate(job, kFast, evidence)).runtime.median.count() == Approx(200));
}

TEST_CASE("the 90% bound of an overconfident probe comes to hold nine times in ten") {
  Estimator estimator;
  std::mt19937_64 random(1);
  std::lognormal_distribution<double> runtime(std::log(500), 0.25);
  const std::array evidence{said_by(Source::probe, 500, 0.05)};
  constexpr int kRuns = 1000;
  double covered = 0;
  for (int run = 0; run < kRuns; ++run) {
    const double seconds = runtime(random);
    const auto predicted = run_through(estimator, recognised_job(std::to_string(run)), seconds, evidence);
    if (seconds <= predicted.quantile(0.9).count()) ++covered;
  }
  CHECK(covered / kRuns == Approx(0.915).margin(0.035));
}

TEST_CASE("the 90% bound on repeats holds nine times in ten, whatever their noise") {
  const double sigma = GENERATE(0.1, 0.3, 0.8);
  Estimator estimator;
  std::mt19937_64 random(2);
  std::lognormal_distribution<double> runtime(std::log(200), sigma);
  constexpr int kRuns = 1000;
  double covered = 0;
  for (int run = 0; run < kRuns; ++run) {
    const double seconds = runtime(random);
    if (seconds <= run_through(estimator, recognised_job(), seconds).quantile(0.9).count()) ++covered;
  }
  CHECK(covered / kRuns == Approx(0.915).margin(0.035));
}

}  // namespace skelcast::estimator::examples
