// One moment of a program's execution, and what it was probably waiting for.
#pragma once

#include <cstdint>

#include "tracer/watcher/code_store.hpp"

namespace skelcast::watcher {

/// The timer interrupts a program just after the instruction that held it up.
enum class HeldUpBy : std::uint8_t {
  unknown,  ///< The code could not be read.
  mpi,
  other,
  /// Or an access that is sure to be near, as on the stack.
  branch,
  access,
};

struct Sample {
  CodeAddress code;
  /// Of an access, where the registers still showed it.
  std::uint64_t data = 0;
  HeldUpBy held_up_by = HeldUpBy::unknown;
  /// Of the instructions just before it, the accesses and branches.
  std::uint8_t percent_that_may_wait = 0;
  std::uint16_t program = 0;
  pid_t process = 0;
};

[[nodiscard]] Sample examine(const CodeStore& code, CodeAddress address, const Registers& registers);

}  // namespace skelcast::watcher
