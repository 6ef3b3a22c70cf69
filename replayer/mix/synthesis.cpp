#include "replayer/mix/synthesis.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <string>

namespace skelcast::replayer {
namespace {

using trace::Step;
using trace::ValueId;
using enum trace::StepKind;

constexpr ZydisRegister kMemory = ZYDIS_REGISTER_RDI;
constexpr ZydisRegister kTurns = ZYDIS_REGISTER_RSI;
constexpr ZydisRegister kStream = ZYDIS_REGISTER_RCX;
constexpr ZydisRegister kZero = ZYDIS_REGISTER_RDX;
constexpr ZydisRegister kPassing = ZYDIS_REGISTER_RAX;
constexpr std::array kGeneral{ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_R9,  ZYDIS_REGISTER_R10, ZYDIS_REGISTER_R11,
                              ZYDIS_REGISTER_RBX, ZYDIS_REGISTER_RBP, ZYDIS_REGISTER_R12, ZYDIS_REGISTER_R13,
                              ZYDIS_REGISTER_R14, ZYDIS_REGISTER_R15};
constexpr auto kSaved = std::span{kGeneral}.subspan(4);

// Vector 0 is the passing one, and 1 to 12 hold values. No value is ever taken from the last two.
constexpr ZyanU8 kVectorValues = 12;
constexpr ZyanU8 kVectorZero = 13;
constexpr ZyanU8 kVectorSpare = 14;
constexpr ZyanU8 kVectorOnes = 15;

ZydisRegister general(ValueId value) {
  if (value <= trace::kPassingValue) return value == trace::kNoValue ? kZero : kPassing;
  return kGeneral[(value - trace::kPassingValue - 1U) % kGeneral.size()];
}

ZyanU8 vector_number(ValueId value) {
  if (value <= trace::kPassingValue) return value == trace::kNoValue ? kVectorZero : 0;
  return static_cast<ZyanU8>(1 + (value - trace::kPassingValue - 1) % kVectorValues);
}

ZydisRegister vector(ZyanU8 number, unsigned bytes = 16) {
  return ZydisRegisterEncode(bytes > 32   ? ZYDIS_REGCLASS_ZMM
                             : bytes > 16 ? ZYDIS_REGCLASS_YMM
                                          : ZYDIS_REGCLASS_XMM,
                             number);
}

ZydisRegister low_half(ZydisRegister whole) {
  return ZydisRegisterEncode(ZYDIS_REGCLASS_GPR32, static_cast<ZyanU8>(ZydisRegisterGetId(whole)));
}

Operand place_of(const Step& step, unsigned bytes) {
  const ZydisRegister index = step.first == trace::kNoValue ? ZYDIS_REGISTER_NONE : general(step.first);
  return Operand::memory(kMemory, index, step.place * std::int64_t{64}, bytes);
}

class LoopWriter {
 public:
  LoopWriter(Assembler& assembler, const trace::Stretch& stretch, trace::InstructionSet available)
      : out_(assembler), steps_(stretch.steps), streamed_bytes_(stretch.streamed_bytes) {
    const bool gains_by_avx = std::ranges::any_of(
        steps_, [](const Step& step) { return step.bytes > 16 || step.kind == float_multiply_add; });
    uses_avx_ = gains_by_avx && available != trace::InstructionSet::base;
    widest_ = !uses_avx_ ? 16 : available == trace::InstructionSet::avx2 ? 32 : 64;
  }

  std::size_t write() {
    callee_ = out_.code().size();
    out_.write("ret");
    out_.align(16);
    const std::size_t entry = out_.code().size();
    write_start();
    out_.align(64);
    const std::size_t top = out_.code().size();
    for (const Step& step : steps_) step.kind < to_vector ? write_general(step) : write_vector(step);
    write_stream();
    out_.write("dec", {kTurns});
    out_.write_branch("jnz", top);
    write_end();
    return entry;
  }

 private:
  [[nodiscard]] bool uses_x87() const { return std::ranges::count(steps_, extended_float, &Step::kind) > 0; }

  void write_start() {
    for (const ZydisRegister each : kSaved) out_.write("push", {each});
    out_.write("mov", {kStream, ZYDIS_REGISTER_RDX});
    // The divisors are on the stack, where no step can store.
    constexpr std::int64_t kOneAsFloatsAndAboutOneAsDouble = 0x3f8000003f800000;
    out_.write("mov", {kPassing, Operand::number(kOneAsFloatsAndAboutOneAsDouble)});
    for (int word = 0; word < 8; ++word) out_.write("push", {kPassing});
    out_.write(prefixed("movups"), {vector(kVectorOnes, widest_),
                                    Operand::memory(ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_NONE, 0, widest_)});
    for (ZyanU8 number = 0; number < kVectorOnes; ++number) write_binary("xorps", 16, number, number, number);
    for (const ZydisRegister each : kGeneral) out_.write("xor", {each, each});
    for (const ZydisRegister each : {kPassing, kZero}) out_.write("xor", {each, each});
    if (uses_x87()) out_.write("fldz");
  }

  void write_stream() {
    for (std::int64_t offset = 0; offset < streamed_bytes_; offset += 64)
      out_.write("cmp", {Operand::memory(kStream, ZYDIS_REGISTER_NONE, offset, 1), ZYDIS_REGISTER_DL});
    if (streamed_bytes_ > 0) out_.write("add", {kStream, Operand::number(streamed_bytes_)});
  }

  void write_copy() {
    for (const ZydisRegister each : {kMemory, kTurns, kStream}) out_.write("push", {each});
    out_.write("mov", {ZYDIS_REGISTER_RSI, kStream});
    out_.write("mov", {ZYDIS_REGISTER_ECX, Operand::number(std::max<std::int64_t>(streamed_bytes_, 64))});
    out_.write("movsb", {}, ZYDIS_ATTRIB_HAS_REP);
    for (const ZydisRegister each : {kStream, kTurns, kMemory}) out_.write("pop", {each});
  }

  /// One time in eight, by the square of the turn's number, and not known until the vector is.
  void write_branch_either_way(const Step& step) {
    out_.write("mov", {kPassing, kTurns});
    out_.write("imul", {kPassing, kPassing});
    out_.write("imul", {kPassing, kPassing, Operand::number(0x61c88647)});
    out_.write(prefixed("movq"), {kZero, vector(vector_number(step.first))});
    out_.write("add", {kPassing, kZero});
    out_.write("cmp", {low_half(kPassing), Operand::number(1 << 29U)});
    out_.write("jnb", {Operand::number(1)});
    out_.write("nop");
    out_.write("xor", {kPassing, kPassing});
  }

  void write_end() {
    if (uses_x87()) out_.write("fstp", {ZYDIS_REGISTER_ST0});
    if (uses_avx_) out_.write("vzeroupper");
    out_.write("add", {ZYDIS_REGISTER_RSP, Operand::number(64)});
    for (std::size_t index = kSaved.size(); index > 0; --index) out_.write("pop", {kSaved[index - 1]});
    out_.write("ret");
  }

  void write_general(const Step& step) {
    const ZydisRegister result = step.value == trace::kNoValue ? kPassing : general(step.value);
    ZydisRegister first = general(step.first);
    ZydisRegister second = general(step.second);
    if (second == result) std::swap(first, second);
    const auto in_place = [&](std::string_view name, Operand with) {
      if (first != result) out_.write("mov", {result, first});
      out_.write(name, {result, with});
    };
    switch (step.kind) {
      case move:
        return out_.write("mov", {result, first});
      case add:
        return in_place("add", second);
      case shift:
        return in_place("shl", Operand::number(1));
      case multiply:
        return in_place("imul", second);
      case select:
        return in_place("cmovz", second);
      case count_bits:
        return out_.write("popcnt", {result, first});
      case address:
        return out_.write("lea", {result, Operand::memory(first, second, 0, 8)});
      case compare:
        return out_.write("cmp", {first, second});
      case divide:
        out_.write("mov", {kPassing, first});
        out_.write("div",
                   {Operand::memory(ZYDIS_REGISTER_RSP, ZYDIS_REGISTER_NONE, 0, step.bytes < 8 ? 4 : 8)});
        return out_.write("mov", {result, kPassing});
      case load:
        return out_.write("mov", {low_half(result), place_of(step, 4)});
      case store:
        return out_.write("mov", {place_of(step, 4), low_half(general(step.value))});
      case atomic:
        return out_.write("add", {place_of(step, 8), kZero}, ZYDIS_ATTRIB_HAS_LOCK);
      case extended_float:
        return out_.write("fadd", {ZYDIS_REGISTER_ST0, ZYDIS_REGISTER_ST0});
      case copy_block:
        return write_copy();
      case branch_either_way:
        return write_branch_either_way(step);
      default:
        return write_branch(step);
    }
  }

  /// Each leads to the next instruction, taken or not. No step leaves the carry flag set.
  void write_branch(const Step& step) {
    if (step.kind == call) return out_.write_branch("call", callee_);
    if (step.kind != indirect_jump)
      return out_.write(step.kind == jump           ? "jmp"
                        : step.kind == branch_taken ? "jnb"
                                                    : "jb",
                        {Operand::number(0)});
    constexpr std::int64_t kBytesOfJump = 2;
    out_.write("lea", {kPassing, Operand::memory(ZYDIS_REGISTER_RIP, ZYDIS_REGISTER_NONE, kBytesOfJump, 8)});
    out_.write("jmp", {kPassing});
    out_.write("xor", {kPassing, kPassing});
  }

  [[nodiscard]] std::string prefixed(const std::string& name) const { return uses_avx_ ? "v" + name : name; }

  void write_binary(const std::string& name, unsigned bytes, ZyanU8 result, ZyanU8 first, ZyanU8 second) {
    if (uses_avx_)
      return out_.write("v" + name, {vector(result, bytes), vector(first, bytes), vector(second, bytes)});
    if (second == result) std::swap(first, second);
    if (first != result) out_.write("movaps", {vector(result), vector(first)});
    out_.write(name, {vector(result), vector(second)});
  }

  void write_vector(const Step& step) {
    const unsigned bytes = std::bit_floor(std::clamp<unsigned>(step.bytes, 4, 64));
    for (unsigned done = 0; done < bytes; done += widest_) write_piece(step, std::min(bytes, widest_));
  }

  void write_piece(const Step& step, unsigned bytes) {
    const bool is_scalar = bytes <= 8;
    const std::string form =
        std::string{is_scalar ? "s" : "p"} + ((is_scalar ? bytes : step.lane_bytes) == 4 ? "s" : "d");
    const ZyanU8 result = step.value == trace::kNoValue ? 0 : vector_number(step.value);
    const ZyanU8 first = vector_number(step.first);
    const ZyanU8 second = vector_number(step.second);
    const ZydisRegister general_result = step.value == trace::kNoValue ? kPassing : general(step.value);
    const auto binary = [&](const std::string& name) { write_binary(name, bytes, result, first, second); };
    const auto unary = [&](const std::string& name) {
      if (is_scalar && uses_avx_) return binary(name);
      out_.write(prefixed(name), {vector(result, bytes), vector(first, bytes)});
    };
    switch (step.kind) {
      case to_vector:
        return out_.write(prefixed("movq"), {vector(result), general(step.first)});
      case from_vector:
        return out_.write(prefixed("movq"), {general_result, vector(first)});
      case integer_to_float:
        write_binary("xorps", 16, result, result, result);
        if (uses_avx_) return out_.write("vcvtsi2sd", {vector(result), vector(result), general(step.first)});
        return out_.write("cvtsi2sd", {vector(result), general(step.first)});
      case float_to_integer:
        return out_.write(prefixed("cvttsd2si"), {general_result, vector(first)});
      case vector_load:
        return out_.write(prefixed(is_scalar ? "mov" + form : "movups"),
                          {vector(result, bytes), place_of(step, bytes)});
      case vector_store:
        return out_.write(prefixed(is_scalar ? "mov" + form : "movups"),
                          {place_of(step, bytes), vector(vector_number(step.value), bytes)});
      case vector_move:
        return out_.write(prefixed("movaps"), {vector(result, bytes), vector(first, bytes)});
      case vector_logic:
        return binary("orps");
      case vector_add:
        return binary("paddd");
      case vector_multiply:
        return binary("pmaddwd");
      case shuffle:
        return binary("punpcklwd");
      case cipher:
        return write_binary("aesenc", 16, kVectorSpare, kVectorSpare, first);
      case convert:
        return unary(is_scalar ? "cvtss2sd" : "cvtdq2ps");
      case float_add:
        return binary("add" + form);
      case float_multiply:
        return binary("mul" + form);
      case float_divide:
        return write_binary("div" + form, bytes, result, result == second ? second : first, kVectorOnes);
      case float_root:
        return unary("sqrt" + form);
      case float_compare:
        return binary("max" + form);
      default:
        if (uses_avx_)
          return out_.write("vfmadd231" + form,
                            {vector(result, bytes), vector(first, bytes), vector(second, bytes)});
        write_binary("mul" + form, bytes, 0, first, second);
        return write_binary("add" + form, bytes, result, result, 0);
    }
  }

  Assembler& out_;
  std::span<const Step> steps_;
  std::int64_t streamed_bytes_;
  bool uses_avx_ = false;
  unsigned widest_ = 16;
  std::size_t callee_ = 0;
};

}  // namespace

std::size_t write_cold_code(Assembler& assembler) {
  constexpr std::int64_t kPlaceBits = 12;
  constexpr std::int64_t kPlaceBytes = 64;
  assembler.align(kPlaceBytes);
  const std::size_t first = assembler.code().size();
  assembler.write("dec", {kTurns});
  assembler.write("jnz", {Operand::number(1)});
  assembler.write("ret");
  assembler.write("imul", {ZYDIS_REGISTER_ECX, ZYDIS_REGISTER_ECX, Operand::number(1664525)});
  assembler.write("inc", {ZYDIS_REGISTER_ECX});
  assembler.write("mov", {ZYDIS_REGISTER_EAX, ZYDIS_REGISTER_ECX});
  assembler.write("shr", {ZYDIS_REGISTER_EAX, Operand::number(32 - kPlaceBits)});
  assembler.write("imul", {kPassing, kPassing, Operand::number(kPlaceBytes)});
  assembler.write("add", {kPassing, kMemory});
  assembler.write("jmp", {kPassing});
  assembler.align(kPlaceBytes);
  assembler.repeat_from(first, 1 << kPlaceBits);
  const std::size_t entry = assembler.code().size();
  constexpr std::int64_t kBytesOfLea = 7;
  assembler.write("lea", {kMemory, Operand::memory(ZYDIS_REGISTER_RIP, ZYDIS_REGISTER_NONE,
                                                   -(kPlaceBytes << kPlaceBits) - kBytesOfLea, 8)});
  // Each call takes another way, which no predictor has seen.
  assembler.write("rdtsc");
  assembler.write("mov", {ZYDIS_REGISTER_ECX, ZYDIS_REGISTER_EAX});
  assembler.write("jmp", {kMemory});
  return entry;
}

std::size_t write_loop(Assembler& assembler, const trace::Stretch& stretch, trace::InstructionSet available) {
  return LoopWriter{assembler, stretch, available}.write();
}

}  // namespace skelcast::replayer
