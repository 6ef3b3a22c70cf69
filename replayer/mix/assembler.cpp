#include "replayer/mix/assembler.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>
#include <unordered_map>

namespace skelcast::replayer {
namespace {

ZydisEncoderRequest request_for(std::string_view name) {
  static const auto mnemonics = [] {
    std::unordered_map<std::string_view, ZydisMnemonic> by_name;
    for (int each = 0; each <= ZYDIS_MNEMONIC_MAX_VALUE; ++each)
      by_name[ZydisMnemonicGetString(static_cast<ZydisMnemonic>(each))] = static_cast<ZydisMnemonic>(each);
    return by_name;
  }();
  return {.machine_mode = ZYDIS_MACHINE_MODE_LONG_64, .mnemonic = mnemonics.at(name)};
}

void append(std::vector<std::uint8_t>& code, const ZydisEncoderRequest& request) {
  std::array<std::uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  ZyanUSize length = bytes.size();
  if (ZYAN_FAILED(ZydisEncoderEncodeInstruction(&request, bytes.data(), &length)))
    throw std::logic_error(std::string{"cannot encode "} + ZydisMnemonicGetString(request.mnemonic));
  code.insert(code.end(), bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(length));
}

}  // namespace

Operand::Operand(ZydisRegister name) : encoded{.type = ZYDIS_OPERAND_TYPE_REGISTER, .reg = {name}} {}

Operand Operand::number(std::int64_t value) {
  Operand operand{ZYDIS_REGISTER_NONE};
  operand.encoded.type = ZYDIS_OPERAND_TYPE_IMMEDIATE;
  operand.encoded.imm.s = value;
  return operand;
}

Operand Operand::memory(ZydisRegister base, ZydisRegister index, std::int64_t displacement, unsigned bytes) {
  Operand operand{ZYDIS_REGISTER_NONE};
  operand.encoded.type = ZYDIS_OPERAND_TYPE_MEMORY;
  operand.encoded.mem = {base, index, static_cast<ZyanU8>(index == ZYDIS_REGISTER_NONE ? 0 : 1), displacement,
                         static_cast<ZyanU16>(bytes)};
  return operand;
}

void Assembler::write(std::string_view name, std::vector<Operand> operands,
                      ZydisInstructionAttributes prefixes) {
  // Every AVX-512 instruction names a mask, and the first masks nothing.
  if (std::ranges::any_of(operands, [](const Operand& each) {
        return ZydisRegisterGetClass(each.encoded.reg.value) == ZYDIS_REGCLASS_ZMM;
      }))
    operands.insert(operands.begin() + 1, ZYDIS_REGISTER_K0);
  ZydisEncoderRequest request = request_for(name);
  request.prefixes = prefixes;
  for (const Operand& operand : operands) request.operands[request.operand_count++] = operand.encoded;
  append(code_, request);
}

void Assembler::write_branch(std::string_view name, std::size_t position) {
  ZydisEncoderRequest request = request_for(name);
  request.branch_type = ZYDIS_BRANCH_TYPE_NEAR;
  request.branch_width = ZYDIS_BRANCH_WIDTH_32;
  const std::size_t end = code_.size() + (name == "call" ? 5 : 6);
  request.operands[request.operand_count++] =
      Operand::number(static_cast<std::int64_t>(position) - static_cast<std::int64_t>(end)).encoded;
  append(code_, request);
}

void Assembler::repeat_from(std::size_t position, std::size_t times) {
  const std::vector once(code_.begin() + static_cast<std::ptrdiff_t>(position), code_.end());
  for (std::size_t count = 1; count < times; ++count) code_.insert(code_.end(), once.begin(), once.end());
}

void Assembler::align(std::size_t bytes) {
  while (code_.size() % bytes != 0) write("nop");
}

}  // namespace skelcast::replayer
