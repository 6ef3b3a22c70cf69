// Says in a few words what sets a class apart from the class most like it.
#pragma once

#include <span>
#include <string>

#include "clustering/catalogue.hpp"

namespace skelcast::clustering {

/// Such as "class2: 0.4 x the speed". `subject` is one of `classes`; empty when it is the only one.
/// A class with no rates, as from topology files, is compared by its hardware alone.
[[nodiscard]] std::string distinguish(const CataloguedClass& subject,
                                      std::span<const CataloguedClass> classes);

/// Such as "1.3 us, 12.1 GB/s", or "-" for a link that was not measured.
[[nodiscard]] std::string describe(const core::LinkRates& link);

}  // namespace skelcast::clustering
