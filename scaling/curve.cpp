#include "scaling/curve.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace skelcast::scaling {
namespace {

// Every system is padded to kMaxTerms, so that Eigen unrolls it and never allocates.
using TermVector = Eigen::Matrix<double, kMaxTerms, 1>;
using TermMatrix = Eigen::Matrix<double, kMaxTerms, kMaxTerms>;
using DesignMap = Eigen::Map<Eigen::Matrix<double, kMaxTerms, Eigen::Dynamic>>;

/// Below this relative error, data is exact but for rounding, and the simpler curve should win.
constexpr double kRoundingVariance = 1e-10;

/// Nothing when a term is zero, not finite, or all but a combination of the others.
std::optional<TermMatrix> inverse_of_gram(TermMatrix gram, std::size_t terms) {
  constexpr double kLeastPivot = 1e-5;
  for (auto unused = static_cast<Eigen::Index>(terms); unused < gram.rows(); ++unused)
    gram(unused, unused) = 1;
  const TermVector to_unit = gram.diagonal().cwiseSqrt().cwiseInverse();
  const TermMatrix correlation = to_unit.asDiagonal() * gram * to_unit.asDiagonal();
  if (!correlation.allFinite()) return std::nullopt;
  const Eigen::LLT<TermMatrix> factors(correlation);
  if (factors.info() != Eigen::Success || factors.matrixLLT().diagonal().minCoeff() < kLeastPivot)
    return std::nullopt;
  TermMatrix inverse;
  for (Eigen::Index i = 0; i < inverse.cols(); ++i) inverse.col(i) = factors.solve(TermVector::Unit(i));
  return to_unit.asDiagonal() * inverse * to_unit.asDiagonal();
}

/// An exponential's rate is fitted too.
std::size_t fitted_numbers(const Shape& shape, const Vocabulary& vocabulary) {
  std::size_t count = shape.size();
  for (std::size_t d = 0; d < vocabulary.size(); ++d) {
    count += std::ranges::any_of(shape, [&](const Term& term) { return vocabulary[d][term[d]].rate != 0; })
                 ? 1
                 : 0;
  }
  return count;
}

}  // namespace

Opinion Curve::opinion(const Vocabulary& vocabulary, const Coordinates& at) const {
  std::array<double, kMaxTerms> terms{};
  double mean = 0;
  for (std::size_t t = 0; t < shape.size(); ++t) {
    terms[t] = 1;
    for (std::size_t d = 0; d < vocabulary.size(); ++d) terms[t] *= vocabulary[d][shape[t][d]](at[d]);
    mean += coefficients[t] * terms[t];
  }
  double variance = 0;
  for (std::size_t t = 0; t < shape.size(); ++t) {
    for (std::size_t u = 0; u < shape.size(); ++u) variance += terms[t] * covariance[t][u] * terms[u];
  }
  const double widened = scatter * small_sample_factor(degrees_of_freedom);
  return {1, mean, widened * std::sqrt(std::max(variance, 0.0)), widened};
}

std::string Curve::text(const Vocabulary& vocabulary, std::span<const std::string> names) const {
  std::string all;
  for (std::size_t t = 0; t < shape.size(); ++t) {
    if (t > 0) all += coefficients[t] < 0 ? " - " : " + ";
    all += fmt::format("{:.5g}", t > 0 ? std::abs(coefficients[t]) : coefficients[t]);
    for (std::size_t d = 0; d < vocabulary.size(); ++d) {
      if (shape[t][d] != 0) all += " * " + vocabulary[d][shape[t][d]].text(names[d]);
    }
  }
  return all;
}

CurveFitter::CurveFitter(const Sample& sample, const Vocabulary& vocabulary)
    : sample_(sample), vocabulary_(vocabulary), design_(kMaxTerms * sample.points.size()) {
  for (const std::vector<Factor>& factors : vocabulary) table_.emplace_back(factors.size());
}

const std::vector<double>& CurveFitter::factor_at_points(std::size_t parameter, std::size_t factor) {
  std::vector<double>& values = table_[parameter][factor];
  if (values.empty()) {
    for (const Point& point : sample_.points)
      values.push_back(vocabulary_[parameter][factor](point.at[parameter]));
  }
  return values;
}

std::optional<Curve> CurveFitter::fit(const Shape& shape) {
  const std::size_t count = sample_.points.size();
  const std::size_t fitted = fitted_numbers(shape, vocabulary_);
  if (count <= fitted) return std::nullopt;

  std::ranges::fill(design_, 0.0);
  for (std::size_t t = 0; t < shape.size(); ++t) {
    for (std::size_t i = 0; i < count; ++i) design_[i * kMaxTerms + t] = 1 / sample_.points[i].scale;
    for (std::size_t d = 0; d < vocabulary_.size(); ++d) {
      const std::vector<double>& factor = factor_at_points(d, shape[t][d]);
      for (std::size_t i = 0; i < count; ++i) design_[i * kMaxTerms + t] *= factor[i];
    }
  }
  const DesignMap design(design_.data(), kMaxTerms, static_cast<Eigen::Index>(count));
  const auto target = [this](Eigen::Index i) { return sample_.points[i].value / sample_.points[i].scale; };
  TermMatrix gram = TermMatrix::Zero();
  TermVector moments = TermVector::Zero();
  for (Eigen::Index i = 0; i < design.cols(); ++i) {
    gram.noalias() += design.col(i) * design.col(i).transpose();
    moments += design.col(i) * target(i);
  }
  const std::optional<TermMatrix> inverse = inverse_of_gram(gram, shape.size());
  if (!inverse) return std::nullopt;
  const TermVector coefficients = *inverse * moments;

  // A point's leverage turns its residual into the error that a fit without it would have made.
  constexpr double kLeastFreedom = 1e-3;
  double squares = 0;
  double held_out_squares = 0;
  for (Eigen::Index i = 0; i < design.cols(); ++i) {
    const double residual = target(i) - coefficients.dot(design.col(i));
    const double held_out =
        residual / std::max(1 - design.col(i).dot(*inverse * design.col(i)), kLeastFreedom);
    squares += residual * residual;
    held_out_squares += held_out * held_out;
  }

  Curve curve{.shape = shape, .degrees_of_freedom = count - fitted};
  TermVector::Map(curve.coefficients.data()) = coefficients;
  for (std::size_t t = 0; t < kMaxTerms; ++t) {
    TermVector::Map(curve.covariance[t].data()) = inverse->col(static_cast<Eigen::Index>(t));
  }
  const double least_variance = std::max(sample_.mean_variance, kRoundingVariance);
  const auto freedom = static_cast<double>(curve.degrees_of_freedom);
  curve.scatter = std::sqrt(std::max(squares / freedom, least_variance));
  curve.score =
      freedom / 2 * std::log(std::max(held_out_squares / static_cast<double>(count), least_variance)) +
      cost_of(curve);
  return std::isfinite(curve.score) ? std::optional(curve) : std::nullopt;
}

double CurveFitter::cost_of(const Curve& curve) const {
  // Costs add up in a real program. Terms that cancel fit the measured range and part ways beyond it.
  constexpr double kCostOfSubtracting = 3;
  constexpr double kCostOfATerm = 0.5;
  double cost = 0;
  for (std::size_t t = 0; t < curve.shape.size(); ++t) {
    const bool constant = curve.shape[t] == Term{};
    cost += constant ? 0 : kCostOfATerm;
    if (curve.coefficients[t] < 0) cost += constant ? kCostOfATerm : kCostOfSubtracting;
    for (std::size_t d = 0; d < vocabulary_.size(); ++d) cost += vocabulary_[d][curve.shape[t][d]].cost();
  }
  return cost;
}

}  // namespace skelcast::scaling
