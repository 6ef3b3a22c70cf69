#include "scaling/factor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace skelcast::scaling {

double Factor::operator()(double x) const {
  double value = numerator == 0 ? 1 : std::pow(x, static_cast<double>(numerator) / denominator);
  for (int i = 0; i < logarithms; ++i) value *= std::log2(x);
  return rate == 0 ? value : value * std::exp(rate * x);
}

std::string Factor::text(const std::string& name) const {
  std::vector<std::string> pieces;
  if (denominator != 1) {
    pieces.push_back(fmt::format("{}^({}/{})", name, numerator, denominator));
  } else if (numerator != 0) {
    pieces.push_back(numerator == 1 ? name : fmt::format("{}^{}", name, numerator));
  }
  if (logarithms > 0) pieces.push_back(fmt::format("log2({}){}", name, logarithms > 1 ? "^2" : ""));
  if (rate != 0) pieces.push_back(fmt::format("exp({:.5g} * {})", rate, name));
  return fmt::format("{}", fmt::join(pieces, " * "));
}

double Factor::cost() const {
  if (rate != 0) return 2;
  const double power = std::abs(static_cast<double>(numerator) / denominator);
  const double for_size = numerator == 0 ? 0 : std::max(power, 1.0) / 2;
  const double for_fraction = denominator == 1 ? 0 : 0.5 + 0.5 * denominator;
  const double for_logarithms = logarithms * (numerator == 0 ? 1.0 : 1.5);
  return for_size + for_fraction + for_logarithms;
}

std::vector<Factor> factor_choices(bool quick) {
  std::vector<Factor> factors = {{}, {1}, {-1}, {2}, {0, 1, 1}};
  if (quick) {
    factors.insert(factors.end(), {{3}, {1, 1, 1}, {1, 2}, {3, 2}, {2, 3}, {-1, 2}, {-2, 3}});
    return factors;
  }
  factors.insert(factors.end(), {{-2}, {4}});
  for (int denominator = 1; denominator <= 4; ++denominator) {
    for (int numerator = -denominator; numerator <= 3 * denominator; ++numerator) {
      if (std::gcd(numerator, denominator) != 1) continue;
      for (int logarithms = 0; logarithms <= (numerator < 0 ? 1 : 2); ++logarithms) {
        const bool basic =
            denominator == 1 && (logarithms == 0 ? numerator < 3 : logarithms == 1 && numerator == 0);
        if (!basic) factors.push_back({numerator, denominator, logarithms});
      }
    }
  }
  return factors;
}

}  // namespace skelcast::scaling
