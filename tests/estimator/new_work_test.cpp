// A base time from a program's other cases, and a ratio for each class.
#include <array>

#include "tests/estimator/examples.hpp"

namespace skelcast::estimator::examples {
namespace {

core::JobFeatures case_number(int number, const std::string& program = "solver") {
  core::JobFeatures job = recognised_job(program);
  job.work.case_key = job.work.case_key.with(number);
  job.directory = core::digest_of("campaign");
  return job;
}

ProbedCase probed(double slow_ratio, std::uint32_t processors = 8) {
  return {logged_job(3000, processors),
          {{kFast, core::Seconds{10}}, {kSlow, core::Seconds{10 * slow_ratio}}}};
}

}  // namespace

TEST_CASE("one other case gives a base time, with an interval that reaches the limit") {
  Estimator estimator;
  teach(estimator, job_with_steps(100), {60, 60, 60, 60, 60, 60});
  core::JobFeatures edited = job_with_steps(100);
  edited.work.inputs = core::digest_of("edited in place");
  core::JobFeatures wider = job_with_steps(100);
  wider.processors = 32;
  for (const core::JobFeatures& job : {edited, wider, job_with_steps(1000)}) {
    const core::Prediction answer = answer_in(estimator.estimate(job, kFast));
    CHECK_THAT(answer.basis, Catch::Contains("1 other case"));
    CHECK(answer.runtime.low().count() < 15);
    CHECK(answer.runtime.high() >= job.time_limit);
  }
}

TEST_CASE("two cases that differ in one number show the trend, which is not followed far") {
  Estimator estimator;
  teach(estimator, job_with_steps(100), {50});
  teach(estimator, job_with_steps(1000), {500});
  const auto median_for = [&](double steps) {
    return answer_in(estimator.estimate(job_with_steps(steps), kFast)).runtime.median.count();
  };
  CHECK(median_for(140) == Approx(70).epsilon(0.1));
  CHECK(median_for(800) == Approx(400).epsilon(0.1));
  CHECK(median_for(1e6) == Approx(median_for(2000)));
}

TEST_CASE("five cases predict the sixth, also after a large array of another program") {
  Estimator estimator;
  int number = 0;
  for (const double seconds : {400, 500, 450, 480, 520}) teach(estimator, case_number(++number), {seconds});
  for (int task = 0; task < 2000; ++task) teach(estimator, case_number(task, "sweep"), {3});

  const core::RuntimeDistribution runtime = answer_in(estimator.estimate(case_number(6), kFast)).runtime;
  CHECK(runtime.median.count() == Approx(480));
  CHECK(runtime.high().count() < 1000);
}

TEST_CASE("an array's own tasks outweigh the program's other cases") {
  Estimator estimator;
  const auto task = [](int number) {
    core::JobFeatures job = case_number(100 + number);
    job.work.submission = core::digest_of("the array");
    return job;
  };
  for (int number = 0; number < 5; ++number) teach(estimator, task(number), {30});
  for (int number = 0; number < 10; ++number) teach(estimator, case_number(number), {900});
  CHECK(answer_in(estimator.estimate(task(5), kFast)).runtime.median.count() == Approx(30));
}

TEST_CASE("a new case takes its ratios from the probed case of the nearest size") {
  Estimator estimator;
  for (int number = 0; number < 4; ++number) teach(estimator, case_number(number), {100});
  const std::array cases{probed(5, 64), probed(3)};
  const ClassRatios ratios = ratios_for(case_number(9), cases).value();

  const core::Prediction answer = answer_in(estimator.estimate(case_number(9), kSlow, {}, &ratios));
  CHECK(answer.runtime.median.count() == Approx(300));
  CHECK(answer.source == core::Source::probe);
}

TEST_CASE("a run that spanned classes counts as one on the slowest, where no other is as large") {
  Estimator estimator;
  teach(estimator, job_with_steps(100), {50});
  core::Outcome classless = outcome_of(job_with_steps(1000), 1500);
  classless.node_class.reset();
  classless.spanned_classes = GENERATE(true, false);
  estimator.observe(classless);
  const std::array cases{probed(3)};
  const ClassRatios ratios = ratios_for(job_with_steps(800), cases).value();
  const auto median_on = [&](core::NodeClassId node_class) {
    return answer_in(estimator.estimate(job_with_steps(800), node_class, {}, &ratios)).runtime.median.count();
  };
  CHECK(median_on(kFast) == Approx(classless.spanned_classes ? 400 : 1050).epsilon(0.1));
  CHECK(median_on(kSlow) == Approx(1200).epsilon(0.1));
}

TEST_CASE("a number that changed inside an input is a parameter of a scaling model") {
  const auto deck_with = [](double steps) {
    core::JobFeatures job = recognised_job();
    job.work.inputs = core::digest_of(std::to_string(steps));
    job.input_shape = core::digest_of("deck");
    job.input_measures = {0.8442, 0, steps, -3};
    return job;
  };
  Estimator estimator;
  for (const double steps : {100, 200, 300, 400}) teach(estimator, deck_with(steps), {10 + steps / 2});
  CHECK(answer_in(estimator.estimate(deck_with(700), kFast)).runtime.median.count() ==
        Approx(360).epsilon(0.1));

  core::JobFeatures denser = deck_with(700);
  denser.input_measures.front() = 2;
  CHECK(answer_in(estimator.estimate(denser, kFast)).source == core::Source::history);
}

TEST_CASE("ratios are settled only by three cases of the job's size that agree") {
  const auto ratios_of = [](const std::vector<ProbedCase>& cases) {
    return ratios_for(case_number(1), cases).value();
  };
  const ClassRatios agreed = ratios_of({probed(2), probed(2.1), probed(1.95)});
  const ClassRatios disputed = ratios_of({probed(2), probed(2.1), probed(0.5)});
  CHECK(agreed.are_settled);
  CHECK_FALSE(disputed.are_settled);
  CHECK(disputed.sigma > 3 * agreed.sigma);
  CHECK_FALSE(ratios_of({probed(2), probed(2)}).are_settled);
  CHECK_FALSE(ratios_of({probed(2, 16), probed(2, 16), probed(2, 16)}).are_settled);
}

}  // namespace skelcast::estimator::examples
