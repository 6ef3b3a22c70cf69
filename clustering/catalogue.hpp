// From measurements to node classes that keep their identity from one survey to the next. Pure.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "clustering/measurements.hpp"
#include "core/node_class.hpp"

namespace skelcast::clustering {

/// An administrator's word: node name to class name. It overrides what was measured.
using Pins = std::map<std::string, std::string>;

struct CataloguedClass {
  core::NodeClass published;
  /// The class as it was when its generation began. Change is judged against these, so slow drift adds up.
  Hardware reference_hardware;
  core::NodeRates reference_rates;

  bool operator==(const CataloguedClass&) const = default;
};

struct Catalogue {
  std::vector<CataloguedClass> classes;  ///< By id.
  std::uint32_t last_id = 0;

  bool operator==(const Catalogue&) const = default;

  [[nodiscard]] std::vector<core::NodeClass> published() const;
};

/// Every measured node lands in exactly one class. A class takes the id of the earlier one with which it
/// shares most nodes, and begins a new generation if its hardware or rates have really changed.
[[nodiscard]] Catalogue classify(const Measurements& measurements, const Pins& pins,
                                 const Catalogue& earlier);

/// The name of a class that nobody has named, such as "class3".
[[nodiscard]] std::string automatic_name(core::NodeClassId id);

/// Throws std::invalid_argument, with the rule, unless nodes may be pinned to a class of this name.
void check_pin_name(const std::string& name, const Catalogue& catalogue);

}  // namespace skelcast::clustering
