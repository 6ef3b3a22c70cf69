// Jobs and outcomes for the estimator's tests.
#pragma once

#include <catch2/catch.hpp>
#include <initializer_list>
#include <string>

#include "estimator/estimator.hpp"

namespace skelcast::estimator::examples {

inline constexpr core::NodeClassId kFast{1};
inline constexpr core::NodeClassId kSlow{2};

/// A job as a log gives it, with nothing known about what it runs.
inline core::JobFeatures logged_job(double limit_seconds = 3000, std::uint32_t processors = 8) {
  return {.user = core::UserId{1000}, .processors = processors, .time_limit = core::Seconds{limit_seconds}};
}

inline core::JobFeatures recognised_job(const std::string& program = "solver") {
  core::JobFeatures job = logged_job();
  job.work.program = core::digest_of(program);
  job.work.series = job.work.program.with("series");
  job.work.case_key = job.work.program.with("work");
  job.work.submission = job.work.case_key.with("submission");
  job.work.inputs = core::digest_of("first input");
  job.work.checked = core::Instant{};
  return job;
}

inline core::JobFeatures job_with_steps(double steps) {
  core::JobFeatures job = recognised_job();
  job.parameters = {{"steps", steps}};
  job.work.case_key = job.work.case_key.with(std::to_string(steps));
  job.work.submission = job.work.case_key.with("submission");
  return job;
}

inline core::Outcome outcome_of(const core::JobFeatures& job, double seconds,
                                core::Ending ending = core::Ending::completed) {
  return {.features = job, .node_class = kFast, .elapsed = core::Seconds{seconds}, .ending = ending};
}

inline void teach(Estimator& estimator, const core::JobFeatures& job, std::initializer_list<double> runs) {
  for (const double seconds : runs) estimator.observe(outcome_of(job, seconds));
}

inline core::Prediction said_by(core::Source source, double seconds, double sigma,
                                core::NodeClassId node_class = kFast) {
  return {source, node_class, {core::Seconds{seconds}, sigma, sigma}, "test"};
}

inline core::Prediction answer_in(const Estimate& estimate) {
  REQUIRE(estimate.prediction() != nullptr);
  return *estimate.prediction();
}

/// Asks, lets the job run for `seconds`, and reports back as the daemon does. Returns the answer.
inline core::RuntimeDistribution run_through(Estimator& estimator, const core::JobFeatures& job,
                                             double seconds,
                                             std::span<const core::Prediction> evidence = {}) {
  const Estimate estimate = estimator.estimate(job, kFast, evidence);
  core::Outcome outcome = outcome_of(job, seconds);
  outcome.predictions = estimate.sources;
  if (estimate.prediction() != nullptr) outcome.answer = *estimate.prediction();
  estimator.observe(outcome);
  return outcome.answer ? outcome.answer->runtime : core::RuntimeDistribution{};
}

}  // namespace skelcast::estimator::examples
