// Binds the shim's slots. This runs in every process of a job, so it uses libc alone and never allocates.
#include "tracer/preload/slots.hpp"

#include <dlfcn.h>
#include <link.h>

#include <atomic>
#include <cerrno>
#include <cstring>
#include <span>

extern "C" {
[[gnu::visibility("hidden")]] extern skelcast::tracer::preload::Slot skelcast_slots_begin[];
[[gnu::visibility("hidden")]] extern skelcast::tracer::preload::Slot skelcast_slots_end[];
[[gnu::visibility("hidden")]] void skelcast_bind_and_jump();
}

namespace skelcast::tracer::preload {
namespace {

std::span<Slot> all_slots() { return {&skelcast_slots_begin[0], &skelcast_slots_end[0]}; }

const void* object_holding(const void* address) {
  Dl_info info{};
  return dladdr(address, &info) != 0 ? info.dli_fbase : nullptr;
}

/// Looks in one loaded object and its dependencies. On success it stays loaded, so that the slot stays valid.
void* find_through(const char* object, const char* symbol) {
  void* handle = dlopen(object, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* found = dlsym(handle, symbol);
  if (found != nullptr && object_holding(found) != object_holding(skelcast_slots_begin)) return found;
  dlclose(handle);
  return nullptr;
}

/// The loader's lock is held during the walk, so the object is opened only afterwards.
const char* name_of_object(int position) {
  struct Search {
    int remaining;
    const char* name;
  } search{position, nullptr};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
        auto& state = *static_cast<Search*>(data);
        if (state.remaining-- > 0) return 0;
        state.name = object->dlpi_name;
        return 1;
      },
      &search);
  return search.name;
}

void* find_in_private_objects(const char* symbol, const void* caller) {
  if (Dl_info info{}; dladdr(caller, &info) != 0) {
    if (void* found = find_through(info.dli_fname, symbol)) return found;
  }
  // A tail call, or a call through ctypes, hides the object that really made it.
  for (int position = 1; const char* name = name_of_object(position); ++position) {
    if (void* found = find_through(name, symbol)) return found;
  }
  return nullptr;
}

/// A slot that is already bound may lead to a wrapper: a library's constructor can start MPI before ours
/// runs.
void bind_once(Slot& slot, void* next) {
  void* unbound = reinterpret_cast<void*>(&skelcast_bind_and_jump);
  std::atomic_ref{slot.target}.compare_exchange_strong(unbound, next);
}

int report_no_mpi_library() { return kNoMpiLibrary; }

/// Binding on first use would be too late for libc's functions: dlsym is not safe in a signal handler, and
/// would free the text in `fputs(dlerror(), stderr)`.
[[gnu::constructor]] void bind_libc_slots() {
  for (Slot& slot : all_slots()) {
    if (std::strstr(slot.symbol, "MPI_") != nullptr) continue;
    if (void* next = dlsym(RTLD_NEXT, slot.symbol)) bind_once(slot, next);
  }
}

}  // namespace

void* find_next(const char* symbol, const void* caller) {
  if (void* found = dlsym(RTLD_NEXT, symbol)) return found;
  void* found = find_in_private_objects(symbol, caller);
  dlerror();  // Our failed look-ups are not the program's errors.
  return found;
}

void redirect_slot(const char* symbol, void* wrapper) {
  for (Slot& slot : all_slots()) {
    if (std::strcmp(slot.symbol, symbol) != 0) continue;
    std::atomic_ref{slot.target}.store(wrapper, std::memory_order_release);
    return;
  }
}

/// Called by trampolines.S on a slot's first use. Returns where to jump.
extern "C" void* skelcast_bind_slot(Slot* slot, const void* caller) {
  const int callers_errno = errno;
  void* next = find_next(slot->symbol, caller);
  errno = callers_errno;
  if (next == nullptr) return reinterpret_cast<void*>(&report_no_mpi_library);
  bind_once(*slot, next);
  return next;
}

}  // namespace skelcast::tracer::preload
