// Reads the ELF tables of objects that are already in memory.
#include "tracer/binding/loaded_object.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace skelcast::tracer {

const Elf64_Phdr* LoadedObject::segment_holding(Address address) const {
  for (const Elf64_Phdr& segment : segments_) {
    if (segment.p_type == PT_LOAD && address - (base_ + segment.p_vaddr) < segment.p_memsz) return &segment;
  }
  return nullptr;
}

int LoadedObject::protection_at(Address address) const {
  const auto page = static_cast<Address>(getpagesize());
  for (const Elf64_Phdr& segment : segments_) {
    // The loader rounds both ends of this range down.
    const Address start = base_ + segment.p_vaddr;
    const bool inside = address / page >= start / page && address / page < (start + segment.p_memsz) / page;
    if (segment.p_type == PT_GNU_RELRO && inside) return PROT_READ;
  }
  const Elf64_Word flags = segment_holding(address)->p_flags;
  return PROT_READ | ((flags & PF_W) != 0 ? PROT_WRITE : 0) | ((flags & PF_X) != 0 ? PROT_EXEC : 0);
}

std::uint64_t LoadedObject::dynamic_value(Elf64_Sxword tag) const {
  const auto dynamic = std::ranges::find(segments_, Elf64_Word{PT_DYNAMIC}, &Elf64_Phdr::p_type);
  if (dynamic == segments_.end()) return 0;
  for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(base_ + dynamic->p_vaddr);
       entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

template <class Element>
Element* LoadedObject::dynamic_table(Elf64_Sxword tag) const {
  const Address value = dynamic_value(tag);
  if (value == 0) return nullptr;
  // The loader adds the base to these entries, except where they are read-only.
  return reinterpret_cast<Element*>(holds(value) ? value : base_ + value);
}

std::span<Elf64_Sym> LoadedObject::exported_symbols() const {
  auto* const symbols = dynamic_table<Elf64_Sym>(DT_SYMTAB);
  if (const auto* classic = dynamic_table<const Elf64_Word>(DT_HASH)) return {symbols, classic[1]};
  const auto* header = dynamic_table<const Elf64_Word>(DT_GNU_HASH);
  if (header == nullptr || header[0] == 0) return {};

  // This table gives no count. The symbols end with the last bucket's chain, whose last hash is odd.
  const Elf64_Word first = header[1];
  const std::span buckets{header + 4 + 2 * std::size_t{header[2]}, header[0]};
  const Elf64_Word* const hashes = buckets.data() + buckets.size();
  Elf64_Word last = std::ranges::max(buckets);
  if (last < first) return {};
  while (hashes[last - first] % 2 == 0) ++last;
  return {symbols + first, symbols + last + 1};
}

std::span<const Elf64_Rela> LoadedObject::call_relocations() const {
  return {dynamic_table<const Elf64_Rela>(DT_JMPREL), dynamic_value(DT_PLTRELSZ) / sizeof(Elf64_Rela)};
}

std::span<const Elf64_Rela> LoadedObject::data_relocations() const {
  const std::span all{dynamic_table<const Elf64_Rela>(DT_RELA),
                      dynamic_value(DT_RELASZ) / sizeof(Elf64_Rela)};
  return all.subspan(std::min<std::size_t>(dynamic_value(DT_RELACOUNT), all.size()));
}

std::optional<LoadedObject> object_holding(const void* address) {
  std::optional<LoadedObject> found;
  for_each_object([&](const LoadedObject& object) {
    if (object.holds(reinterpret_cast<Address>(address))) found = object;
  });
  return found;
}

std::size_t thread_local_bytes() {
  std::size_t bytes = 0;
  for_each_object([&bytes](const LoadedObject& object) {
    for (const Elf64_Phdr& segment : object.segments()) {
      if (segment.p_type == PT_TLS) bytes += segment.p_memsz + segment.p_align;
    }
  });
  return bytes;
}

}  // namespace skelcast::tracer
