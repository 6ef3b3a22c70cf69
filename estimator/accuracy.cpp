// Running scores for each source of predictions and for the baselines.
#include "estimator/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace skelcast::estimator {
namespace {

constexpr double kErrorResolution = 0.001;
constexpr double kLargestCountedError = 10;
/// Enough to find the two jobs that had ended when a job was submitted, unless it waited very long.
constexpr std::size_t kFinishesKept = 64;
/// Slurm reports elapsed time in whole seconds.
constexpr core::Seconds kElapsedResolution{1};

core::Seconds cut_at_limit(core::Seconds time, const core::JobFeatures& job) {
  return job.time_limit > core::Seconds{0} ? std::min(time, job.time_limit) : time;
}

}  // namespace

double accuracy_of(core::Seconds predicted, core::Seconds actual) {
  const double ratio = std::max(predicted, kElapsedResolution) / std::max(actual, kElapsedResolution);
  return std::min(ratio, 1 / ratio);
}

void AccuracyTally::Score::add(core::RuntimeDistribution predicted, const core::Outcome& outcome) {
  if (!std::isfinite(predicted.median.count())) return;
  const core::JobFeatures& job = outcome.features;
  const core::Seconds actual = cut_at_limit(outcome.elapsed, job);
  const core::Seconds point = cut_at_limit(predicted.median, job);
  const core::Seconds rounding = kElapsedResolution / 2;
  const core::Seconds low = cut_at_limit(predicted.low(), job);

  ++jobs;
  accuracy_sum += accuracy_of(point, actual);
  if (actual <= predicted.quantile(0.9) + rounding) ++within_bound;
  if (actual >= low - rounding && actual <= predicted.high() + rounding) ++within_interval;

  const double error = std::chrono::abs(point - actual) / std::max(actual, kElapsedResolution);
  const auto bin =
      static_cast<std::size_t>(std::lround(std::min(error, kLargestCountedError) / kErrorResolution));
  error_counts.resize(std::max(error_counts.size(), bin + 1));
  ++error_counts[bin];
}

AccuracyRow AccuracyTally::Score::row(std::string source, bool has_interval) const {
  AccuracyRow result{.source = std::move(source), .jobs = jobs};
  if (jobs == 0) return result;
  const auto count = static_cast<double>(jobs);
  result.accuracy = accuracy_sum / count;
  result.coverage_90 = static_cast<double>(within_bound) / count;
  if (has_interval) result.interval_coverage = static_cast<double>(within_interval) / count;

  std::size_t bin = 0;
  for (std::size_t seen = error_counts[0]; 2 * seen < jobs; seen += error_counts[bin]) ++bin;
  result.median_error = static_cast<double>(bin) * kErrorResolution;
  return result;
}

void AccuracyTally::add(const core::Outcome& outcome) {
  if (!std::isfinite(outcome.elapsed.count()) || outcome.elapsed < core::Seconds{0}) return;
  const core::JobFeatures& job = outcome.features;
  if (outcome.ending == core::Ending::completed || outcome.ending == core::Ending::timed_out) {
    if (outcome.answer) answer_.add(outcome.answer->runtime, outcome);
    for (const core::Prediction& prediction : outcome.predictions) {
      sources_.at(static_cast<std::size_t>(prediction.source)).add(prediction.runtime, outcome);
    }
    if (job.time_limit > core::Seconds{0}) time_limit_.add({.median = job.time_limit}, outcome);
    if (const core::Seconds mean = last_two_mean(job); mean > core::Seconds{0}) {
      last_two_.add({.median = mean}, outcome);
    }
  }
  std::vector<Finish>& finishes = finishes_[job.user];
  if (finishes.size() == kFinishesKept) finishes.erase(finishes.begin());
  finishes.push_back({outcome.ended, outcome.elapsed});
}

/// Of the jobs that had ended at submission. Without two of them it is the time limit, as in EASY++.
core::Seconds AccuracyTally::last_two_mean(const core::JobFeatures& job) const {
  const auto user = finishes_.find(job.user);
  if (user == finishes_.end()) return job.time_limit;
  const std::vector<Finish>& finishes = user->second;
  const auto ended_before = [&](const Finish& finish) { return finish.ended <= job.submitted; };
  const auto latest = std::find_if(finishes.rbegin(), finishes.rend(), ended_before);
  if (finishes.rend() - latest < 2) return job.time_limit;
  return std::max(kElapsedResolution, (latest->elapsed + std::next(latest)->elapsed) / 2);
}

std::vector<AccuracyRow> AccuracyTally::rows() const {
  std::vector<AccuracyRow> result{answer_.row("answer", true)};
  for (const core::Source source : {core::Source::probe, core::Source::model, core::Source::history}) {
    result.push_back(sources_.at(static_cast<std::size_t>(source)).row(std::string(name_of(source)), true));
  }
  result.push_back(time_limit_.row("time limit", false));
  result.push_back(last_two_.row("last two", false));
  return result;
}

}  // namespace skelcast::estimator
