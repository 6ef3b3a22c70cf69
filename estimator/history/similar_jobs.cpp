// Builds a weighted sample of runtimes from a user's recent jobs, and summarises it.
#include "estimator/history/similar_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/range/adaptor/reversed.hpp>
#include <cmath>
#include <span>

#include "estimator/history/log_time.hpp"

namespace skelcast::estimator::history {
namespace {

constexpr std::size_t kRecentJobs = 48;
constexpr std::size_t kFewestCases = 4;
constexpr std::size_t kFewestJobsForNewWork = 3;
constexpr double kSmallestSigma = 0.03;
/// Recognised work that has never run is not a repeat, however alike the jobs before it were.
constexpr double kSmallestSigmaForNewWork = 0.5;
constexpr core::Seconds kStandInForNoLimit = std::chrono::days{7};

/// Terms in the logarithm of a past job's weight: a maximum-likelihood fit to three production logs
/// together, rounded.
namespace likeness {
constexpr float kSameLimit = 1.15F;
constexpr float kSameProcessors = 1.15F;
constexpr float kSameName = 0.4F;
constexpr float kOtherName = -0.6F;
constexpr float kOtherPartition = -1.0F;
constexpr float kPerLogLimit = -1.4F;
constexpr float kPerLogProcessors = -0.5F;
constexpr float kPerLogNewerJobs = -0.4F;
constexpr float kPerLogNewerTwins = -0.4F;
constexpr float kPerLogMinutes = -0.12F;
constexpr float kCancelled = -0.6F;
/// Of each of the kPriorSamples.
constexpr float kPrior = -2.5F;
}  // namespace likeness

/// Without a limit of its own, a job is taken to have ten times the longest recent run.
constexpr float kLogHeadroom = 2.3F;

constexpr int kPriorLogSteps = 7;
constexpr int kPriorLinearSteps = 5;
constexpr int kPriorSamples = kPriorLogSteps + kPriorLinearSteps;

struct Sample {
  float log_time;
  float weight;
};

/// Any job may crash at once, or use any part of its limit. That possibility outweighs past jobs that are
/// few or unlike the new one, and so widens the interval.
void add_prior(std::vector<Sample>& samples, float log_limit) {
  const float weight = std::exp(likeness::kPrior);
  const float shortest = std::min(std::log(8.0F), log_limit);
  for (int step = 0; step < kPriorLogSteps; ++step) {
    const float share = (static_cast<float>(step) + 0.5F) / kPriorLogSteps;
    samples.push_back({std::lerp(shortest, log_limit, share), weight});
  }
  for (int step = 1; step <= kPriorLinearSteps; ++step) {
    samples.push_back({log_limit + std::log(static_cast<float>(step) / kPriorLinearSteps), weight});
  }
}

float log_of_count(std::size_t count) {
  static const auto kLogs = [] {
    std::array<float, kRecentJobs + 1> logs{};
    for (std::size_t index = 0; index < logs.size(); ++index)
      logs.at(index) = std::log1p(static_cast<float>(index));
    return logs;
  }();
  return kLogs.at(count);
}

bool are_twins(const JobShape& one, const JobShape& other) {
  return one.log_limit == other.log_limit && one.log_processors == other.log_processors;
}

float log_likeness(const JobShape& job, const JobShape& past) {
  float sum = likeness::kPerLogProcessors * std::abs(job.log_processors - past.log_processors);
  // A limit that nobody chose says nothing of its job, so it is neither like nor unlike another.
  if (job.chose_limit && past.chose_limit)
    sum += likeness::kPerLogLimit * std::abs(job.log_limit - past.log_limit);
  if (job.log_limit == past.log_limit) sum += likeness::kSameLimit;
  if (job.log_processors == past.log_processors) sum += likeness::kSameProcessors;
  if (job.partition != past.partition) sum += likeness::kOtherPartition;
  if (job.name != 0 && past.name != 0)
    sum += job.name == past.name ? likeness::kSameName : likeness::kOtherName;
  const auto minutes = static_cast<float>(std::abs((job.submitted - past.submitted).count())) / 60;
  return sum + likeness::kPerLogMinutes * std::log(1 + minutes);
}

/// Adds the time for which a job like `past` would hold its nodes under the new job's limit.
void add_past_job(std::vector<Sample>& samples, const RecentJob& past, float weight, float log_limit) {
  const float elapsed = std::min(past.log_elapsed, log_limit);
  if (past.ending == core::Ending::timed_out) {
    samples.push_back({log_limit, weight});
  } else if (past.ending == core::Ending::cancelled) {
    // A lower bound: its weight lies between where it was stopped and the limit.
    const float share = weight * std::exp(likeness::kCancelled) / 2;
    samples.push_back({std::lerp(elapsed, log_limit, 0.1F), share});
    samples.push_back({std::lerp(elapsed, log_limit, 0.6F), share});
  } else {
    samples.push_back({elapsed, weight});
  }
}

double sample_quantile(std::span<const Sample> sorted, double weight_below) {
  for (const Sample& sample : sorted) {
    weight_below -= sample.weight;
    if (weight_below <= 0) return sample.log_time;
  }
  return sorted.back().log_time;
}

/// The time with the best expected min / max ratio to the sample. Where the sample has two humps it lies
/// on the heavier one, while the median may fall between them. It is always one of the sample's times.
double most_typical(std::span<const Sample> sorted) {
  double shorter = 0;
  double longer = 0;
  std::vector<float> times;
  times.reserve(sorted.size());
  for (const Sample& sample : sorted) longer += sample.weight / times.emplace_back(std::exp(sample.log_time));

  double best_score = 0;
  double best = sorted.front().log_time;
  for (std::size_t index = 0; index < sorted.size(); ++index) {
    const double time = times[index];
    shorter += sorted[index].weight * time;
    longer -= sorted[index].weight / time;
    if (const double score = shorter / time + longer * time; score > best_score) {
      best_score = score;
      best = sorted[index].log_time;
    }
  }
  return best;
}

/// Puts the distribution's 10% and 90% bounds on the sample's.
core::RuntimeDistribution summarise_samples(std::vector<Sample>& samples, double smallest_sigma) {
  std::ranges::sort(samples, {}, &Sample::log_time);
  double total = 0;
  for (const Sample& sample : samples) total += sample.weight;
  const double centre = most_typical(samples);
  const double below = centre - sample_quantile(samples, 0.1 * total);
  const double above = sample_quantile(samples, 0.9 * total) - centre;
  return {time_of_log(centre), std::max(below / kDeviationsTo90, smallest_sigma),
          std::max(above / kDeviationsTo90, smallest_sigma)};
}

bool are_kin(const JobShape& one, const JobShape& other) {
  return one.program != 0 && one.program == other.program;
}

/// How many different cases of the job's program have run at the job's size.
std::size_t cases_like(const JobShape& job, std::span<const RecentJob> recent) {
  std::vector<std::uint64_t> cases;
  for (const RecentJob& past : recent) {
    if (!are_kin(job, past.shape) || past.shape.size != job.size) continue;
    if (std::ranges::find(cases, past.shape.variant) == cases.end()) cases.push_back(past.shape.variant);
  }
  return cases.size();
}

std::uint64_t size_key(const core::JobFeatures& job) {
  core::Digest key{job.gres.low, job.processors};
  for (const core::Parameter& parameter : job.parameters) {
    key = key.with(parameter.name).with(std::bit_cast<std::uint64_t>(parameter.value));
  }
  return key.low;
}

}  // namespace

JobShape::JobShape(const core::JobFeatures& job)
    : program(job.work.program_key().low),
      size(size_key(job)),
      variant((job.work.case_key.known() ? job.work.case_key : job.work.submission).low ^
              job.work.inputs.high),
      name(job.name.low),
      partition(job.partition.low),
      submitted(job.submitted),
      log_limit(static_cast<float>(
          log_time(job.time_limit > core::Seconds{0} ? job.time_limit : kStandInForNoLimit))),
      log_processors(std::log(static_cast<float>(std::max(job.processors, 1U)))),
      chose_limit(job.time_limit > core::Seconds{0} && !job.limit_is_default) {}

void SimilarJobs::add(const core::Outcome& outcome) {
  if (jobs_.size() == kRecentJobs) jobs_.erase(jobs_.begin());
  jobs_.push_back(
      {JobShape(outcome.features), static_cast<float>(log_time(outcome.elapsed)), outcome.ending});
}

core::OrAbstention<core::Prediction> SimilarJobs::predict(const core::JobFeatures& job,
                                                          bool program_has_run) const {
  const JobShape shape(job);
  const bool is_new_work = shape.program != 0;
  if (program_has_run && cases_like(shape, jobs_) < kFewestCases) {
    return core::Abstention{
        "this program has not finished with these inputs at this size, and no scaling model has been "
        "validated for it"};
  }

  std::vector<Sample> samples;
  samples.reserve(2 * kRecentJobs + kPriorSamples);
  std::size_t newer_jobs = 0;
  std::size_t newer_twins = 0;
  for (const RecentJob& past : boost::adaptors::reverse(jobs_)) {
    if (are_kin(shape, past.shape) && past.shape.size != shape.size) continue;
    const float log_weight = log_likeness(shape, past.shape) +
                             likeness::kPerLogNewerJobs * log_of_count(newer_jobs) +
                             likeness::kPerLogNewerTwins * log_of_count(newer_twins);
    add_past_job(samples, past, std::exp(log_weight), shape.log_limit);
    ++newer_jobs;
    if (are_twins(shape, past.shape)) ++newer_twins;
  }
  if (newer_jobs < (is_new_work ? kFewestJobsForNewWork : 1)) {
    return core::Abstention{"this work has not run before, and too few of the user's other jobs have"};
  }
  const float longest = std::ranges::max(samples, {}, &Sample::log_time).log_time;
  add_prior(samples, shape.chose_limit ? shape.log_limit : std::min(shape.log_limit, longest + kLogHeadroom));
  return core::Prediction{
      .source = core::Source::history,
      .runtime = summarise_samples(samples, is_new_work ? kSmallestSigmaForNewWork : kSmallestSigma),
      .basis = fmt::format("the user's {} latest job{}", newer_jobs, newer_jobs == 1 ? "" : "s")};
}

}  // namespace skelcast::estimator::history
