// What kind of computing a program does: where its CPU time went, by the code around sampled addresses.
//
// It holds kinds of instruction and which depends on which. It holds no opcode, constant, address or datum.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace skelcast::trace {

enum class StepKind : std::uint8_t {
  move,
  add,  ///< And all else that takes one cycle on any port.
  shift,
  multiply,
  divide,
  select,
  count_bits,
  address,
  compare,
  load,
  store,
  atomic,
  copy_block,
  branch_not_taken,
  branch_taken,
  branch_either_way,  ///< On the vector `first`, and hard to guess.
  jump,
  indirect_jump,
  call,  ///< With its return.
  extended_float,
  to_vector,    ///< Reads a general value, and writes a vector.
  from_vector,  ///< The reverse.
  integer_to_float,
  float_to_integer,
  vector_load,
  vector_store,
  vector_move,
  vector_logic,
  vector_add,
  vector_multiply,
  shuffle,
  cipher,
  convert,
  float_add,
  float_multiply,
  float_multiply_add,
  float_divide,
  float_root,
  float_compare,
};
inline constexpr StepKind kLastStepKind = StepKind::float_compare;

/// Names a value within one stretch, in order of first use. General values and vectors are counted apart.
using ValueId = std::uint8_t;
inline constexpr ValueId kNoValue = 0;
/// What an instruction loads in order to use it at once.
inline constexpr ValueId kPassingValue = 1;

struct Step {
  StepKind kind = StepKind::add;
  std::uint8_t bytes = 8;       ///< Of the whole operand.
  std::uint8_t lane_bytes = 8;  ///< Equal to `bytes` for a scalar.
  ValueId value = kNoValue;     ///< What it writes. For a store, what is stored.
  ValueId first = kNoValue;     ///< For a load or store, the general value that its address waits for.
  ValueId second = kNoValue;
  /// Of a load or store. A load with the place of a store reads what that wrote.
  std::uint8_t place = 0;

  bool operator==(const Step&) const = default;
};

/// A likely path through hot code, to be run as a loop.
struct Stretch {
  double share = 0;
  std::vector<Step> steps;
  /// Of a loop that walks through memory: how far in each turn, and through how much.
  std::uint16_t streamed_bytes = 0;
  std::uint64_t working_set_bytes = 0;

  bool operator==(const Stretch&) const = default;
};

/// For loads whose addresses could not be foreseen.
struct MemoryWait {
  double share = 0;
  std::uint64_t working_set_bytes = 0;

  bool operator==(const MemoryWait&) const = default;
};

/// The levels of the x86-64 psABI above its base line, by what tells them apart.
enum class InstructionSet : std::uint8_t { base, avx2, avx512 };

/// The shares are of CPU time, and with `unknown_share` add up to 1.
struct CodeMix {
  std::vector<Stretch> stretches;
  std::vector<MemoryWait> memory_waits;
  double branch_wait_share = 0;  ///< After a branch that was guessed wrong, or for a near cache.
  double code_wait_share = 0;    ///< For code that runs too rarely to be at hand.
  double system_share = 0;
  std::uint32_t samples = 0;
  /// The highest that was used by code which shows no sign of having a fallback.
  InstructionSet needs = InstructionSet::base;
  /// The highest that was used by code which is not sure to have one.
  InstructionSet may_need = InstructionSet::base;
  /// In a second of CPU time, by the hardware's counters. Zero where nothing counted them.
  double counted_instructions = 0;
  double counted_misses = 0;

  bool operator==(const CodeMix&) const = default;

  [[nodiscard]] bool empty() const { return stretches.empty() && memory_waits.empty(); }
  /// Spent in code that could not be read.
  [[nodiscard]] double unknown_share() const;
};

inline constexpr std::size_t kMaxStretches = 128;
inline constexpr std::size_t kMaxStepsPerStretch = 256;
inline constexpr std::uint16_t kMaxStreamedBytes = 2048;
inline constexpr std::size_t kMaxMemoryWaits = 32;
inline constexpr double kMostCountedInASecond = 1e12;

[[nodiscard]] bool is_well_formed(const CodeMix& mix);

/// Of the stretches, the memory waits, the waits for branches and for code, and the system's time, in that
/// order. They add up to 1, since the unknown share is taken to be like the rest. None for an empty mix.
[[nodiscard]] std::vector<double> shares_of_parts(const CodeMix& mix);

/// The same, drawn towards what the counters found. `rates` are the units of each part that the recorded CPU
/// does in a second, which say how many instructions and misses the sampled shares amount to.
[[nodiscard]] std::vector<double> sharpened_shares(const CodeMix& mix, std::span<const double> rates);

[[nodiscard]] std::string name_of(InstructionSet set);

struct WeightedMix {
  const CodeMix* mix = nullptr;
  double weight = 0;
};

/// The mix of a run that consists of these. Past the limits, the smallest stretches give way to the rest.
[[nodiscard]] CodeMix blend(std::span<const WeightedMix> parts);

}  // namespace skelcast::trace
