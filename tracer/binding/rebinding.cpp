// Rewrites the library's dynamic symbols, and the slots that the loader has filled from them.
#include "tracer/binding/rebinding.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <string>
#include <tuple>

namespace skelcast::tracer {
namespace {

#if defined(__aarch64__)
constexpr Elf64_Xword kCallSlot = R_AARCH64_JUMP_SLOT;
constexpr Elf64_Xword kAddressSlot = R_AARCH64_GLOB_DAT;
constexpr Elf64_Xword kPointer = R_AARCH64_ABS64;
#else
constexpr Elf64_Xword kCallSlot = R_X86_64_JUMP_SLOT;
constexpr Elf64_Xword kAddressSlot = R_X86_64_GLOB_DAT;
constexpr Elf64_Xword kPointer = R_X86_64_64;
#endif

LoadedObject object_of(void* handle) {
  link_map* map = nullptr;
  if (handle == nullptr || dlinfo(handle, RTLD_DI_LINKMAP, &map) != 0)
    throw std::runtime_error{"the library is not loaded"};
  return object_holding(map->l_ld).value();
}

std::atomic_ref<Address> word_at(Address address) {
  return std::atomic_ref{*reinterpret_cast<Address*>(address)};
}

}  // namespace

/// Changes single words, which other threads may be reading. A read-only page is writable only meanwhile.
class Rebinding::Patcher {
 public:
  Patcher() = default;
  Patcher(const Patcher&) = delete;
  Patcher& operator=(const Patcher&) = delete;
  ~Patcher() { close_page(); }

  void replace(const LoadedObject& object, Address word, Address before, Address after) {
    const int protection = object.protection_at(word);
    const Address page = word / page_size_ * page_size_;
    if ((protection & PROT_WRITE) == 0 && page != open_page_) {
      close_page();
      failed_ = failed_ || mprotect(reinterpret_cast<void*>(page), page_size_, protection | PROT_WRITE) != 0;
      if (failed_) return;
      open_page_ = page;
      protection_ = protection;
    }
    word_at(word).compare_exchange_strong(before, after);
  }

  void close_page() {
    if (open_page_ != 0) mprotect(reinterpret_cast<void*>(open_page_), page_size_, protection_);
    open_page_ = 0;
  }

  [[nodiscard]] bool failed() const { return failed_; }

 private:
  Address page_size_ = static_cast<Address>(getpagesize());
  Address open_page_ = 0;
  int protection_ = 0;
  bool failed_ = false;
};

Rebinding::Rebinding(std::string_view soname, Reach reach)
    : handle_{dlopen(std::string{soname}.c_str(), RTLD_LAZY | RTLD_NOLOAD)},
      global_scope_{dlopen(nullptr, RTLD_LAZY)},
      library_{object_of(handle_)},
      reach_{reach} {}

void* Rebinding::find(const char* symbol) const {
  void* found = dlsym(handle_, symbol);
  return library_.holds(reinterpret_cast<Address>(found)) ? found : nullptr;
}

const void* Rebinding::interposer_of(const char* symbol) const {
  const void* first = dlsym(global_scope_, symbol);
  return library_.holds(reinterpret_cast<Address>(first)) ? nullptr : first;
}

void* Rebinding::add(const char* symbol, void* wrapper) {
  void* function = find(symbol);
  if (function == nullptr) return nullptr;
  wrappers_.emplace(reinterpret_cast<Address>(function), reinterpret_cast<Address>(wrapper));
  if (const void* other = interposer_of(symbol)) interposers_.push_back(reinterpret_cast<Address>(other));
  return function;
}

bool Rebinding::apply() const {
  Patcher patcher;
  rebind_symbols(patcher);
  // A look-up waits for any dlopen on another thread, whose pages must not be protected under it. An object
  // that is loaded from here on binds to the wrappers, and so is never written to.
  std::ignore = dlsym(handle_, "");

  for_each_object([&](const LoadedObject& object) {
    // The tracer's own calls must reach the real functions.
    if (object.holds(reinterpret_cast<Address>(&object_of))) return;
    rebind_slots(object, patcher);
    const auto is_in_object = [&object](Address function) { return object.holds(function); };
    if (!object.path().empty() && std::ranges::any_of(interposers_, is_in_object))
      rebind_saved_pointers(object, patcher);
    patcher.close_page();
  });
  return !patcher.failed();
}

void Rebinding::rebind_symbols(Patcher& patcher) const {
  for (Elf64_Sym& symbol : library_.exported_symbols()) {
    const auto wrapper = wrappers_.find(library_.base() + symbol.st_value);
    if (wrapper == wrappers_.end() || ELF64_ST_TYPE(symbol.st_info) != STT_FUNC) continue;
    patcher.replace(library_, reinterpret_cast<Address>(&symbol.st_value), symbol.st_value,
                    wrapper->second - library_.base());
  }
}

void Rebinding::rebind_slots(const LoadedObject& object, Patcher& patcher) const {
  for (const Elf64_Rela& relocation : object.call_relocations()) {
    if (ELF64_R_TYPE(relocation.r_info) == kCallSlot)
      rebind_word(object, object.base() + relocation.r_offset, patcher);
  }
  if (reach_ == Reach::calls) return;
  for (const Elf64_Rela& relocation : object.data_relocations()) {
    const auto type = ELF64_R_TYPE(relocation.r_info);
    if (type == kAddressSlot || type == kPointer)
      rebind_word(object, object.base() + relocation.r_offset, patcher);
  }
}

/// A tool may have looked up the next definitions when it started, and keep them in variables of its own.
void Rebinding::rebind_saved_pointers(const LoadedObject& tool, Patcher& patcher) const {
  constexpr Address kMostSearched = Address{4} << 20U;
  for (const Elf64_Phdr& segment : tool.segments()) {
    if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) == 0) continue;
    const Address start = tool.base() + segment.p_vaddr;
    const Address end = start + std::min<Address>(segment.p_memsz, kMostSearched);
    for (Address word = start + -start % sizeof(Address); word + sizeof(Address) <= end;
         word += sizeof(Address))
      rebind_word(tool, word, patcher);
  }
}

void Rebinding::rebind_word(const LoadedObject& object, Address word, Patcher& patcher) const {
  if (word % sizeof(Address) != 0 || !object.holds(word)) return;
  const auto wrapper = wrappers_.find(word_at(word).load(std::memory_order_relaxed));
  if (wrapper != wrappers_.end()) patcher.replace(object, word, wrapper->first, wrapper->second);
}

}  // namespace skelcast::tracer
