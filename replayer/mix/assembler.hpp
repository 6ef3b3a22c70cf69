// Writes x86-64 instructions by their names.
#pragma once

#include <Zydis/Zydis.h>

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <vector>

namespace skelcast::replayer {

struct Operand {
  /// Implicit, so that a list of operands reads as in an assembler.
  Operand(ZydisRegister name);
  [[nodiscard]] static Operand number(std::int64_t value);
  [[nodiscard]] static Operand memory(ZydisRegister base, ZydisRegister index, std::int64_t displacement,
                                      unsigned bytes);

  ZydisEncoderOperand encoded{};
};

class Assembler {
 public:
  /// Throws std::logic_error when there is no such instruction.
  void write(std::string_view name, std::vector<Operand> operands = {},
             ZydisInstructionAttributes prefixes = 0);
  /// A jump or call to an earlier position.
  void write_branch(std::string_view name, std::size_t position);
  /// Makes that many of all that was written from a position on.
  void repeat_from(std::size_t position, std::size_t times);
  void align(std::size_t bytes);

  [[nodiscard]] const std::vector<std::uint8_t>& code() const { return code_; }

 private:
  std::vector<std::uint8_t> code_;
};

}  // namespace skelcast::replayer
