// Builds a weighted sample of runtimes from a user's recent jobs, and summarises it.
#include "estimator/history/similar_jobs.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <boost/range/adaptor/reversed.hpp>
#include <cmath>
#include <span>
#include <utility>

#include "estimator/history/log_time.hpp"

namespace skelcast::estimator::history {
namespace {

constexpr std::size_t kRecentJobs = 48;
constexpr std::size_t kFewestJobsForNewWork = 3;
constexpr double kSmallestSigma = 0.03;
/// Recognised work that has never run is not a repeat, however alike the jobs before it were.
constexpr double kSmallestSigmaForNewWork = 0.5;
constexpr core::Seconds kStandInForNoLimit = std::chrono::days{7};

/// Terms in the logarithm of a past job's weight: fitted to several production logs together, and rounded.
namespace likeness {
constexpr float kSameLimit = 1.15F;
constexpr float kSameProcessors = 1.15F;
constexpr float kSameName = 0.4F;
constexpr float kOtherName = -0.6F;
/// Each for another partition, account, directory and GRES.
constexpr float kOtherPlace = -1.0F;
constexpr float kPerLogLimit = -1.4F;
constexpr float kPerLogProcessors = -0.5F;
constexpr float kPerLogNewerJobs = -0.4F;
constexpr float kPerLogNewerTwins = -0.28F;
constexpr float kPerLogMinutes = -0.12F;
constexpr float kCancelled = -0.6F;
/// Of the guess that the new job uses the same share of its limit, in place of kPerLogLimit.
constexpr float kSameShare = -1.0F;
constexpr float kSameSharePerLogLimit = -0.5F;
/// Of each of the kPriorSamples.
constexpr float kPrior = -3.0F;
}  // namespace likeness

/// Without a limit of its own, a job is taken to have ten times the longest recent run.
constexpr float kLogHeadroom = 2.3F;

/// With one, it may go this far past the longest run, or the largest share of a limit, that its user has had.
constexpr float kLogSurprise = 1;
/// A job that used nine tenths of its limit was most likely made to fill it.
constexpr float kLogFullShare = -0.105F;
/// Far below that of any sample of the prior. Leaving such samples out shortens the sort.
constexpr float kNegligibleWeight = 1e-3F;

/// A schedule suffers most from errors in long runs. So in choosing the centre, a run of this many seconds
/// counts double, and the extra grows with the square of the time, up to two days.
constexpr double kLongRun = 6.5 * 3600;
constexpr double kLongestStake = 48 * 3600;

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

/// In all but the limit.
float log_likeness(const JobShape& job, const JobShape& past) {
  float sum = likeness::kPerLogProcessors * std::abs(job.log_processors - past.log_processors);
  if (job.log_limit == past.log_limit) sum += likeness::kSameLimit;
  if (job.log_processors == past.log_processors) sum += likeness::kSameProcessors;
  const auto differ = [](std::uint64_t one, std::uint64_t other) {
    return one != other && one != 0 && other != 0;
  };
  for (const bool elsewhere : {job.partition != past.partition, job.gres != past.gres,
                               differ(job.account, past.account), differ(job.directory, past.directory)})
    sum += elsewhere ? likeness::kOtherPlace : 0;
  if (job.name != 0 && past.name != 0)
    sum += job.name == past.name ? likeness::kSameName : likeness::kOtherName;
  const auto minutes = static_cast<float>(std::abs((job.submitted - past.submitted).count())) / 60;
  return sum + likeness::kPerLogMinutes * std::log(1 + minutes);
}

float same_share_of_limit(const JobShape& job, const RecentJob& past) {
  return job.log_limit + std::min(past.log_elapsed - past.shape.log_limit, 0.0F);
}

/// Adds the times for which a job like `past` would hold its nodes under the new job's limit.
void add_past_job(std::vector<Sample>& samples, const JobShape& job, const RecentJob& past,
                  float log_weight) {
  const auto add = [&](float log_time, float weight) {
    if (weight > kNegligibleWeight) samples.push_back({log_time, weight});
  };
  // A limit that nobody chose says nothing of its job, so it is neither like nor unlike another.
  const bool limits_compare = job.chose_limit && past.shape.chose_limit;
  const float apart = limits_compare ? std::abs(job.log_limit - past.shape.log_limit) : 0;
  const float weight = std::exp(log_weight + likeness::kPerLogLimit * apart);
  const float elapsed = std::min(past.log_elapsed, job.log_limit);
  if (past.ending == core::Ending::timed_out) {
    add(job.log_limit, weight);
  } else if (apart > 0 && past.log_elapsed - past.shape.log_limit >= kLogFullShare) {
    add(same_share_of_limit(job, past), weight);
  } else if (past.ending == core::Ending::cancelled) {
    // A lower bound: its weight lies between where it was stopped and the limit.
    const float share = weight * std::exp(likeness::kCancelled) / 2;
    add(std::lerp(elapsed, job.log_limit, 0.1F), share);
    add(std::lerp(elapsed, job.log_limit, 0.6F), share);
  } else {
    add(elapsed, weight);
  }
  // People who change a limit have often changed the work by as much.
  if (apart > 0 && (past.ending == core::Ending::completed || past.ending == core::Ending::timed_out)) {
    add(same_share_of_limit(job, past),
        std::exp(log_weight + likeness::kSameShare + likeness::kSameSharePerLogLimit * apart));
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
/// Times past `credible` seconds count no more for being longer still.
double most_typical(std::span<const Sample> sorted, double credible) {
  double shorter = 0;
  double longer = 0;
  std::vector<std::pair<double, double>> stakes;
  stakes.reserve(sorted.size());
  for (const Sample& sample : sorted) {
    const double time = std::exp(sample.log_time);
    const double length = std::min(time, credible) / kLongRun;
    longer += stakes.emplace_back(time, sample.weight * (1 + length * length)).second / time;
  }

  double best_score = 0;
  double best = sorted.front().log_time;
  for (std::size_t index = 0; index < sorted.size(); ++index) {
    const auto [time, stake] = stakes[index];
    shorter += stake * time;
    longer -= stake / time;
    if (const double score = shorter / time + longer * time; score > best_score) {
      best_score = score;
      best = sorted[index].log_time;
    }
  }
  return best;
}

/// Puts the distribution's 10% and 90% bounds on the sample's.
core::RuntimeDistribution summarise_samples(std::vector<Sample>& samples, double credible,
                                            double smallest_sigma) {
  std::ranges::sort(samples, {}, &Sample::log_time);
  double total = 0;
  for (const Sample& sample : samples) total += sample.weight;
  const double centre = most_typical(samples, credible);
  const double below = centre - sample_quantile(samples, 0.1 * total);
  const double above = sample_quantile(samples, 0.9 * total) - centre;
  return {time_of_log(centre), std::max(below / kDeviationsTo90, smallest_sigma),
          std::max(above / kDeviationsTo90, smallest_sigma)};
}

bool are_kin(const JobShape& one, const JobShape& other) {
  return one.program != 0 && one.program == other.program;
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
      name(job.name.low),
      partition(job.partition.low),
      account(job.account.low),
      directory(job.directory.low),
      gres(job.gres.low),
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

core::OrAbstention<core::Prediction> SimilarJobs::predict(const core::JobFeatures& job) const {
  const JobShape shape(job);
  const bool is_new_work = shape.program != 0;

  std::vector<Sample> samples;
  samples.reserve(2 * kRecentJobs + kPriorSamples);
  std::size_t newer_jobs = 0;
  std::size_t newer_twins = 0;
  float longest = 0;
  float largest_share = 0;
  for (const RecentJob& past : boost::adaptors::reverse(jobs_)) {
    if (are_kin(shape, past.shape) && past.shape.size != shape.size) continue;
    const float log_weight = log_likeness(shape, past.shape) +
                             likeness::kPerLogNewerJobs * log_of_count(newer_jobs) +
                             likeness::kPerLogNewerTwins * log_of_count(newer_twins);
    add_past_job(samples, shape, past, log_weight);
    longest = std::max(longest, past.log_elapsed);
    if (past.shape.chose_limit) largest_share = std::max(largest_share, same_share_of_limit(shape, past));
    ++newer_jobs;
    if (are_twins(shape, past.shape)) ++newer_twins;
  }
  if (newer_jobs < (is_new_work ? kFewestJobsForNewWork : 1)) {
    return core::Abstention{"this work has not run before, and too few of the user's other jobs have"};
  }
  // A limit far beyond anything that its user has needed says little more than none.
  const float reach =
      shape.chose_limit ? std::max(longest, largest_share) + kLogSurprise : longest + kLogHeadroom;
  add_prior(samples, std::min(shape.log_limit, reach));
  const double credible =
      std::min(kLongestStake, time_of_log(reach < shape.log_limit ? longest : shape.log_limit).count());
  return core::Prediction{
      .source = core::Source::history,
      .runtime =
          summarise_samples(samples, credible, is_new_work ? kSmallestSigmaForNewWork : kSmallestSigma),
      .basis = fmt::format("the user's {} latest job{}", newer_jobs, newer_jobs == 1 ? "" : "s")};
}

}  // namespace skelcast::estimator::history
