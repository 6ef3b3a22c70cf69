// dlopen cannot do this: a plugin refers to variables that exist only inside slurmctld.
#include "cli/doctor/plugin_file.hpp"

#include <elf.h>
#include <fmt/core.h>

#include <boost/tokenizer.hpp>
#include <stdexcept>

#include "core/files.hpp"

namespace skelcast::cli::doctor {
namespace {

constexpr std::size_t kMaxPluginBytes = 256 << 20;

/// Element `index` of an array at `offset`. Throws std::out_of_range past the end of the file.
template <class Part>
Part elf_part(std::string_view file, std::uint64_t offset, std::uint64_t index = 0) {
  Part part{};
  if (file.substr(offset).copy(reinterpret_cast<char*>(&part), sizeof part, index * sizeof part) !=
      sizeof part) {
    throw std::out_of_range("past the end of the library");
  }
  return part;
}

std::optional<std::uint32_t> exported_number(std::string_view file, std::string_view name) {
  const auto header = elf_part<Elf64_Ehdr>(file, 0);
  const auto section = [&](std::uint64_t index) { return elf_part<Elf64_Shdr>(file, header.e_shoff, index); };
  for (std::uint64_t table = 0; table < header.e_shnum; ++table) {
    const Elf64_Shdr symbols = section(table);
    if (symbols.sh_type != SHT_DYNSYM) continue;
    const std::string_view names = file.substr(section(symbols.sh_link).sh_offset);
    for (std::uint64_t index = 0; index < symbols.sh_size / sizeof(Elf64_Sym); ++index) {
      const auto symbol = elf_part<Elf64_Sym>(file, symbols.sh_offset, index);
      const std::string_view rest = names.substr(symbol.st_name);
      if (rest.substr(0, rest.find('\0')) != name || symbol.st_shndx == SHN_UNDEF) continue;
      const Elf64_Shdr home = section(symbol.st_shndx);
      return elf_part<std::uint32_t>(file, home.sh_offset + symbol.st_value - home.sh_addr);
    }
  }
  return std::nullopt;
}

}  // namespace

std::string slurm_version_in(std::string_view library) {
  if (!library.starts_with(ELFMAG)) return "";
  try {
    const std::optional<std::uint32_t> version = exported_number(library, "plugin_version");
    return version ? fmt::format("{}.{:02}.{}", *version >> 16, *version >> 8 & 0xff, *version & 0xff) : "";
  } catch (const std::out_of_range&) {
    return "";
  }
}

std::optional<PluginFile> find_plugin(const std::string& folders, const std::filesystem::path& name) {
  for (const std::string& folder : boost::tokenizer(folders, boost::char_separator<char>(":"))) {
    const std::filesystem::path path = folder / name;
    if (std::error_code unreachable; std::filesystem::is_regular_file(path, unreachable)) {
      return PluginFile{path, slurm_version_in(core::read_file(path, kMaxPluginBytes))};
    }
  }
  return std::nullopt;
}

}  // namespace skelcast::cli::doctor
