// The entry point for Open MPI, whose hook calls it at the end of MPI_Init.
#include "tracer/wrappers/hooks.hpp"
#include "tracer/wrappers/lifecycle.hpp"

namespace skelcast::tracer {
namespace {

/// It must be the library that is starting, and of a version whose every call is known.
bool is_known_open_mpi(const Rebinding& mpi, const Handover& handover) {
  if (!mpi.library().holds(reinterpret_cast<Address>(handover.caller)) || !answers_tracer(mpi)) return false;
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> version{};
  int length = 0;
  PMPI_Get_library_version(version.data(), &length);
  return std::ranges::any_of(
      std::array{"Open MPI v3.", "Open MPI v4.", "Open MPI v5."},
      [&version](const char* known) { return std::string_view{version.data()}.starts_with(known); });
}

}  // namespace
}  // namespace skelcast::tracer

bool skelcast_tracer_attach(const skelcast::tracer::Handover* handover) noexcept {
  using namespace skelcast::tracer;
  if (session != nullptr) return true;
  const InWrapper inside{ThreadState::in_program};
  or_give_up([handover] {
    Rebinding mpi{skelcast::trace::kOpenMpiLibraryName, Reach::calls_and_pointers};
    if (is_known_open_mpi(mpi, *handover)) start_tracing(mpi, *handover);
  });
  return session != nullptr;
}
