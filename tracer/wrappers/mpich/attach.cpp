// The entry point for MPICH's ABI. It runs before the program, and until MPI_Init has succeeded it has
// replaced only that function.
#include <dlfcn.h>

#include <cerrno>

#include "core/mpich/programs.hpp"
#include "tracer/spool/launcher.hpp"
#include "tracer/spool/options.hpp"
#include "tracer/wrappers/hooks.hpp"
#include "tracer/wrappers/lifecycle.hpp"

namespace skelcast::tracer {
namespace {

/// The library whose MPI_Init has been replaced. The loader owns the text.
std::string_view awaited_library;

template <class Signature>
struct Init;

template <class... Arguments>
struct Init<int(Arguments...)> {
  static inline int (*next)(Arguments...) = nullptr;

  static int call(Arguments... arguments) {
    // One form may call the other.
    if (thread_state == ThreadState::in_wrapper || session != nullptr) return next(arguments...);
    const InWrapper inside{ThreadState::in_program};
    Handover handover{};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &handover.cpu_before_init);
    clock_gettime(CLOCK_REALTIME, &handover.init_start);
    const int result = next(arguments...);
    clock_gettime(CLOCK_REALTIME, &handover.init_end);
    if (result != MPI_SUCCESS) return result;

    const int callers_errno = errno;
    or_give_up([&handover] {
      Rebinding mpi{awaited_library, Reach::calls_and_pointers};
      start_tracing(mpi, handover);
    });
    dlerror();  // Our failed look-ups are not the program's errors.
    errno = callers_errno;
    return result;
  }

  static void replace(Rebinding& mpi, const char* profiling_name) {
    next = reinterpret_cast<decltype(next)>(mpi.add(profiling_name, reinterpret_cast<void*>(&call)));
    if (next != nullptr) mpi.add(profiling_name + 1, reinterpret_cast<void*>(&call));
  }
};

/// It must be of a version of the standard whose every call is known.
bool is_known_mpich(const Rebinding& mpi) {
  if (mpi.find(core::mpich::kAbiSymbol) == nullptr || !answers_tracer(mpi)) return false;
  int version = 0;
  int subversion = 0;
  PMPI_Get_version(&version, &subversion);
  return version >= 3 && std::pair{version, subversion} <= std::pair{5, 0};
}

void await_init() {
  const std::optional<LoadedObject> library = object_holding(dlsym(RTLD_DEFAULT, "PMPI_Get_version"));
  // Once MPI_Init has been replaced it is too late to unload, so short memory is looked for now as well.
  if (!library || library->path().empty() || !read_options(0, ranks_announced())) return;
  Rebinding mpi{library->path(), Reach::calls_and_pointers};
  if (!is_known_mpich(mpi)) return;
  Init<decltype(PMPI_Init)>::replace(mpi, "PMPI_Init");
  Init<decltype(PMPI_Init_thread)>::replace(mpi, "PMPI_Init_thread");
  awaited_library = library->path();
  std::ignore = mpi.apply();
}

}  // namespace
}  // namespace skelcast::tracer

bool skelcast_tracer_await_init() noexcept {
  using namespace skelcast::tracer;
  if (awaited_library.empty()) or_give_up(await_init);
  return !awaited_library.empty();
}
