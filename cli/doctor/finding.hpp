// What one check of `skelcast doctor` found.
#pragma once

#include <cstdint>
#include <string>
#include <utility>

namespace skelcast::cli::doctor {

/// A warning costs a feature. A failure keeps Skelcast from working, or endangers Slurm or users' data.
enum class Verdict : std::uint8_t { ok, skipped, warning, failure };

struct Finding {
  std::string check;
  Verdict verdict = Verdict::ok;
  std::string detail;
  std::string remedy;
};

namespace checks {

inline Finding ok(std::string detail) { return {.detail = std::move(detail)}; }

inline Finding skipped(std::string detail) {
  return {.verdict = Verdict::skipped, .detail = std::move(detail)};
}

inline Finding warning(std::string detail, std::string remedy) {
  return {.verdict = Verdict::warning, .detail = std::move(detail), .remedy = std::move(remedy)};
}

inline Finding failure(std::string detail, std::string remedy) {
  return {.verdict = Verdict::failure, .detail = std::move(detail), .remedy = std::move(remedy)};
}

}  // namespace checks
}  // namespace skelcast::cli::doctor
