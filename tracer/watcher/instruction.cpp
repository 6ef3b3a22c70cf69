#include "tracer/watcher/instruction.hpp"

#include <algorithm>

namespace skelcast::watcher {
namespace {

ZydisDecoder decoder_for(const CodeObject& object) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder,
                   object.is_32_bit ? ZYDIS_MACHINE_MODE_LONG_COMPAT_32 : ZYDIS_MACHINE_MODE_LONG_64,
                   object.is_32_bit ? ZYDIS_STACK_WIDTH_32 : ZYDIS_STACK_WIDTH_64);
  return decoder;
}

}  // namespace

bool Instruction::is_branch() const {
  return is(ZYDIS_CATEGORY_COND_BR) || is(ZYDIS_CATEGORY_CALL) || !falls_through();
}

bool Instruction::falls_through() const {
  return !is(ZYDIS_CATEGORY_UNCOND_BR) && !is(ZYDIS_CATEGORY_RET) && !is(ZYDIS_CATEGORY_INTERRUPT) &&
         facts.mnemonic != ZYDIS_MNEMONIC_UD2;
}

std::optional<CodeAddress> Instruction::target() const {
  const ZydisDecodedOperand& first = all_operands[0];
  if (!is_branch() || first.type != ZYDIS_OPERAND_TYPE_IMMEDIATE || first.imm.is_relative == 0)
    return std::nullopt;
  return next() + first.imm.value.s;
}

const ZydisDecodedOperand* Instruction::memory() const {
  if (is(ZYDIS_CATEGORY_WIDENOP) || is(ZYDIS_CATEGORY_NOP)) return nullptr;
  const auto found = std::ranges::find_if(operands(), [](const ZydisDecodedOperand& operand) {
    return operand.type == ZYDIS_OPERAND_TYPE_MEMORY && operand.mem.type != ZYDIS_MEMOP_TYPE_AGEN;
  });
  return found == operands().end() ? nullptr : &*found;
}

bool Instruction::writes(ZydisRegister any_part) const {
  return any_part != ZYDIS_REGISTER_NONE && std::ranges::any_of(operands(), [&](const auto& operand) {
           return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
                  (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0 &&
                  whole_register(operand.reg.value) == whole_register(any_part);
         });
}

trace::InstructionSet Instruction::instruction_set() const {
  using enum trace::InstructionSet;
  if (facts.encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX || facts.meta.isa_ext == ZYDIS_ISA_EXT_AVX512VEX)
    return avx512;
  return facts.encoding == ZYDIS_INSTRUCTION_ENCODING_VEX ? avx2 : base;
}

ZydisRegister whole_register(ZydisRegister part) {
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
  return whole == ZYDIS_REGISTER_NONE ? part : whole;
}

std::optional<Instruction> decode_at(const CodeStore& code, CodeAddress address) {
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> buffer{};
  const auto bytes = code.read(address, buffer);
  const ZydisDecoder decoder = decoder_for(code.object(address.object));
  Instruction instruction{address};
  if (ZYAN_FAILED(ZydisDecoderDecodeFull(&decoder, bytes.data(), bytes.size(), &instruction.facts,
                                         instruction.all_operands.data())))
    return std::nullopt;
  return instruction;
}

std::vector<CodeAddress> instructions_before(const CodeStore& code, CodeAddress address) {
  std::array<std::uint8_t, 80> buffer{};
  const std::uint64_t reach = std::min(buffer.size(), address.offset);
  const CodeAddress earliest{address.object, address.offset - reach};
  const auto bytes = code.read(earliest, std::span{buffer}.first(reach));
  const ZydisDecoder decoder = decoder_for(code.object(address.object));
  for (std::size_t start = 0; start < ZYDIS_MAX_INSTRUCTION_LENGTH && bytes.size() == reach; ++start) {
    std::vector<CodeAddress> found;
    ZydisDecodedInstruction facts;
    for (std::size_t at = start; at < reach; at += facts.length) {
      if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, nullptr, &bytes[at], reach - at, &facts)))
        break;
      found.push_back(earliest + static_cast<std::int64_t>(at));
      if (at + facts.length == reach) return found;
    }
  }
  return {};
}

}  // namespace skelcast::watcher
