// The dynamic symbols of a program or library on disk. Any file may be given: nothing in it is trusted.
// It uses libc alone, for the SPANK plugin.
#pragma once

#include <elf.h>

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>

namespace skelcast::core::mpich {

/// A file that cannot be read, or is not ELF for this machine, has no interpreter and no symbols.
class ElfFile {
 public:
  explicit ElfFile(const char* path);
  ElfFile(const ElfFile&) = delete;
  ElfFile& operator=(const ElfFile&) = delete;
  ~ElfFile();

  /// Whether the system's own dynamic loader starts it.
  [[nodiscard]] bool has_system_loader() const;

  [[nodiscard]] bool defines(std::string_view name) const {
    return std::ranges::any_of(symbols_, [&](const Elf64_Sym& symbol) {
      return symbol.st_shndx != SHN_UNDEF && name_of(symbol) == name;
    });
  }

  /// Whether it cannot run without a library's symbol whose name begins like this.
  [[nodiscard]] bool needs(std::string_view prefix) const {
    return std::ranges::any_of(symbols_, [&](const Elf64_Sym& symbol) {
      return symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL &&
             name_of(symbol).starts_with(prefix);
    });
  }

 private:
  /// Empty unless all of it is in the file, and aligned.
  template <class Element>
  [[nodiscard]] std::span<const Element> table_at(std::size_t offset, std::size_t count) const;
  [[nodiscard]] std::string_view name_of(const Elf64_Sym& symbol) const;

  std::span<char> bytes_;
  std::span<const Elf64_Phdr> segments_;
  std::span<const Elf64_Sym> symbols_;
  std::span<const char> names_;
};

#if defined(__aarch64__)
inline constexpr const char* kSystemLoader = "/lib/ld-linux-aarch64.so.1";
inline constexpr Elf64_Half kMachine = EM_AARCH64;
#else
inline constexpr const char* kSystemLoader = "/lib64/ld-linux-x86-64.so.2";
inline constexpr Elf64_Half kMachine = EM_X86_64;
#endif

}  // namespace skelcast::core::mpich
