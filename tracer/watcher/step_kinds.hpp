// Sorts x86's instructions into the few kinds that a code mix tells apart.
#pragma once

#include <optional>

#include "trace/code_mix.hpp"
#include "tracer/watcher/instruction.hpp"

namespace skelcast::watcher {

[[nodiscard]] bool is_vector(const ZydisDecodedOperand& operand);

/// What it does beside loading, storing and branching, with its widths. Nothing for an instruction that only
/// pads.
[[nodiscard]] std::optional<trace::Step> operation_of(const Instruction& instruction);

}  // namespace skelcast::watcher
