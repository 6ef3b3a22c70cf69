// The shim's MPI_Init: starts MPI as usual, then loads the tracer if tracing is asked for and the MPI is one
// that it was built for. Any failure leaves the job untraced, silently.
#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "tracer/preload/attach.hpp"
#include "tracer/preload/slots.hpp"

namespace skelcast::tracer::preload {
namespace {

constexpr const char* kOpenMpiSoname = "libmpi.so.40";
constexpr const char* kOpenMpiTracer = "libskelcast-tracer-openmpi.so";

/// Another tool's MPI_Init calls our PMPI_Init from inside our MPI_Init.
std::atomic_flag attach_attempted;
const void* init_caller = nullptr;

timespec read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time;
}

/// Being loaded is not enough: it must be the library that this program's calls reach.
bool uses_open_mpi(const void* caller) {
  void* library = dlopen(kOpenMpiSoname, RTLD_LAZY | RTLD_NOLOAD);
  return library != nullptr && dlsym(library, "ompi_mpi_comm_world") != nullptr &&
         dlsym(library, "PMPI_Comm_c2f") == find_next("PMPI_Comm_c2f", caller);
}

void* load_beside_shim(const char* name) {
  Dl_info shim{};
  if (dladdr(&init_caller, &shim) == 0) return nullptr;
  const char* last_slash = std::strrchr(shim.dli_fname, '/');
  const int folder_length = last_slash == nullptr ? 0 : static_cast<int>(last_slash + 1 - shim.dli_fname);
  std::array<char, PATH_MAX> path{};
  std::snprintf(path.data(), path.size(), "%.*s%s", folder_length, shim.dli_fname, name);
  return dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
}

void attach_tracer(Shim shim, const void* caller) {
  const char* directory = secure_getenv("SKELCAST_TRACE_DIR");
  if (directory == nullptr || *directory == '\0' || !uses_open_mpi(caller)) return;
  void* tracer = load_beside_shim(kOpenMpiTracer);
  void* attach = tracer == nullptr ? nullptr : dlsym(tracer, "skelcast_tracer_attach");
  if (attach == nullptr) return;

  init_caller = caller;
  shim.find_next = [](const char* symbol) { return find_next(symbol, init_caller); };
  shim.redirect = &redirect_slot;
  reinterpret_cast<decltype(&skelcast_tracer_attach)>(attach)(&shim);
}

template <class... Arguments>
int initialise(const char* symbol, const void* caller, Arguments... arguments) {
  const auto next = reinterpret_cast<int (*)(Arguments...)>(find_next(symbol, caller));
  if (next == nullptr) return kNoMpiLibrary;

  Shim shim{};
  shim.cpu_before_init = read_clock(CLOCK_PROCESS_CPUTIME_ID);
  shim.init_start = read_clock(CLOCK_REALTIME);
  const int result = next(arguments...);
  shim.init_end = read_clock(CLOCK_REALTIME);

  if (result == 0 && !attach_attempted.test_and_set()) {
    const int callers_errno = errno;
    attach_tracer(shim, caller);
    dlerror();
    errno = callers_errno;
  }
  return result;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

// These have the same signature in every MPI.
int MPI_Init(int* argc, char*** argv) {
  return initialise(__func__, __builtin_return_address(0), argc, argv);
}

int PMPI_Init(int* argc, char*** argv) {
  return initialise(__func__, __builtin_return_address(0), argc, argv);
}

int MPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return initialise(__func__, __builtin_return_address(0), argc, argv, required, provided);
}

int PMPI_Init_thread(int* argc, char*** argv, int required, int* provided) {
  return initialise(__func__, __builtin_return_address(0), argc, argv, required, provided);
}

/// AddressSanitizer refuses to start behind a preloaded library, lest it hide malloc. This one hides nothing.
const char* __asan_default_options() { return "verify_asan_link_order=0"; }
}
#pragma GCC visibility pop

}  // namespace skelcast::tracer::preload
