// What the fitting methods have in common, so that one contest on held-out points can judge them all.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "scaling/sample.hpp"

namespace skelcast::scaling {

/// One account of the mean at a point. A method that weighs several curves gives one for each.
struct Opinion {
  double weight = 1;
  double mean = 0;
  /// The standard error of `mean`.
  double error = 0;
  /// How far points lie from the fit, relative to their values.
  double scatter = 0;
};

class Regressor {
 public:
  virtual ~Regressor() = default;
  /// The first is the prediction. The weights add up to 1.
  [[nodiscard]] virtual std::vector<Opinion> opinions(const Coordinates& at) const = 0;
  [[nodiscard]] virtual std::string text(std::span<const std::string> names) const = 0;
};

/// A method that has been tuned to one sample, and can now be fitted cheaply to any part of it.
using Learner = std::function<std::unique_ptr<Regressor>(const Sample&)>;

/// Each gives an empty Learner for a sample that its method does not apply to.
[[nodiscard]] Learner tune_curves(const Sample& sample, bool quick);
[[nodiscard]] Learner tune_gaussian_process(const Sample& sample);
[[nodiscard]] Learner tune_support_vectors(const Sample& sample, bool quick);
[[nodiscard]] Learner tune_composition(const Sample& sample, bool quick);

/// The root mean square of the relative errors on points left out of the fit: every point once, and then
/// those at each parameter's largest value, since models are mostly asked about larger sizes.
[[nodiscard]] double held_out_error(const Learner& learner, const Sample& sample);

/// The factor that widens a normal 90% interval to Student's, for a scatter estimated from few residuals.
[[nodiscard]] double small_sample_factor(std::size_t degrees_of_freedom);

}  // namespace skelcast::scaling
