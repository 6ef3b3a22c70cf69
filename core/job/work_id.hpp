// Whether two jobs do the same work. A program has cases, and a case has inputs.
#pragma once

#include <cstdint>
#include <optional>

#include "core/digest.hpp"
#include "core/time.hpp"

namespace skelcast::core {

/// Any digest may be unknown. A job log gives none of them.
struct WorkId {
  /// The very same submission: script, arguments, directory and resources.
  Digest submission;
  /// The same programs, whatever they are given.
  Digest program;
  /// The case without its numbers: equal for the runs that one scaling model describes.
  Digest series;
  /// The same commands in the same directory, however the script words them. Unknown for the waiting tasks of
  /// an array, which are then of one case with every task of the same submission.
  Digest case_key;
  /// The content of the input files that could be read.
  Digest inputs;
  /// When every input that the script names was last read. Unset if some could not be.
  std::optional<Instant> checked;

  bool operator==(const WorkId&) const = default;

  /// The widest identity that is known.
  [[nodiscard]] Digest program_key() const {
    return program.known() ? program : case_key.known() ? case_key : submission;
  }
};

enum class Likeness : std::uint8_t { unrelated, same_program, same_case, same_inputs };

[[nodiscard]] inline Likeness likeness(const WorkId& one, const WorkId& other) {
  const auto same = [](const Digest& left, const Digest& right) { return left.known() && left == right; };
  const bool both_have_cases = one.case_key.known() && other.case_key.known();
  if (both_have_cases ? one.case_key == other.case_key : same(one.submission, other.submission))
    return one.inputs == other.inputs ? Likeness::same_inputs : Likeness::same_case;
  return same(one.program_key(), other.program_key()) ? Likeness::same_program : Likeness::unrelated;
}

}  // namespace skelcast::core
