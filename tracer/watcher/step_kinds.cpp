#include "tracer/watcher/step_kinds.hpp"

#include <algorithm>
#include <string_view>

namespace skelcast::watcher {
namespace {

using enum trace::StepKind;

struct NameRule {
  std::string_view part;
  trace::StepKind kind;
};

// The first rule whose part the mnemonic holds decides.
constexpr auto kGeneralRules = std::to_array<NameRule>(
    {{"cmov", select},    {"set", select},     {"adc", select},    {"sbb", select},    {"mov", move},
     {"push", move},      {"pop", move},       {"xchg", move},     {"lea", address},   {"cmp", compare},
     {"test", compare},   {"bt", compare},     {"mul", multiply},  {"div", divide},    {"cnt", count_bits},
     {"bsf", count_bits}, {"bsr", count_bits}, {"pext", multiply}, {"pdep", multiply}, {"crc", multiply},
     {"sh", shift},       {"sar", shift},      {"ro", shift}});
constexpr auto kFloatRules = std::to_array<NameRule>({{"fmadd", float_multiply_add},
                                                      {"fmsub", float_multiply_add},
                                                      {"fnm", float_multiply_add},
                                                      {"rsqrt", float_multiply},
                                                      {"rcp", float_multiply},
                                                      {"sqrt", float_root},
                                                      {"div", float_divide},
                                                      {"mul", float_multiply},
                                                      {"add", float_add},
                                                      {"sub", float_add},
                                                      {"round", convert},
                                                      {"comi", float_compare},
                                                      {"cmp", float_compare},
                                                      {"min", float_compare},
                                                      {"max", float_compare}});
constexpr auto kVectorRules = std::to_array<NameRule>({{"aes", cipher},
                                                       {"sha", cipher},
                                                       {"clmul", cipher},
                                                       {"gf2", cipher},
                                                       {"cvt", convert},
                                                       {"pmov", shuffle},
                                                       {"mov", vector_move},
                                                       {"broadcast", vector_move},
                                                       {"and", vector_logic},
                                                       {"or", vector_logic},
                                                       {"ternlog", vector_logic},
                                                       {"pmul", vector_multiply},
                                                       {"pmadd", vector_multiply},
                                                       {"add", vector_add},
                                                       {"sub", vector_add}});

std::optional<trace::StepKind> kind_by_name(std::string_view name, std::span<const NameRule> rules) {
  const auto rule = std::ranges::find_if(
      rules, [&](const NameRule& each) { return name.find(each.part) != std::string_view::npos; });
  return rule == rules.end() ? std::nullopt : std::optional{rule->kind};
}

bool is_general(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
         ZydisRegisterGetClass(whole_register(operand.reg.value)) == ZYDIS_REGCLASS_GPR64;
}

trace::Step vector_operation(const Instruction& instruction, std::string_view name) {
  const auto visible = instruction.operands().first(instruction.facts.operand_count_visible);
  unsigned bits = 0;
  for (const ZydisDecodedOperand& operand : visible) {
    if (is_vector(operand))
      bits = std::max<unsigned>(bits, ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value));
  }
  const bool is_packed = name.ends_with("ps") || name.ends_with("pd");
  const bool is_integer = name.starts_with('p') || name.starts_with("vp");
  const bool is_scalar = !is_integer && (name.ends_with("ss") || name.ends_with("sd"));
  const auto lane = static_cast<std::uint8_t>(name.ends_with('s') ? 4 : 8);
  trace::Step step{.bytes = is_scalar ? lane : static_cast<std::uint8_t>(bits / 8), .lane_bytes = lane};

  const auto arithmetic =
      !is_integer && (is_packed || is_scalar) ? kind_by_name(name, kFloatRules) : std::nullopt;
  step.kind = arithmetic.value_or(kind_by_name(name, kVectorRules).value_or(shuffle));
  if (is_general(visible.front())) {
    step.kind = step.kind == convert ? float_to_integer : from_vector;
  } else if (std::ranges::any_of(visible, is_general)) {
    step.kind = step.kind == convert ? integer_to_float : to_vector;
  }
  return step;
}

}  // namespace

bool is_vector(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
         ZydisRegisterGetClass(whole_register(operand.reg.value)) == ZYDIS_REGCLASS_ZMM;
}

std::optional<trace::Step> operation_of(const Instruction& instruction) {
  if (instruction.is(ZYDIS_CATEGORY_NOP) || instruction.is(ZYDIS_CATEGORY_WIDENOP) ||
      instruction.is(ZYDIS_CATEGORY_CET))
    return std::nullopt;
  const std::string_view name = ZydisMnemonicGetString(instruction.facts.mnemonic);
  if (std::ranges::any_of(instruction.operands().first(instruction.facts.operand_count_visible), is_vector))
    return vector_operation(instruction, name);
  if (instruction.is(ZYDIS_CATEGORY_X87_ALU)) return trace::Step{extended_float};
  if ((instruction.facts.attributes & ZYDIS_ATTRIB_HAS_LOCK) != 0) return trace::Step{atomic};
  const auto bytes = static_cast<std::uint8_t>(instruction.facts.operand_width / 8);
  const bool counts_bits = instruction.facts.mnemonic == ZYDIS_MNEMONIC_POPCNT;
  return trace::Step{counts_bits ? count_bits : kind_by_name(name, kGeneralRules).value_or(add), bytes,
                     bytes};
}

}  // namespace skelcast::watcher
