#include "bench/accuracy/correction.hpp"

#include <array>

#include "estimator/estimator.hpp"

namespace skelcast::accuracy {

double corrected_seconds(const RealRuns& runs, double probe_seconds) {
  // The estimator expects Slurm's whole seconds, so each of these stands for a minute.
  constexpr core::Seconds kUnit{60};
  constexpr core::NodeClassId kReference{1};
  constexpr core::NodeClassId kTarget{2};
  const auto job_with = [](std::string_view input) {
    return core::JobFeatures{.work = {.program = core::digest_of("program"),
                                      .case_key = core::digest_of("case"),
                                      .inputs = core::digest_of(input),
                                      .checked = core::Instant{}}};
  };
  estimator::Estimator estimator;
  estimator.observe(
      {.features = job_with("other"), .node_class = kReference, .elapsed = runs.other_on_reference * kUnit});
  estimator.observe(
      {.features = job_with("other"), .node_class = kTarget, .elapsed = runs.other_on_target * kUnit});
  estimator.observe(
      {.features = job_with("recorded"), .node_class = kReference, .elapsed = runs.recorded * kUnit});
  const std::array probe{core::Prediction{core::Source::probe, kTarget, {probe_seconds * kUnit, 0.2, 0.2}}};
  return estimator.estimate(job_with("recorded"), kTarget, probe).prediction()->runtime.median / kUnit;
}

}  // namespace skelcast::accuracy
