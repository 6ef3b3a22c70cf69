// Fits a model of runtime against rank count and problem size, to predict a size that has not been run.
// Pure and deterministic.
//
// Least-squares curves, a Gaussian process, support vector regression and, where the runs give their parts, a
// composition of those parts all predict the same held-out runs, and the best of them is kept.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "core/job/outcome.hpp"

namespace skelcast::scaling {

/// Of those that vary. A parameter with one value throughout is not counted.
inline constexpr std::size_t kMaxParameters = 4;
/// Distinct settings of the parameters. Each may be repeated any number of times.
inline constexpr std::size_t kMaxPoints = 1000;
/// For one varying parameter. Each further one needs two more.
inline constexpr std::size_t kMinPoints = 4;

struct Measurement {
  /// One value for each parameter.
  std::vector<double> at;
  double value = 0;
  /// Used when every measurement has them.
  std::optional<core::TimeParts> parts;
};

struct Measurements {
  std::vector<std::string> parameters;
  std::vector<Measurement> runs;
};

struct Refusal {
  std::string reason;
};

/// `low` to `high` holds 90% of single runs.
struct Estimate {
  double predicted = 0;
  double low = 0;
  double high = 0;
};

enum class Method : std::uint8_t { least_squares, gaussian_process, support_vector, composed };
[[nodiscard]] std::string_view to_string(Method method);

struct Trial {
  Method method = Method::least_squares;
  /// Root mean square of the relative errors on runs that it was not fitted to.
  double held_out_error = 0;
};

struct Fitted;

/// Immutable, and cheap to copy.
class Model {
 public:
  explicit Model(std::shared_ptr<const Fitted> fitted) : fitted_(std::move(fitted)) {}

  /// Takes microseconds. `at` follows the order of Measurements::parameters. Refuses another value of a
  /// parameter that never varied, and a point too far from the measurements.
  [[nodiscard]] std::variant<Estimate, Refusal> predict(std::span<const double> at) const;

  /// Such as `1.5 + 0.2 * x^2 * log2(y)`.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Trial chosen() const;
  /// Every method that was tried.
  [[nodiscard]] const std::vector<Trial>& trials() const;
  /// What was set aside: outliers, and parameters that never varied.
  [[nodiscard]] const std::vector<std::string>& notes() const;

 private:
  std::shared_ptr<const Fitted> fitted_;
};

struct FitOptions {
  /// Searches only the commonest curve shapes, which takes milliseconds for a dozen points.
  bool quick = false;
  /// Uses this method, whether or not it is the best.
  std::optional<Method> method;
};

/// Refuses too few or too many points, constant, negative or non-finite data, and data that no method
/// predicts.
[[nodiscard]] std::variant<Model, Refusal> fit(const Measurements& measurements,
                                               const FitOptions& options = {});

}  // namespace skelcast::scaling
