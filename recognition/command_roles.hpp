// What the standard commands of a job script are for. No application is listed: any other name is a program.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace skelcast::recognition {

/// In order of how much they count as work.
enum class CommandRole : std::uint8_t {
  program,
  shell,     ///< Runs another script, which is not at hand.
  source,    ///< Reads another script into this one.
  modules,   ///< Chooses the software.
  utility,   ///< Builds, packs or moves, which is work wherever it stands.
  editor,    ///< Reads its operands, and may write files by itself.
  chore,     ///< Changes what a later program finds.
  filter,    ///< Reads its operands, and only prints.
  cosmetic,  ///< At most it prints.
};

[[nodiscard]] CommandRole role_of(std::string_view command_name);

/// Such as `python3.11` or `Rscript`, whose first operand is the real program.
[[nodiscard]] bool is_interpreter(std::string_view command_name);

/// Whether a sourced file, going by its path, only sets up an environment.
[[nodiscard]] bool sets_up_environment(std::string_view path);

/// Whether a file, going by its name, is a log or another thing that jobs write and do not read.
[[nodiscard]] bool named_like_output(std::string_view path);

/// Whether a file, going by its name, is a shell or batch script.
[[nodiscard]] bool named_like_script(std::string_view path);

/// Whether a file, going by its name, is code for an interpreter.
[[nodiscard]] bool named_like_source(std::string_view path);

/// Whether a file, going by its name, is a container's image.
[[nodiscard]] bool named_like_image(std::string_view path);

/// What follows the last dot of the base name, in lower case. Empty without one.
[[nodiscard]] std::string extension_of(std::string_view path);

/// In lower case and without punctuation, as the names of options are compared.
[[nodiscard]] std::string letters_of(std::string_view text);

}  // namespace skelcast::recognition
