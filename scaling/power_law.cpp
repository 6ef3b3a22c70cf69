#include "scaling/power_law.hpp"

#include <fmt/format.h>

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace skelcast::scaling {
namespace {

double half_width(const Axis& axis) { return (axis.position(axis.most) - axis.position(axis.least)) / 2; }

}  // namespace

PowerLaw::PowerLaw(const Sample& sample) : axes_(sample.axes) {
  // Shares the slope between parameters that always moved together.
  constexpr double kRidge = 1e-9;
  constexpr Eigen::Index kSize = kMaxParameters + 1;
  Eigen::MatrixXd gram = kRidge * Eigen::MatrixXd::Identity(kSize, kSize);
  Eigen::VectorXd moments = Eigen::VectorXd::Zero(kSize);
  Eigen::VectorXd row = Eigen::VectorXd::Ones(kSize);
  for (const Point& point : sample.points) {
    std::ranges::copy(features(point.at), row.begin());
    gram.noalias() += row * row.transpose();
    moments += row * std::log(point.value);
  }
  const Eigen::VectorXd solution = gram.llt().solve(moments);
  std::copy_n(solution.begin(), kMaxParameters, slopes_.begin());
  intercept_ = solution(kMaxParameters);
}

Coordinates PowerLaw::features(const Coordinates& at) const {
  Coordinates scaled{};
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    scaled[d] = (axes_[d].position(at[d]) - axes_[d].position(axes_[d].least)) / half_width(axes_[d]) - 1;
  }
  return scaled;
}

double PowerLaw::log_value(const Coordinates& at) const {
  const Coordinates scaled = features(at);
  return std::inner_product(scaled.begin(), scaled.end(), slopes_.begin(), intercept_);
}

double PowerLaw::log_residual(const Point& point) const {
  return std::log(point.value) - log_value(point.at);
}

std::string PowerLaw::text(std::span<const std::string> names) const {
  Coordinates origin{};
  std::string factors;
  for (std::size_t d = 0; d < axes_.size(); ++d) {
    const double slope = slopes_[d] / half_width(axes_[d]);
    origin[d] = axes_[d].logarithmic() ? 1 : 0;
    factors += axes_[d].logarithmic()
                   ? fmt::format(" * {}^{:.3g}", names[d], slope / std::numbers::ln2)
                   : fmt::format(" * exp({:.3g} * {})", slope / (axes_[d].most - axes_[d].least), names[d]);
  }
  return fmt::format("{:.5g}{}", std::exp(log_value(origin)), factors);
}

}  // namespace skelcast::scaling
