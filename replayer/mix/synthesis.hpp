// Builds a loop of machine code that asks of a CPU what a stretch did.
//
// Each step becomes one of a few fixed forms. Every register and every byte of the loop's memory starts as
// zero, and no form makes anything else of zeros. So an address can wait for any value, as it did in the
// program, and still cannot leave that memory, whatever the steps are.
#pragma once

#include <cstddef>
#include <cstdint>

#include "replayer/mix/assembler.hpp"
#include "trace/code_mix.hpp"

namespace skelcast::replayer {

/// `memory` is zeroed, aligned to a cache line and of this size. `turns` is at least 1. `stream` holds zeros
/// for a line more than the turns walk through.
using Loop = void (*)(std::byte* memory, std::uint64_t turns, const std::byte* stream);
inline constexpr std::size_t kLoopMemoryBytes = 256 * 64;

/// Returns the position at which the `Loop` starts. Vectors that are wider than `available` are done in
/// pieces.
[[nodiscard]] std::size_t write_loop(Assembler& assembler, const trace::Stretch& stretch,
                                     trace::InstructionSet available);

/// A `Loop` whose every turn jumps to one of many places by chance, and that uses neither of its memories.
[[nodiscard]] std::size_t write_cold_code(Assembler& assembler);

}  // namespace skelcast::replayer
