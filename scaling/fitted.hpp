// What fit() hands to a Model.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scaling/regressor.hpp"

namespace skelcast::scaling {

struct Fitted {
  std::vector<std::string> parameters;
  /// For each parameter, its one value if it never varied.
  std::vector<std::optional<double>> fixed_values;
  Sample sample;
  std::unique_ptr<Regressor> regressor;
  Trial chosen;
  std::vector<Trial> trials;
  std::vector<std::string> notes;
};

}  // namespace skelcast::scaling
