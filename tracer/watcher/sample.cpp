#include "tracer/watcher/sample.hpp"

#include <algorithm>

#include "tracer/watcher/instruction.hpp"

namespace skelcast::watcher {
namespace {

/// Zero when it cannot be told from the registers as they are after the access.
std::uint64_t data_address(const Instruction& access, const Registers& registers) {
  const auto& at = access.memory()->mem;
  const auto is_lost = [&](ZydisRegister part) {
    return access.writes(part) && !access.is(ZYDIS_CATEGORY_STRINGOP);
  };
  const auto value = [&](ZydisRegister part) {
    const ZydisRegister whole = whole_register(part);
    return ZydisRegisterGetClass(whole) == ZYDIS_REGCLASS_GPR64 ? registers[ZydisRegisterGetId(whole)] : 0;
  };
  // After `p = p->next` the register holds the next address, which is as good a sample.
  const bool follows_pointer =
      is_lost(at.base) && at.index == ZYDIS_REGISTER_NONE && access.memory()->size == 64;
  if (!follows_pointer && (is_lost(at.base) || is_lost(at.index))) return 0;
  return value(at.base) + value(at.index) * at.scale + at.disp.value;
}

bool may_wait(const Instruction& instruction) {
  return instruction.is_branch() || instruction.memory() != nullptr;
}

bool may_wait_for_memory(const Instruction& instruction) {
  const ZydisDecodedOperand* memory = instruction.memory();
  return memory != nullptr && whole_register(memory->mem.base) != ZYDIS_REGISTER_RSP &&
         memory->mem.base != ZYDIS_REGISTER_RIP && memory->mem.segment != ZYDIS_REGISTER_FS;
}

}  // namespace

Sample examine(const CodeStore& code, CodeAddress address, const Registers& registers) {
  const std::optional<Instruction> current = decode_at(code, address);
  if (!current) return {address};
  constexpr std::size_t kLookBack = 10;
  const std::vector<CodeAddress> earlier = instructions_before(code, address);
  std::vector<Instruction> before;
  before.reserve(kLookBack + 1);
  for (const CodeAddress each : std::span{earlier}.last(std::min(earlier.size(), kLookBack))) {
    if (const auto instruction = decode_at(code, each)) before.push_back(*instruction);
  }
  // A string instruction is interrupted in the middle.
  if (current->is(ZYDIS_CATEGORY_STRINGOP)) before.push_back(*current);
  if (before.empty()) return {address, 0, HeldUpBy::other};

  const Instruction& last = before.back();
  Sample sample{
      address, 0, may_wait(last) ? HeldUpBy::branch : HeldUpBy::other,
      static_cast<std::uint8_t>(100 * std::ranges::count_if(before, may_wait) / std::ssize(before))};
  if (may_wait_for_memory(last)) {
    sample.data = data_address(last, registers);
    sample.held_up_by = HeldUpBy::access;
  }
  return sample;
}

}  // namespace skelcast::watcher
