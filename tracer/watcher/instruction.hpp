// One decoded x86 instruction, and what the watcher asks of it.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <optional>
#include <span>
#include <vector>

#include "trace/code_mix.hpp"
#include "tracer/watcher/code_store.hpp"

namespace skelcast::watcher {

/// Elsewhere a watch has no code mix.
#if defined(__x86_64__)
inline constexpr bool kDecodesInstructions = true;
#else
inline constexpr bool kDecodesInstructions = false;
#endif

struct Instruction {
  CodeAddress address;
  ZydisDecodedInstruction facts{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> all_operands{};

  [[nodiscard]] std::span<const ZydisDecodedOperand> operands() const {
    return std::span{all_operands}.first(facts.operand_count);
  }
  [[nodiscard]] bool is(ZydisInstructionCategory category) const { return facts.meta.category == category; }
  [[nodiscard]] CodeAddress next() const { return address + facts.length; }

  /// A jump of any kind, a call or a return.
  [[nodiscard]] bool is_branch() const;
  /// Whether what follows it in the file can be reached from it.
  [[nodiscard]] bool falls_through() const;
  /// Nothing unless it is a branch to a fixed place.
  [[nodiscard]] std::optional<CodeAddress> target() const;
  /// The first operand in memory that it reads or writes. Null for none.
  [[nodiscard]] const ZydisDecodedOperand* memory() const;
  [[nodiscard]] bool writes(ZydisRegister any_part) const;
  [[nodiscard]] trace::InstructionSet instruction_set() const;
};

[[nodiscard]] ZydisRegister whole_register(ZydisRegister part);

/// Nothing where the code is not known, or is no instruction.
[[nodiscard]] std::optional<Instruction> decode_at(const CodeStore& code, CodeAddress address);

/// The addresses of the instructions that lie just before `address`, in order. Decoding that starts anywhere
/// soon falls into step, so all but the first few are right.
[[nodiscard]] std::vector<CodeAddress> instructions_before(const CodeStore& code, CodeAddress address);

}  // namespace skelcast::watcher
