// Fits compute, communication and I/O each by its own curve, and composes them:
//
//   time = overhead + coupling * (compute + communication + I/O)
//
// The coupling is measured from the runs. It is below 1 where the parts overlap, and above 1 where they slow
// each other. The overhead is the time outside them, such as starting up. A part that is still small at the
// measured sizes but grows fast shows plainly in its own curve, where the total would hide it in noise.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "scaling/curve.hpp"

namespace skelcast::scaling {
namespace {

constexpr std::array<const char*, kPartCount> kPartNames = {"compute", "communication", "io"};

/// An error in a part is measured against the part, but against no less than a sliver of the shortest run.
Sample sample_of_part(Sample sample, std::size_t part) {
  constexpr double kLeastShare = 1e-3;
  const double least_scale = kLeastShare * std::ranges::min(sample.points, {}, &Point::scale).scale;
  for (Point& point : sample.points) {
    point.value = point.parts[part];
    point.scale = std::max(point.value, least_scale);
  }
  return sample;
}

/// The total as a line over the sum of the parts; through the origin when a line has a negative intercept.
Curve coupling_of(Sample sample, const Vocabulary& line) {
  for (Point& point : sample.points)
    point.at = {std::accumulate(point.parts.begin(), point.parts.end(), 0.0)};
  CurveFitter fitter(sample, line);
  const std::optional<Curve> with_overhead = fitter.fit({Term{}, Term{1}});
  if (with_overhead && with_overhead->coefficients[0] > 0 && with_overhead->coefficients[1] > 0)
    return *with_overhead;
  return fitter.fit({Term{1}}).value_or(Curve{});
}

class Composition : public Regressor {
 public:
  Composition(const Sample& sample, const std::array<Learner, kPartCount>& learners)
      : coupling_(coupling_of(sample, line_)) {
    for (std::size_t part = 0; part < kPartCount; ++part) {
      if (learners[part]) parts_[part] = learners[part](sample_of_part(sample, part));
    }
  }

  [[nodiscard]] std::vector<Opinion> opinions(const Coordinates& at) const override {
    double sum = 0;
    double variance = 0;
    for (const std::unique_ptr<Regressor>& part : parts_) {
      if (!part) continue;
      const std::vector<Opinion> rivals = part->opinions(at);
      const double mean = std::max(rivals.front().mean, 0.0);
      sum += mean;
      for (const Opinion& rival : rivals) {
        const double disagreement = std::min(std::abs(rival.mean - mean), mean);
        variance += rival.weight * (std::pow(disagreement, 2) + std::pow(rival.error, 2) +
                                    std::pow(rival.scatter * mean, 2));
      }
    }
    Opinion total = coupling_.opinion(line_, {sum});
    const double coupling = coupling_.shape.empty() ? 0 : coupling_.coefficients[coupling_.shape.size() - 1];
    total.error = std::hypot(total.error, coupling * std::sqrt(variance));
    return {total};
  }

  [[nodiscard]] std::string text(std::span<const std::string> names) const override {
    std::vector<const char*> present;
    std::string definitions;
    for (std::size_t part = 0; part < kPartCount; ++part) {
      if (!parts_[part]) continue;
      present.push_back(kPartNames[part]);
      definitions += fmt::format("; {} = {}", kPartNames[part], parts_[part]->text(names));
    }
    return coupling_.text(line_, std::array{fmt::format("({})", fmt::join(present, " + "))}) + definitions;
  }

 private:
  Vocabulary line_ = {{Factor{}, Factor{.numerator = 1}}};
  Curve coupling_;
  std::array<std::unique_ptr<Regressor>, kPartCount> parts_;
};

}  // namespace

Learner tune_composition(const Sample& sample, bool quick) {
  if (!sample.has_parts) return {};
  std::array<Learner, kPartCount> learners;
  for (std::size_t part = 0; part < kPartCount; ++part) {
    const bool present =
        std::ranges::any_of(sample.points, [&](const Point& point) { return point.parts[part] > 0; });
    if (present) learners[part] = tune_curves(sample_of_part(sample, part), quick);
  }
  return [learners](const Sample& part) { return std::make_unique<Composition>(part, learners); };
}

}  // namespace skelcast::scaling
