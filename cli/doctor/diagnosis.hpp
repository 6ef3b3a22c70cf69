// Judges a set-up: each common mistake, with its remedy. Pure.
#pragma once

#include <string_view>
#include <vector>

#include "cli/doctor/finding.hpp"
#include "cli/doctor/setup.hpp"

namespace skelcast::cli::doctor {

[[nodiscard]] std::string_view name_of(Verdict verdict);

/// At least one finding for every check, always in the same order.
[[nodiscard]] std::vector<Finding> diagnose(const Setup& setup);

}  // namespace skelcast::cli::doctor
