// Chooses which earlier runs count as repeats of a job, falling back step by step with a wider spread.
#include "estimator/history/own_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <boost/range/adaptor/reversed.hpp>
#include <cmath>
#include <unordered_map>

#include "estimator/history/repeats.hpp"

namespace skelcast::estimator::history {
namespace {

constexpr std::size_t kMaxOwnRuns = 512;
constexpr std::size_t kMaxRepeats = 16;
/// With fewer runs of the very submission, runs of the same work are pooled with them.
constexpr std::size_t kEnoughOfOneSubmission = 3;

// What each step of the fallback adds to the spread.
constexpr double kSigmaOtherSubmission = 0.05;
constexpr double kSigmaOtherWork = 0.1;

bool same_work_and_size(const core::JobFeatures& one, const core::JobFeatures& other) {
  if (core::likeness(one.work, other.work) < core::Likeness::same_case || !one.has_size_of(other))
    return false;
  // Without a case, a job has no parameters to compare.
  return !one.work.case_key.known() || !other.work.case_key.known() || one.parameters == other.parameters;
}

using RunList = std::vector<const OwnRun*>;

/// Narrows `runs` to those that pass `test`, if at least `fewest` of them did not fail or get cancelled.
template <class Test>
bool narrow_to(RunList& runs, std::size_t fewest, Test test) {
  const auto counts = [&](const OwnRun* run) {
    return test(*run) && (run->ending == core::Ending::completed || run->ending == core::Ending::timed_out);
  };
  if (static_cast<std::size_t>(std::ranges::count_if(runs, counts)) < fewest) return false;
  std::erase_if(runs, [&](const OwnRun* run) { return !test(*run); });
  return true;
}

/// How many times as long the job's program takes on `to`, by all of its work that has completed on both
/// classes.
std::optional<double> real_ratio(std::span<const OwnRun> runs, const core::JobFeatures& job,
                                 std::optional<core::NodeClassId> from, core::NodeClassId to) {
  struct Times {
    core::Seconds sum{0};
    int count = 0;
  };
  std::unordered_map<core::Digest, std::array<Times, 2>> by_work;
  for (const OwnRun& run : runs) {
    const core::JobFeatures& past = run.features;
    if (!from || (run.node_class != from && run.node_class != to) || run.ending != core::Ending::completed ||
        !past.work.case_key.known() || past.gres != job.gres ||
        core::likeness(past.work, job.work) < core::Likeness::same_program)
      continue;
    Times& times = by_work[past.work.case_key.with(past.work.inputs).with(past.processors)]
                          [run.node_class == to ? 1 : 0];
    times = {times.sum + run.elapsed, times.count + 1};
  }
  std::array<core::Seconds, 2> totals{};
  for (const auto& [work, times] : by_work) {
    if (times[0].count == 0 || times[1].count == 0) continue;
    for (const std::size_t side : {0, 1}) totals[side] += times[side].sum / times[side].count;
  }
  // Slurm's whole seconds would decide a shorter one.
  constexpr core::Seconds kShortestTelling{5};
  return std::min(totals[0], totals[1]) < kShortestTelling ? std::nullopt
                                                           : std::optional{totals[1] / totals[0]};
}

std::string describe_fit(const RepeatFit& fit, bool same_submission) {
  const std::string_view what = same_submission ? "the same submission" : "the same work";
  if (fit.runs == 0) return fmt::format("only timed-out runs of {}", what);
  return fmt::format("{} run{} of {}{}", fit.runs, fit.runs == 1 ? "" : "s", what,
                     fit.shifted ? " since its runtime shifted" : "");
}

}  // namespace

void widen(core::Prediction& prediction, double sigma, std::string_view remark) {
  prediction.runtime.sigma_below = std::hypot(prediction.runtime.sigma_below, sigma);
  prediction.runtime.sigma_above = std::hypot(prediction.runtime.sigma_above, sigma);
  prediction.basis += remark;
}

bool OwnRuns::has_run_program_of(const core::JobFeatures& job) const {
  return std::ranges::any_of(runs_, [&](const OwnRun& run) {
    return core::likeness(run.features.work, job.work) >= core::Likeness::same_program;
  });
}

void OwnRuns::add(const core::Outcome& outcome) {
  const auto is_repeat = [&](const OwnRun& run) {
    return run.node_class == outcome.node_class && run.features.work.inputs == outcome.features.work.inputs &&
           same_work_and_size(run.features, outcome.features);
  };
  if (static_cast<std::size_t>(std::ranges::count_if(runs_, is_repeat)) >= kMaxRepeats) {
    runs_.erase(std::ranges::find_if(runs_, is_repeat));
  } else if (runs_.size() == kMaxOwnRuns) {
    runs_.erase(runs_.begin());
  }
  runs_.push_back({outcome.features, outcome.node_class, outcome.elapsed, outcome.ending, outcome.parts});
}

std::optional<OwnPrediction> OwnRuns::predict(const core::JobFeatures& job,
                                              std::optional<core::NodeClassId> node_class) const {
  RunList runs;
  for (const OwnRun& run : boost::adaptors::reverse(runs_)) {
    if (same_work_and_size(run.features, job)) runs.push_back(&run);
  }
  if (runs.empty()) return std::nullopt;

  // A job of whose inputs nothing could be read most likely has those of the latest run. The waiting tasks of
  // an array may have those of any.
  const bool inputs_checked = job.work.checked.has_value();
  const core::Digest inputs =
      inputs_checked || job.work.inputs.known() ? job.work.inputs : runs.front()->features.work.inputs;
  if (job.work.case_key.known())
    std::erase_if(runs, [&](const OwnRun* run) { return run->features.work.inputs != inputs; });

  const bool on_class =
      !node_class || narrow_to(runs, 1, [&](const OwnRun& run) { return run.node_class == node_class; });
  const std::optional<core::NodeClassId> latest_class =
      runs.empty() ? std::nullopt : runs.front()->node_class;
  const std::optional<double> ratio =
      on_class ? std::nullopt : real_ratio(runs_, job, latest_class, *node_class);
  if (ratio) std::erase_if(runs, [&](const OwnRun* run) { return run->node_class != latest_class; });
  const auto is_same_submission = [&](const OwnRun& run) {
    return job.work.submission.known() && run.features.work.submission == job.work.submission;
  };
  narrow_to(runs, kEnoughOfOneSubmission, is_same_submission);
  runs.resize(std::min(runs.size(), kMaxRepeats));

  std::vector<Repeat> repeats;
  bool same_submission = true;
  for (const OwnRun* run : runs) {
    repeats.push_back({run->elapsed * ratio.value_or(1), run->ending});
    same_submission = same_submission && is_same_submission(*run);
  }
  const std::optional<RepeatFit> fit = fit_repeats(repeats);
  if (!fit) return std::nullopt;

  core::Prediction prediction{core::Source::history, node_class, fit->runtime,
                              describe_fit(*fit, same_submission)};
  if (!same_submission) widen(prediction, kSigmaOtherSubmission, "");
  if (!inputs_checked) widen(prediction, kSigmaUncheckedInputs, ", inputs not checked");
  if (ratio) widen(prediction, kSigmaOtherWork, ", on other nodes, scaled as the program's other runs were");
  if (!on_class && !ratio) widen(prediction, kSigmaOtherClass, ", on other nodes");
  return OwnPrediction{std::move(prediction), on_class && inputs_checked, ratio.has_value()};
}

}  // namespace skelcast::estimator::history
