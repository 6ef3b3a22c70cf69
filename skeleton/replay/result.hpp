// What one run of skelcast-replay measured, and its stored form.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.hpp"
#include "core/rates.hpp"
#include "core/time.hpp"
#include "trace/code_mix.hpp"

namespace skelcast::skeleton::replay {

inline constexpr std::size_t kMaxResultBytes = std::size_t{16} << 20U;

/// Units of each kernel in a second of CPU time, while every rank runs it over a working set of this size.
struct KernelSpeeds {
  std::uint64_t working_set_bytes = 0;
  core::KernelRates rates;

  bool operator==(const KernelSpeeds&) const = default;
};

/// The reference's calibration turns traced CPU time into fixed work, for every later replay too.
/// A target's only shows how unevenly the kernels changed speed.
struct Calibration {
  std::vector<KernelSpeeds> speeds;  ///< Never empty; by rising working set.
  double work_scale = 1;             ///< Makes up for the kernels' running differently when mixed.
  double cpu_share = 1;              ///< Of a core, that a busy rank gets: below 1 under a quota or a hog.
  /// Units of each part of the skeleton's code mix in a second of CPU time. With these, `speeds` is not used.
  std::vector<double> mix_rates;
  trace::InstructionSet instructions = trace::InstructionSet::base;  ///< The highest that every rank has.
  /// Without one, what `cpu_share` lacks went to other processes.
  bool has_quota = false;

  bool operator==(const Calibration&) const = default;
};

struct WindowTime {
  std::uint32_t window = 0;  ///< Index into Skeleton::windows.
  core::Seconds elapsed{0};

  bool operator==(const WindowTime&) const = default;
};

struct Result {
  core::Digest sample;  ///< `sample_digest` of the skeleton that was replayed.
  Calibration calibration;
  std::vector<WindowTime> times;  ///< In the order run. A window may be repeated or missing.
  core::Seconds startup{0};       ///< From the start of the process to the end of MPI_Init.
  core::Seconds elapsed{0};       ///< From the start of the process to this result.
  core::Seconds launch{0};        ///< The launcher's wall time. Zero unless whoever ran it filled it in.
  bool cut_short = false;         ///< The hard deadline ended the replay inside a window.

  bool operator==(const Result&) const = default;
};

[[nodiscard]] std::string encode(const Result& result);

/// Throws core::FormatError on bytes that are damaged, newer, or hold times or rates that cannot be.
[[nodiscard]] Result decode(std::string_view bytes);

}  // namespace skelcast::skeleton::replay
