// sbatch's options, from a script's `#SBATCH` lines or from a command line.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace skelcast::recognition {

struct SbatchOption {
  /// The long one, without its dashes. Empty for a letter that is not known.
  std::string name;
  std::string value;
};

/// Takes options from the front of `words`, up to the first word that is neither one nor its value.
[[nodiscard]] std::vector<SbatchOption> take_options(std::span<const std::string>& words);

/// Like sbatch, it stops at the first line that is neither blank nor a comment. `hetjob` counts as an option.
[[nodiscard]] std::vector<SbatchOption> options_in_script(std::string_view script);

}  // namespace skelcast::recognition
