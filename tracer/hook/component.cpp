// A `hook` component, which Open MPI itself loads in MPI_Init. That is the tracer's only way into a process,
// so no other process sees anything of it. Any failure leaves the job untraced, silently.
#include <cerrno>
#include <cstdint>
#include <cstdio>

#include "tracer/hook/attach.hpp"
#include "tracer/hook/own_directory.hpp"
#include "tracer/hook/users_components.hpp"

#pragma weak dlopen
#pragma weak dlsym
#pragma weak dlclose
#pragma weak dlerror

extern "C" [[gnu::weak, gnu::visibility("default")]] volatile std::int32_t ompi_mpi_state;

namespace skelcast::tracer::hook {
namespace {

Handover handover;

/// Open MPI also loads its components only to list them, and this one is to show in no such list.
int register_only_in_mpi_init() {
  constexpr int kNotInitialised = 0;
  constexpr int kNotAvailable = -16;
  return &ompi_mpi_state != nullptr && ompi_mpi_state == kNotInitialised ? kNotAvailable : 0;
}

void attach_tracer() {
  PathText directory;
  PathText path;
  if (!find_own_directory(directory)) return;
  const int length =
      std::snprintf(path.data(), path.size(), "%s/../libskelcast-tracer-openmpi.so", directory.data());
  void* tracer = length < PATH_MAX ? dlopen(path.data(), RTLD_NOW | RTLD_LOCAL) : nullptr;
  if (tracer != nullptr) {
    const auto attach =
        reinterpret_cast<decltype(&skelcast_tracer_attach)>(dlsym(tracer, "skelcast_tracer_attach"));
    if (attach == nullptr || !attach(&handover)) dlclose(tracer);
  }
  dlerror();  // Our failed look-ups are not the program's errors.
}

void at_init_start(int /*argc*/, char** /*argv*/, int /*requested*/, int* /*provided*/) {
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &handover.cpu_before_init);
  clock_gettime(CLOCK_REALTIME, &handover.init_start);
  restore_users_components();
}

void at_init_end(int /*argc*/, char** /*argv*/, int /*requested*/, int* /*provided*/) {
  clock_gettime(CLOCK_REALTIME, &handover.init_end);
  handover.caller = __builtin_return_address(0);
  const int callers_errno = errno;
  attach_tracer();
  errno = callers_errno;
}

}  // namespace

/// Open MPI's ompi_hook_base_component_1_0_0_t, whose header most installations leave out. Open MPI checks
/// the two versions that fix this layout.
struct Component {
  using Version = std::array<int, 3>;
  using InitHook = void (*)(int, char**, int, int*);

  Version mca_version{2, 1, 0};
  std::array<char, 16> project{"ompi"};
  Version project_version{};
  std::array<char, 32> framework{"hook"};
  Version framework_version{1, 0, 0};
  std::array<char, 64> name{"skelcast"};
  Version version{1, 0, 0};
  std::array<void*, 3> open_close_query{};
  int (*register_parameters)() = register_only_in_mpi_init;
  std::array<std::uint32_t, 8> flags{};
  std::array<std::uint32_t, 9> metadata{};
  std::array<void*, 7> earlier_hooks{};
  InitHook init_top_post_opal = at_init_start;
  InitHook init_bottom = at_init_end;
  std::array<void*, 3> later_hooks{};
};

}  // namespace skelcast::tracer::hook

extern "C" {
[[gnu::visibility("default")]] constinit skelcast::tracer::hook::Component mca_hook_skelcast_component;
}
