// A robust centre, a spread for each side that narrows with evidence, and a test for a shift.
#include "estimator/history/repeats.hpp"

#include <algorithm>
#include <vector>

#include "estimator/history/log_time.hpp"

namespace skelcast::estimator::history {
namespace {

/// The spread that repeats are assumed to have, with the weight of one run.
constexpr double kAssumedSigma = 0.15;
constexpr double kWeightOfOlderRun = 0.85;
/// A run that was stopped is taken to have needed this much more (about 1.5 times).
constexpr double kLogShortfall = 0.4;
constexpr double kSmallestLogShift = 0.15;

double median_of(std::span<const double> logs) {
  std::vector<double> sorted(logs.begin(), logs.end());
  std::ranges::sort(sorted);
  return (sorted[(sorted.size() - 1) / 2] + sorted[sorted.size() / 2]) / 2;
}

/// The median absolute deviation, scaled to match a normal distribution's sigma.
double robust_sigma(std::span<const double> logs) {
  const double centre = median_of(logs);
  std::vector<double> deviations;
  for (const double value : logs) deviations.push_back(std::abs(value - centre));
  return 1.4826 * median_of(deviations);
}

/// How many of the newest runs belong to the present behaviour. One odd run is an outlier, and two are a
/// shift, unless earlier runs were like them too.
std::size_t runs_since_shift(std::span<const double> logs) {
  constexpr std::size_t kFewestRuns = 2;
  for (std::size_t count = kFewestRuns; count + kFewestRuns <= logs.size(); ++count) {
    const auto [recent_low, recent_high] = std::ranges::minmax(logs.first(count));
    const auto [earlier_low, earlier_high] = std::ranges::minmax(logs.subspan(count));
    const double gap = std::max(recent_low - earlier_high, earlier_low - recent_high);
    const double rounding = 1 / std::exp(std::min(recent_high, earlier_high));
    const double noise = std::max(robust_sigma(logs.first(count)), robust_sigma(logs.subspan(count)));
    if (gap > std::max({kSmallestLogShift, 3 * noise, rounding})) return count;
  }
  return logs.size();
}

core::RuntimeDistribution distribution_of(std::span<const double> logs) {
  const double centre = median_of(logs);
  double weight = 1;
  double total_weight = 0;
  double squares_below = 0;
  double squares_above = 0;
  for (const double value : logs) {
    (value < centre ? squares_below : squares_above) += weight * (value - centre) * (value - centre);
    total_weight += weight;
    weight *= kWeightOfOlderRun;
  }
  const auto runs = static_cast<double>(logs.size());
  const auto sigma = [&](double own_squares, double other_squares) {
    // A few runs cannot show skew reliably, so each side borrows a little from the other.
    const double scatter = (1.8 * own_squares + 0.2 * other_squares) / total_weight;
    const double variance = kAssumedSigma * kAssumedSigma / runs + scatter;
    // Allows for the error of the centre, and for the heavier tails of Student's t.
    const double doubt = std::sqrt(1 + 1 / runs) * (1 + 0.5 / runs);
    return std::hypot(std::sqrt(variance) * doubt, kHalfSecond / std::max(std::exp(centre), 1.0));
  };
  return {time_of_log(centre), sigma(squares_below, squares_above), sigma(squares_above, squares_below)};
}

std::optional<RepeatFit> fit_timeouts(std::span<const Repeat> runs) {
  constexpr double kSigmaPastTimeout = 0.8;
  std::optional<double> bound;
  for (const Repeat& run : runs) {
    if (run.ending != core::Ending::timed_out) continue;
    bound = std::max(bound.value_or(log_time(run.elapsed)), log_time(run.elapsed));
  }
  if (!bound) return std::nullopt;
  return RepeatFit{.runtime = {time_of_log(*bound + kLogShortfall), kLogShortfall / 2, kSigmaPastTimeout}};
}

}  // namespace

std::optional<RepeatFit> fit_repeats(std::span<const Repeat> runs) {
  std::vector<double> completed;
  for (const Repeat& run : runs) {
    if (run.ending == core::Ending::completed) completed.push_back(log_time(run.elapsed));
  }
  if (completed.empty()) return fit_timeouts(runs);

  // A run that was stopped early says nothing. One that had passed the usual time says it takes longer.
  const double usual = median_of(std::span(completed).first(runs_since_shift(completed)));
  std::vector<double> logs;
  for (const Repeat& run : runs) {
    const double value = log_time(run.elapsed);
    if (run.ending == core::Ending::completed) {
      logs.push_back(value);
    } else if (value > usual) {
      logs.push_back(value + std::min(kLogShortfall, value - usual));
    }
  }
  const std::size_t current = runs_since_shift(logs);
  return RepeatFit{.runtime = distribution_of(std::span(logs).first(current)),
                   .runs = current,
                   .shifted = current < logs.size()};
}

}  // namespace skelcast::estimator::history
