#include "core/mpich/elf_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

namespace skelcast::core::mpich {
namespace {

std::span<char> map_regular_file(const char* path) {
  // Merely opening a pipe or a device can have an effect.
  struct stat status {};
  if (::stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return {};
  const int file = ::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return {};
  const std::size_t size = ::fstat(file, &status) == 0 ? status.st_size : 0;
  void* const start = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file, 0);
  ::close(file);
  return start == MAP_FAILED ? std::span<char>{} : std::span{static_cast<char*>(start), size};
}

std::string_view text_in(std::span<const char> room) {
  return room.empty() ? "" : std::string_view{room.data(), ::strnlen(room.data(), room.size())};
}

}  // namespace

template <class Element>
std::span<const Element> ElfFile::table_at(std::size_t offset, std::size_t count) const {
  if (offset > bytes_.size() || count > (bytes_.size() - offset) / sizeof(Element) ||
      offset % alignof(Element) != 0)
    return {};
  return {reinterpret_cast<const Element*>(bytes_.data() + offset), count};
}

ElfFile::ElfFile(const char* path) : bytes_{map_regular_file(path)} {
  const auto headers = table_at<Elf64_Ehdr>(0, 1);
  if (headers.empty()) return;
  const Elf64_Ehdr& header = headers.front();
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_machine != kMachine) {
    return;
  }
  segments_ = table_at<Elf64_Phdr>(header.e_phoff, header.e_phnum);
  const auto sections = table_at<Elf64_Shdr>(header.e_shoff, header.e_shnum);
  for (const Elf64_Shdr& section : sections) {
    if (section.sh_type != SHT_DYNSYM || section.sh_link >= sections.size()) continue;
    symbols_ = table_at<Elf64_Sym>(section.sh_offset, section.sh_size / sizeof(Elf64_Sym));
    names_ = table_at<char>(sections[section.sh_link].sh_offset, sections[section.sh_link].sh_size);
  }
}

ElfFile::~ElfFile() {
  if (!bytes_.empty()) ::munmap(bytes_.data(), bytes_.size());
}

bool ElfFile::has_system_loader() const {
  return std::ranges::any_of(segments_, [this](const Elf64_Phdr& segment) {
    return segment.p_type == PT_INTERP &&
           text_in(table_at<char>(segment.p_offset, segment.p_filesz)) == kSystemLoader;
  });
}

std::string_view ElfFile::name_of(const Elf64_Sym& symbol) const {
  return symbol.st_name < names_.size() ? text_in(names_.subspan(symbol.st_name)) : "";
}

}  // namespace skelcast::core::mpich
