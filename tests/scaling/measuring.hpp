// Makes measurements from a known law, with seeded noise.
#pragma once

#include <functional>
#include <random>
#include <stdexcept>
#include <vector>

#include "scaling/scaling.hpp"

namespace skelcast::scaling {

using Law = std::function<double(double x, double y)>;

/// On the grid of `xs` and `ys`; with no `ys`, there is one parameter.
inline Measurements measured(const Law& law, const std::vector<double>& xs,
                             const std::vector<double>& ys = {}, double noise = 0, int repeats = 1,
                             unsigned seed = 1) {
  std::mt19937 generator(seed);
  std::normal_distribution<double> normal;
  Measurements measurements{{"x"}, {}};
  if (!ys.empty()) measurements.parameters.emplace_back("y");
  for (const double x : xs) {
    for (const double y : ys.empty() ? std::vector{1.0} : ys) {
      for (int i = 0; i < repeats; ++i) {
        measurements.runs.push_back(
            {ys.empty() ? std::vector{x} : std::vector{x, y}, law(x, y) * (1 + noise * normal(generator))});
      }
    }
  }
  return measurements;
}

template <class Answer>
Answer accepted(const std::variant<Answer, Refusal>& outcome) {
  if (const auto* refusal = std::get_if<Refusal>(&outcome)) throw std::runtime_error(refusal->reason);
  return std::get<Answer>(outcome);
}

inline Estimate estimate_at(const Model& model, const std::vector<double>& at) {
  return accepted(model.predict(at));
}

}  // namespace skelcast::scaling
