// Reads a program's arguments by the conventions that command lines share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/job/outcome.hpp"
#include "recognition/shell/variables.hpp"

namespace skelcast::recognition {

struct ProgramArguments {
  /// With its subcommand or its script. Empty when the text does not tell.
  std::string program;
  /// The words that decide the work, without the names of output files.
  shell::Values words;
  /// The same with `#` for each number in `parameters`.
  shell::Values words_without_numbers;
  std::vector<core::Parameter> parameters;
  shell::Values executables;
  shell::Values inputs;
  /// Words that may name a file, a directory, or the stem that several files share.
  shell::Values candidates;
  /// Nothing on the line says what to work on, so it must be in the directory.
  bool implicit_input = false;
  bool bounded_by_clock = false;
  /// It carries on from a checkpoint, so what is left to do differs from run to run.
  bool resumes = false;
};

/// `words` starts with the program, and is not empty.
[[nodiscard]] ProgramArguments read_arguments(std::span<const shell::Value> words);

}  // namespace skelcast::recognition
