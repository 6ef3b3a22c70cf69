// Judges a set-up: each common mistake, with its remedy. Pure.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "cli/doctor/setup.hpp"

namespace skelcast::cli::doctor {

/// A warning costs a feature. A failure keeps Skelcast from working, or endangers Slurm or users' data.
enum class Verdict : std::uint8_t { ok, skipped, warning, failure };

[[nodiscard]] std::string_view name_of(Verdict verdict);

struct Finding {
  std::string check;
  Verdict verdict = Verdict::ok;
  std::string detail;
  std::string remedy;
};

/// At least one finding for every check, always in the same order.
[[nodiscard]] std::vector<Finding> diagnose(const Setup& setup);

}  // namespace skelcast::cli::doctor
