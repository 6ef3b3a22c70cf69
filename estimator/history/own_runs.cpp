// Chooses which earlier runs count as repeats of a job, falling back step by step with a wider spread.
#include "estimator/history/own_runs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/range/adaptor/reversed.hpp>
#include <cmath>

#include "estimator/history/repeats.hpp"

namespace skelcast::estimator::history {
namespace {

constexpr std::size_t kMaxOwnRuns = 512;
constexpr std::size_t kMaxRepeats = 16;
/// With fewer runs of the very submission, runs of the same work are pooled with them.
constexpr std::size_t kEnoughOfOneSubmission = 3;

// What each step of the fallback adds to the spread.
constexpr double kSigmaOtherSubmission = 0.05;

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

core::Digest campaign_of(const OwnRun& run) {
  const core::Digest program = run.features.work.program_key();
  return {program.high ^ run.features.directory.high, program.low ^ run.features.directory.low};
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

void OwnRuns::erase(std::vector<OwnRun>::iterator run) {
  if (--counts_[campaign_of(*run)] == 0) counts_.erase(campaign_of(*run));
  runs_.erase(run);
}

void OwnRuns::add(const core::Outcome& outcome) {
  const auto is_repeat = [&](const OwnRun& run) {
    return run.node_class == outcome.node_class && run.features.work.inputs == outcome.features.work.inputs &&
           same_work_and_size(run.features, outcome.features);
  };
  if (static_cast<std::size_t>(std::ranges::count_if(runs_, is_repeat)) >= kMaxRepeats) {
    erase(std::ranges::find_if(runs_, is_repeat));
  } else if (runs_.size() == kMaxOwnRuns) {
    const std::size_t most =
        std::ranges::max_element(counts_, {}, [](const auto& each) { return each.second; })->second;
    erase(std::ranges::find_if(runs_, [&](const OwnRun& run) { return counts_[campaign_of(run)] == most; }));
  }
  runs_.push_back({outcome.features, outcome.node_class, outcome.elapsed, outcome.ending, outcome.parts,
                   outcome.spanned_classes});
  ++counts_[campaign_of(runs_.back())];
}

std::optional<OwnPrediction> OwnRuns::predict(const core::JobFeatures& job, const ClassChange& change) const {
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

  Ratio ratio;
  for (const RatioSource source : {RatioSource::same_class, RatioSource::real_runs, RatioSource::probes,
                                   RatioSource::slowest_class, RatioSource::none}) {
    if (!narrow_to(runs, 1, [&](const OwnRun& run) { return change.from(run).source == source; })) continue;
    ratio = change.from(*runs.front());
    break;
  }
  const auto is_same_submission = [&](const OwnRun& run) {
    return job.work.submission.known() && run.features.work.submission == job.work.submission;
  };
  narrow_to(runs, kEnoughOfOneSubmission, is_same_submission);
  runs.resize(std::min(runs.size(), kMaxRepeats));

  std::vector<Repeat> repeats;
  bool same_submission = true;
  for (const OwnRun* run : runs) {
    repeats.push_back({run->elapsed * change.from(*run).value, run->ending});
    same_submission = same_submission && is_same_submission(*run);
  }
  const std::optional<RepeatFit> fit = fit_repeats(repeats);
  if (!fit) return std::nullopt;

  core::Prediction prediction{core::Source::history, change.to(), fit->runtime,
                              describe_fit(*fit, same_submission)};
  if (!same_submission) widen(prediction, kSigmaOtherSubmission, "");
  if (!inputs_checked) widen(prediction, kSigmaUncheckedInputs, ", inputs not checked");
  ratio.qualify(prediction);
  return OwnPrediction{std::move(prediction), ratio.source == RatioSource::same_class && inputs_checked,
                       ratio.source};
}

}  // namespace skelcast::estimator::history
