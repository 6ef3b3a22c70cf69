// libskelcast-preload.so, for tracing by hand. It interposes nothing: it points Open MPI at the hook, by
// adding one variable to the environment, and brings the tracer into a program that has MPICH's ABI.
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "core/trace_variables.hpp"
#include "tracer/preload/awaiting.hpp"

namespace skelcast::tracer::preload {
namespace {

std::array<char, PATH_MAX + 128> assignment;

// A shell defines its own getenv and setenv, which are not ready before its main().
bool is_set(const char* name) {
  const std::size_t length = std::strlen(name);
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    if (std::strncmp(*entry, name, length) == 0 && (*entry)[length] == '=') return true;
  }
  return false;
}

void add_to_environment(char* entry) {
  std::size_t count = 0;
  while (environ[count] != nullptr) ++count;
  void* room =
      mmap(nullptr, (count + 2) * sizeof(char*), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (room == MAP_FAILED) return;
  *std::copy_n(environ, count, static_cast<char**>(room)) = entry;
  environ = static_cast<char**>(room);
}

void point_open_mpi_at_hook() {
  PathText directory;
  if (is_set(core::kComponentPathVariable)) return;
  if (!find_own_directory(directory)) return;
  std::snprintf(assignment.data(), assignment.size(), "%s=%s%s/%s%s", core::kComponentPathVariable,
                core::kComponentPathStart, directory.data(), core::kHookDirectoryName,
                core::kComponentPathEnd);
  add_to_environment(assignment.data());
}

[[gnu::constructor]] void enter_process() {
  if (!is_set(core::kDirectoryVariable)) return;
  point_open_mpi_at_hook();
  await_mpich_init();
}

}  // namespace
}  // namespace skelcast::tracer::preload

/// AddressSanitizer refuses to start behind a preloaded library, lest it hide malloc. This one hides nothing.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
