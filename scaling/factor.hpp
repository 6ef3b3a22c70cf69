// The ways in which a term of a curve may depend on one parameter.
#pragma once

#include <string>
#include <vector>

namespace skelcast::scaling {

/// `x^(numerator/denominator) * log2(x)^logarithms * exp(rate * x)`. The default is 1.
struct Factor {
  int numerator = 0;
  int denominator = 1;
  int logarithms = 0;
  double rate = 0;

  [[nodiscard]] double operator()(double x) const;
  /// Empty for 1.
  [[nodiscard]] std::string text(const std::string& name) const;
  /// How much better, in nats, a curve must fit to be worth this factor. Whole powers are cheap, because
  /// they are what programs usually do.
  [[nodiscard]] double cost() const;
};

/// The first few that `factor_choices` gives, from which every search starts: 1, x, 1/x, x^2 and log2(x).
inline constexpr std::size_t kBasicFactors = 5;

[[nodiscard]] std::vector<Factor> factor_choices(bool quick);

}  // namespace skelcast::scaling
