// Turns a program's samples into its code mix. Pure.
#pragma once

#include <cstdint>
#include <span>

#include "trace/code_mix.hpp"
#include "tracer/watcher/sample.hpp"

namespace skelcast::watcher {

/// The samples stand for `sampled_share` of the CPU time that is not `system_share`. No working set is taken
/// to be larger than `resident_bytes`.
[[nodiscard]] trace::CodeMix describe(std::span<const Sample> samples, const CodeStore& code,
                                      double system_share, double sampled_share,
                                      std::uint64_t resident_bytes);

}  // namespace skelcast::watcher
