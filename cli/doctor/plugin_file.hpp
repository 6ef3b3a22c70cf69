// Finds a Slurm plugin, and reads which Slurm it was built for without loading it.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace skelcast::cli::doctor {

struct PluginFile {
  std::filesystem::path path;
  /// Such as "22.05.8". Empty when the file is not a Slurm plugin.
  std::string built_for;
};

/// Looks through the colon-separated `folders` as Slurm does. An absolute name stands for itself.
[[nodiscard]] std::optional<PluginFile> find_plugin(const std::string& folders,
                                                    const std::filesystem::path& name);

/// The `plugin_version` symbol of a 64-bit ELF library, as text; empty when there is none.
[[nodiscard]] std::string slurm_version_in(std::string_view library);

}  // namespace skelcast::cli::doctor
