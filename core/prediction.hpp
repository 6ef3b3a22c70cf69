// What Skelcast believes about a runtime, where the belief comes from, or why it has none.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>

#include "core/ids.hpp"
#include "core/time.hpp"

namespace skelcast::core {

/// A log-normal with its own spread on each side of the median: runtimes are rarely symmetric, even in
/// logarithms. The sigmas are standard deviations of the natural logarithm, so 0.1 is about 10%.
struct RuntimeDistribution {
  Seconds median{0};
  double sigma_below = 0;
  double sigma_above = 0;

  bool operator==(const RuntimeDistribution&) const = default;

  /// The time within which the run ends with the given probability, which lies strictly between 0 and 1.
  [[nodiscard]] Seconds quantile(double probability) const;
  [[nodiscard]] double probability_within(Seconds limit) const;

  /// The ends of the central 90% interval.
  [[nodiscard]] Seconds low() const { return quantile(0.05); }
  [[nodiscard]] Seconds high() const { return quantile(0.95); }
};

enum class Source : std::uint8_t { probe, model, history };

[[nodiscard]] std::string_view name_of(Source source);

struct Prediction {
  Source source = Source::history;
  /// Empty when the prediction does not tell classes apart.
  std::optional<NodeClassId> node_class;
  RuntimeDistribution runtime;
  /// The evidence in a few words for `explain`, such as "6 runs of the same work".
  std::string basis;

  bool operator==(const Prediction&) const = default;
};

/// The prediction for this class, or else the slowest: a job that nothing narrows may land there. Null when
/// there are none.
[[nodiscard]] const Prediction* prediction_on(std::span<const Prediction> predictions,
                                              std::optional<NodeClassId> node_class);

/// Too little evidence is an ordinary outcome, with a reason that a user can read.
struct Abstention {
  std::string reason;
};

template <class Value>
using OrAbstention = std::variant<Value, Abstention>;

}  // namespace skelcast::core
