// libskelcast-hydra.so, which is preloaded only into the proxy of Hydra's mpiexec. Slurm starts that proxy
// and never sees the ranks, so this looks at each program in the proxy's place, as the SPANK plugin would.
#include <cstdio>

#include "core/mpich/programs.hpp"
#include "core/trace_variables.hpp"
#include "tracer/preload/withdrawing.hpp"

namespace skelcast::tracer::preload {
namespace {

PathText directory;
/// mpiexec gives the ranks its own environment, whose stage is the batch script's, on another node.
PathText stage;

[[gnu::constructor]] void enter_proxy() {
  withdraw_from_environment();
  const char* given = std::getenv(core::kStageVariable);
  if (given != nullptr && find_own_directory(directory))
    std::snprintf(stage.data(), stage.size(), "%s", given);
}

void add_preload_for(const char* command) {
  core::mpich::FilePath program;
  if (stage.front() == '\0' || !core::mpich::find_program(command, std::getenv("PATH"), program)) return;
  const char* library = core::mpich::preload_for(program, std::getenv("LD_LIBRARY_PATH"));
  const char* others = std::getenv("LD_PRELOAD");
  char* list = nullptr;
  if (library == nullptr || asprintf(&list, "%s%s%s/%s", others == nullptr ? "" : others,
                                     others == nullptr ? "" : ":", directory.data(), library) < 0) {
    return;
  }
  const char* own = others == nullptr ? list : list + std::strlen(others) + 1;
  if (access(own, R_OK) == 0 && setenv(core::kStageVariable, stage.data(), 1) == 0)
    setenv("LD_PRELOAD", list, 1);
  std::free(list);
}

}  // namespace
}  // namespace skelcast::tracer::preload

// The proxy calls this in a forked child, once the rank's environment is in place.
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int execvp(const char* command, char* const* arguments) noexcept {
  skelcast::tracer::preload::add_preload_for(command);
  return reinterpret_cast<decltype(&execvp)>(dlsym(RTLD_NEXT, "execvp"))(command, arguments);
}
