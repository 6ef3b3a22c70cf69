// Reads the `#SBATCH` lines of a script, for what they hand it and what decides whether it is left alone.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "recognition/recognition.hpp"
#include "recognition/shell/value.hpp"

namespace skelcast::recognition {

struct Directives {
  /// `context` with every fact that a directive adds. None is taken away. Of tasks it tells only whether
  /// there are several.
  JobContext context;
  /// The value of `--chdir`, which Slurm has already applied to a submitted job's work directory.
  std::string chdir;
  /// The file that is the script's standard input.
  std::string input;
  /// Of the directives that hand the script something: input, variables or a container.
  core::Digest given;
  /// The image that the whole script runs in, as LaunchLine::image_paths gives it.
  std::optional<shell::Value> image;
};

/// Like sbatch, it stops at the first line that is neither blank nor a comment.
[[nodiscard]] Directives read_directives(std::string_view script, JobContext context);

}  // namespace skelcast::recognition
