// A code mix as fixed work. Its parts are those of `shares_of_parts`. A unit of a part is the same work on
// every machine.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/time.hpp"
#include "replayer/mix/synthesis.hpp"
#include "replayer/pages.hpp"
#include "trace/code_mix.hpp"

namespace skelcast::replayer {

/// What this CPU has.
[[nodiscard]] trace::InstructionSet available_instructions();

/// The machine code, which all threads share.
class MixProgram {
 public:
  /// Throws std::runtime_error on a machine for which it cannot write code.
  explicit MixProgram(const trace::CodeMix& mix, trace::InstructionSet available = available_instructions());

  [[nodiscard]] const trace::CodeMix& mix() const { return mix_; }
  /// The one after the last stretch is the cold code.
  [[nodiscard]] Loop loop_of(std::size_t stretch) const;

 private:
  MixProgram(const trace::CodeMix& mix,
             std::pair<std::vector<std::uint8_t>, std::vector<std::size_t>> written);

  const trace::CodeMix& mix_;
  Pages code_;
  std::vector<std::size_t> entries_;
};

/// Runs the program in one thread. Construct it there.
class MixPlayer {
 public:
  /// Working sets are cut to `most_bytes`.
  MixPlayer(const MixProgram& program, std::size_t most_bytes);

  void run_part(std::size_t part, std::uint64_t units);

  /// Units of each part in a second of this thread's CPU time. Takes about `effort` in all.
  [[nodiscard]] std::vector<double> measure(core::Seconds effort);

  /// Does the work that takes `time` at the reference's `rates`, which never change. What a short call leaves
  /// over or does ahead is made up for in the next.
  void run(core::Seconds time, std::span<const double> rates);

 private:
  void run_stretch(std::size_t index, std::uint64_t turns);

  const MixProgram& program_;
  Pages loop_memory_;
  Pages working_set_;
  Pages faulted_;
  std::vector<double> shares_;
  bool is_sharpened_ = false;
  std::size_t part_ = 0;
  core::Seconds left_of_part_{0};
  core::Seconds owed_{0};
  std::uint64_t chance_ = 1;
  std::size_t streamed_to_ = 0;
};

}  // namespace skelcast::replayer
