#include "estimator/history/siblings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <unordered_set>

#include "core/job/numbers.hpp"
#include "estimator/history/log_time.hpp"
#include "estimator/history/repeats.hpp"

namespace skelcast::estimator::history {
namespace {

constexpr std::size_t kMostSiblings = 16;
/// With fewer of the nearest kin, the next nearest are added.
constexpr std::size_t kEnoughSiblings = 3;

enum class Kinship : std::uint8_t { same_submission, same_directory, same_size, other_size };

Kinship kinship_of(const core::JobFeatures& past, const core::JobFeatures& job) {
  if (!past.has_size_of(job)) return Kinship::other_size;
  if (job.work.submission.known() && past.work.submission == job.work.submission)
    return Kinship::same_submission;
  return job.directory.known() && past.directory == job.directory ? Kinship::same_directory
                                                                  : Kinship::same_size;
}

/// The latest run of each piece of work, the nearest kin first.
std::vector<const OwnRun*> choose_siblings(std::span<const OwnRun> runs, const core::JobFeatures& job) {
  std::vector<const OwnRun*> siblings;
  std::unordered_set<core::Digest> seen;
  for (auto newest = runs.rbegin(); newest != runs.rend(); ++newest) {
    const OwnRun& run = *newest;
    const core::JobFeatures& past = run.features;
    const bool tells = run.ending == core::Ending::completed || run.ending == core::Ending::timed_out;
    if (tells && past.gres == job.gres &&
        core::likeness(past.work, job.work) >= core::Likeness::same_program &&
        seen.insert(past.work.case_key.with(past.work.inputs).with(past.processors)).second)
      siblings.push_back(&run);
  }
  const auto kinship = [&](const OwnRun* run) { return kinship_of(run->features, job); };
  std::ranges::stable_sort(siblings, {}, kinship);
  if (siblings.empty()) return siblings;
  const Kinship needed = kinship(siblings[std::min(siblings.size(), kEnoughSiblings) - 1]);
  const Kinship farthest = std::max(kinship(siblings.front()), std::min(needed, Kinship::same_size));
  std::erase_if(siblings, [&](const OwnRun* run) { return kinship(run) > farthest; });
  siblings.resize(std::min(siblings.size(), kMostSiblings));
  return siblings;
}

/// Whether a number on its launch line, such as a step count, lies well past all that the siblings had.
bool is_beyond(std::span<const OwnRun* const> siblings, const core::JobFeatures& job) {
  return std::ranges::any_of(job.parameters, [&](const core::Parameter& own) {
    return std::ranges::all_of(siblings, [&](const OwnRun* run) {
      const auto same = std::ranges::find(run->features.parameters, own.name, &core::Parameter::name);
      return same == run->features.parameters.end() || own.value > 2 * same->value;
    });
  });
}

/// A run whose ratio is a guess stays only where the others are too few, or all far smaller than the job.
void keep_comparable(std::vector<const OwnRun*>& siblings, const core::JobFeatures& job,
                     const ClassChange& change) {
  const auto keep = [&](RatioSource weakest, std::size_t fewest) {
    std::vector<const OwnRun*> kept = siblings;
    std::erase_if(kept, [&](const OwnRun* run) { return change.from(*run).source > weakest; });
    if (kept.size() >= fewest && (!is_beyond(kept, job) || is_beyond(siblings, job))) siblings = kept;
  };
  keep(RatioSource::slowest_class, 1);
  keep(RatioSource::probes, kEnoughSiblings);
}

/// For each sibling, the logarithm of the job's number over its own. Empty unless that number is all that
/// differs.
std::vector<double> distances_in_one_number(std::span<const OwnRun* const> siblings,
                                            const core::JobFeatures& job) {
  const core::Digest form = core::form_of(job);
  const std::vector<double> own = core::numbers_of(job);
  std::optional<std::size_t> varied;
  std::vector<double> distances(siblings.size());
  for (std::size_t sibling = 0; sibling < siblings.size(); ++sibling) {
    const core::JobFeatures& past = siblings[sibling]->features;
    const std::vector<double> other = core::numbers_of(past);
    if (!form.known() || core::form_of(past) != form || other.size() != own.size()) return {};
    for (std::size_t index = 0; index < own.size(); ++index) {
      if (own[index] == other[index]) continue;
      if (varied.value_or(index) != index || own[index] <= 0 || other[index] <= 0) return {};
      varied = index;
      distances[sibling] = std::log(own[index] / other[index]);
    }
  }
  return distances;
}

/// Two cases are too few for a scaling model, but show which way the time goes. Moves each time to the job's
/// number along a power law, which is followed no further than twice past the siblings.
void follow_trend(std::span<Repeat> times, std::span<const double> distances) {
  if (distances.size() < 2) return;
  const auto count = static_cast<double>(distances.size());
  const double mean = std::accumulate(distances.begin(), distances.end(), 0.0) / count;
  // Numbers that hardly differ say nothing of a slope.
  double variance = 0.1;
  double covariance = 0;
  for (std::size_t index = 0; index < distances.size(); ++index) {
    variance += std::pow(distances[index] - mean, 2);
    covariance -= (distances[index] - mean) * log_time(times[index].elapsed);
  }
  const double exponent = std::clamp(covariance / variance, -1.0, 3.0);
  const auto [least, most] = std::ranges::minmax(distances);
  const double too_far = std::max(least - std::numbers::ln2, 0.0) + std::min(most + std::numbers::ln2, 0.0);
  for (std::size_t index = 0; index < distances.size(); ++index)
    times[index].elapsed *= std::exp(exponent * (distances[index] - too_far));
}

}  // namespace

std::optional<OwnPrediction> predict_from_siblings(std::span<const OwnRun> runs, const core::JobFeatures& job,
                                                   const ClassChange& change) {
  std::vector<const OwnRun*> siblings = choose_siblings(runs, job);
  keep_comparable(siblings, job, change);
  std::vector<Repeat> times;
  Ratio weakest;
  double size_distance = 0;
  for (const OwnRun* run : siblings) {
    const Ratio ratio = change.from(*run);
    if (ratio.source > weakest.source) weakest = ratio;
    // Twice the processors may halve the time or change nothing.
    const double fewer = std::max(run->features.processors, 1U) / std::max<double>(job.processors, 1);
    size_distance = std::max(size_distance, std::abs(std::log(fewer)));
    times.push_back({run->elapsed * ratio.value * std::sqrt(fewer), run->ending});
  }
  follow_trend(times, distances_in_one_number(siblings, job));
  const std::optional<RepeatFit> fit = fit_repeats(times);
  if (!fit) return std::nullopt;

  const bool are_tasks = kinship_of(siblings.back()->features, job) == Kinship::same_submission;
  core::Prediction prediction{
      core::Source::history, change.to(), fit->runtime,
      fmt::format("{} other case{} of the program", times.size(), times.size() == 1 ? "" : "s")};
  const double telling = !are_tasks && is_beyond(siblings, job) ? 1 : static_cast<double>(times.size());
  widen(prediction, std::hypot(1 / telling, size_distance / 2), size_distance > 0 ? ", at other sizes" : "");
  const double to_limit = log_time(job.time_limit) - log_time(prediction.runtime.median);
  prediction.runtime.sigma_above =
      std::max(prediction.runtime.sigma_above, to_limit / kDeviationsTo90 / (telling * telling));
  weakest.qualify(prediction);
  return OwnPrediction{std::move(prediction), false, weakest.source};
}

}  // namespace skelcast::estimator::history
