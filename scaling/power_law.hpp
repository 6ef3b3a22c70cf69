// A plane through the logarithms of the points. The kernel methods learn what it leaves over, so that far
// from the points they fall back to a power law, and not to a constant.
#pragma once

#include <span>
#include <string>

#include "scaling/sample.hpp"

namespace skelcast::scaling {

class PowerLaw {
 public:
  /// The sample's values must be positive.
  explicit PowerLaw(const Sample& sample);

  /// Each parameter's position on its axis, from -1 to 1 over the measured range.
  [[nodiscard]] Coordinates features(const Coordinates& at) const;
  [[nodiscard]] double log_value(const Coordinates& at) const;
  [[nodiscard]] double log_residual(const Point& point) const;
  [[nodiscard]] std::string text(std::span<const std::string> names) const;

 private:
  std::vector<Axis> axes_;
  double intercept_ = 0;
  Coordinates slopes_{};
};

}  // namespace skelcast::scaling
