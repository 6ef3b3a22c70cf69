#include "estimator/class_ratios.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace skelcast::estimator {
namespace {

constexpr int kCasesThatSettle = 3;
constexpr double kAgreement = 0.15;

double size_distance(const core::JobFeatures& job, const ProbedCase& each) {
  return std::abs(std::log(std::max(job.processors, 1U) / std::max<double>(each.features.processors, 1)));
}

/// The widest gap between two cases' ratios, in logarithms. Nothing unless `other` was probed wherever `one`
/// was.
std::optional<double> disagreement(const ProbedCase& one, const ProbedCase& other) {
  std::vector<double> offsets;
  for (const auto& [node_class, time] : one.times) {
    const auto same = other.times.find(node_class);
    if (same == other.times.end()) return std::nullopt;
    offsets.push_back(std::log(same->second / time));
  }
  const auto [least, most] = std::ranges::minmax(offsets);
  return most - least;
}

}  // namespace

std::optional<double> ClassRatios::between(std::optional<core::NodeClassId> from,
                                           core::NodeClassId to) const {
  const auto& times = nearest.times;
  if (!from || !times.contains(*from) || !times.contains(to)) return std::nullopt;
  return times.at(to) / times.at(*from);
}

std::optional<double> ClassRatios::from_typical(core::NodeClassId to) const {
  if (!nearest.times.contains(to)) return std::nullopt;
  double mean = 0;
  for (const auto& [node_class, time] : nearest.times) mean += std::log(time.count());
  return nearest.times.at(to).count() / std::exp(mean / static_cast<double>(nearest.times.size()));
}

std::optional<ClassRatios> ratios_for(const core::JobFeatures& job, std::span<const ProbedCase> cases) {
  const auto remoteness = [&](const ProbedCase& each) {
    const core::JobFeatures& past = each.features;
    return std::tuple{each.times.size() < 2,
                      size_distance(job, each),
                      each.shared,
                      past.work.case_key != job.work.case_key,
                      past.work.series != job.work.series,
                      past.directory != job.directory,
                      -past.submitted.time_since_epoch()};
  };
  const auto nearest = std::ranges::min_element(cases, {}, remoteness);
  if (nearest == cases.end() || nearest->times.size() < 2) return std::nullopt;

  int compared = 0;
  double widest = 0;
  double squares = 0;
  for (const ProbedCase& each : cases) {
    const std::optional<double> gap = disagreement(*nearest, each);
    if (!gap || each.features.processors != nearest->features.processors) continue;
    ++compared;
    widest = std::max(widest, *gap);
    squares += *gap * *gap;
  }
  // One case cannot show how much cases differ, and another size shifts the balance of computing and
  // messages.
  constexpr double kSigmaOfOneCase = 0.25;
  constexpr double kSigmaPerLogSize = 0.2;
  const double distance = size_distance(job, *nearest);
  return ClassRatios{
      *nearest,
      std::hypot(kSigmaOfOneCase / compared, std::sqrt(squares / compared), kSigmaPerLogSize * distance),
      distance == 0 && compared >= kCasesThatSettle && widest <= kAgreement};
}

}  // namespace skelcast::estimator
