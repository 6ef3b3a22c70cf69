// The program and its libraries, as the dynamic loader has laid them out in this process.
#pragma once

#include <link.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace skelcast::tracer {

using Address = std::uintptr_t;

class LoadedObject {
 public:
  explicit LoadedObject(const dl_phdr_info& info)
      : base_{info.dlpi_addr}, path_{info.dlpi_name}, segments_{info.dlpi_phdr, info.dlpi_phnum} {}

  [[nodiscard]] Address base() const { return base_; }
  /// Empty for the program itself.
  [[nodiscard]] std::string_view path() const { return path_; }
  [[nodiscard]] std::span<const Elf64_Phdr> segments() const { return segments_; }
  [[nodiscard]] bool holds(Address address) const { return segment_holding(address) != nullptr; }

  /// The PROT_ flags that the loader left on an address of this object.
  [[nodiscard]] int protection_at(Address address) const;

  /// Those that other objects can bind to.
  [[nodiscard]] std::span<Elf64_Sym> exported_symbols() const;

  /// Where the loader stores what calls through the PLT are bound to.
  [[nodiscard]] std::span<const Elf64_Rela> call_relocations() const;
  /// The other relocations that may name a symbol.
  [[nodiscard]] std::span<const Elf64_Rela> data_relocations() const;

 private:
  [[nodiscard]] const Elf64_Phdr* segment_holding(Address address) const;
  [[nodiscard]] std::uint64_t dynamic_value(Elf64_Sxword tag) const;
  template <class Element>
  [[nodiscard]] Element* dynamic_table(Elf64_Sxword tag) const;

  Address base_;
  const char* path_;
  std::span<const Elf64_Phdr> segments_;
};

/// No object is unloaded meanwhile. `visit` must not throw, or call the loader.
template <class Visit>
void for_each_object(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* visitor) {
        (*static_cast<Visit*>(visitor))(LoadedObject{*info});
        return 0;
      },
      &visit);
}

[[nodiscard]] std::optional<LoadedObject> object_holding(const void* address);

/// What every new thread takes from its stack for the thread-local variables of all objects.
[[nodiscard]] std::size_t thread_local_bytes();

}  // namespace skelcast::tracer
