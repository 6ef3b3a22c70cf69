// One curve: a sum of terms, each a coefficient times one factor for each parameter, fitted by least squares
// on relative errors.
#pragma once

#include <array>
#include <boost/container/static_vector.hpp>
#include <cstdint>
#include <optional>
#include <vector>

#include "scaling/factor.hpp"
#include "scaling/regressor.hpp"

namespace skelcast::scaling {

inline constexpr std::size_t kMaxTerms = 4;

/// For each parameter, an index into its factors. All zero is the constant term.
using Term = std::array<std::uint8_t, kMaxParameters>;
/// Sorted, without repeats.
using Shape = boost::container::static_vector<Term, kMaxTerms>;
/// The factors to choose from, for each parameter.
using Vocabulary = std::vector<std::vector<Factor>>;

struct Curve {
  Shape shape;
  std::array<double, kMaxTerms> coefficients{};
  /// Of the coefficients, for a relative scatter of 1.
  std::array<std::array<double, kMaxTerms>, kMaxTerms> covariance{};
  /// Relative, from the residuals.
  double scatter = 0;
  std::size_t degrees_of_freedom = 0;
  /// Lower is better: the leave-one-out error as a log-likelihood, plus the cost of the shape.
  double score = 0;

  [[nodiscard]] Opinion opinion(const Vocabulary& vocabulary, const Coordinates& at) const;
  [[nodiscard]] std::string text(const Vocabulary& vocabulary, std::span<const std::string> names) const;
};

/// Fits many shapes to one sample, from a table of every factor at every point. Both must outlive it.
class CurveFitter {
 public:
  CurveFitter(const Sample& sample, const Vocabulary& vocabulary);

  /// Nothing when the points cannot determine the coefficients, or leave no residual to judge them by.
  [[nodiscard]] std::optional<Curve> fit(const Shape& shape);

 private:
  const std::vector<double>& factor_at_points(std::size_t parameter, std::size_t factor);
  [[nodiscard]] double cost_of(const Curve& curve) const;

  const Sample& sample_;
  const Vocabulary& vocabulary_;
  std::vector<std::vector<std::vector<double>>> table_;
  std::vector<double> design_;
};

}  // namespace skelcast::scaling
