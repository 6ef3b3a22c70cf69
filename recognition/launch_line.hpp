// Takes launchers, wrappers and container runtimes off the front of a command, to find what it really starts.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "recognition/shell/variables.hpp"

namespace skelcast::recognition {

struct Started {
  /// The program and its arguments. Empty when the line does not name it, as with `srun --multi-prog`.
  shell::Values words;
  std::optional<std::uint32_t> ranks;
  /// Set when the first word may only lead up to the program: the words that best tell one such line from
  /// another. Not fit to be shown.
  std::string unsure_name;
};

struct LaunchLine {
  /// Several when colons separate them.
  std::vector<Started> started;
  std::string launcher;
  /// The base name of the container's image, or of its runtime when the line gives no image.
  std::string image;
  /// The path of each image. It is empty for one in a registry, or one that the line does not give.
  shell::Values image_paths;
  /// The launcher's options that set ranks or threads to something other than Slurm's own numbers.
  shell::Values layout;
  /// Whatever else comes before the program and is not known to be cosmetic, as `NAME=value` or one word.
  shell::Values conditions;
  std::optional<shell::Value> directory;
  std::optional<shell::Value> standard_input;
  /// The program is run on words that only the running job sees, as under `xargs`.
  bool hides_arguments = false;
  bool heterogeneous = false;
  bool under_timeout = false;
};

/// `image` if it is a path, and else empty. `taken_by` is the runtime or the option that it is given to.
[[nodiscard]] shell::Value local_image(std::string_view taken_by, const shell::Value& image);

[[nodiscard]] LaunchLine read_launch_line(std::span<const shell::Value> words);

}  // namespace skelcast::recognition
