#include "replayer/job_mpi.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>
#include <stdexcept>

#include "core/files.hpp"
#include "core/installation.hpp"
#include "core/mpich/programs.hpp"
#include "replayer/trust.hpp"

namespace skelcast::replayer {
namespace {

namespace fs = std::filesystem;
using Steady = std::chrono::steady_clock;

/// Set only for the second run.
constexpr const char* kFirstStartVariable = "SKELCAST_REPLAY_STARTED";

/// Open MPI refuses a list of what to include beside a list of what to exclude.
bool launcher_decides(const std::string& name) {
  const std::string stem = name.substr(0, name.rfind('_'));
  const auto is_set = [](const std::string& variable) { return std::getenv(variable.c_str()) != nullptr; };
  const bool is_list = name.ends_with("_include") || name.ends_with("_exclude");
  return is_list ? is_set(stem + "_include") || is_set(stem + "_exclude") : is_set(name);
}

/// The library that the module's calls would reach. Null when there is none yet.
const char* loaded_mpi() {
  Dl_info found{};
  const void* function = ::dlsym(RTLD_DEFAULT, "PMPI_Get_version");
  return function != nullptr && ::dladdr(function, &found) != 0 ? found.dli_fname : nullptr;
}

/// Does nothing in a process that has an MPI.
void load_system_mpi(trace::MpiAbi abi) {
  const auto sonames = abi == trace::MpiAbi::open_mpi ? std::vector{trace::kOpenMpiLibraryName.data()}
                                                      : std::vector{"libmpich.so.12", "libmpi.so.12"};
  for (const char* soname : sonames) {
    if (loaded_mpi() == nullptr) ::dlopen(soname, RTLD_LAZY | RTLD_GLOBAL);
  }
}

bool is_loaded(const fs::path& library) {
  std::error_code absent;
  const char* loaded = loaded_mpi();
  return loaded != nullptr && fs::equivalent(library, loaded, absent);
}

/// Many systems give each user a group of the same name, and a umask that lets it write.
void trust_private_group(const passwd& user, TrustedUsers& trusted) {
  const group* own = ::getgrgid(user.pw_gid);
  if (own != nullptr && std::string_view{own->gr_name} == user.pw_name && *own->gr_mem == nullptr)
    trusted.add_group(own->gr_gid);
}

TrustedUsers trusting(const std::vector<std::string>& names) {
  TrustedUsers trusted;
  for (const uid_t id : {uid_t{0}, ::geteuid()}) {
    if (const passwd* user = ::getpwuid(id)) trust_private_group(*user, trusted);
  }
  for (const std::string& name : names) {
    const passwd* user = ::getpwnam(name.c_str());
    if (user == nullptr)
      throw std::runtime_error(fmt::format("--trust-user {}: there is no such user", name));
    trusted.add(user->pw_uid);
    trust_private_group(*user, trusted);
  }
  return trusted;
}

void put_in_front(const char* variable, const std::string& entry) {
  const char* others = std::getenv(variable);
  const std::string list = others == nullptr || *others == '\0' ? entry : entry + ":" + others;
  ::setenv(variable, list.c_str(), 1);
}

/// An MPI reads settings from `etc` there, which the guard in the loader does not see.
bool is_trusted_with_settings(const fs::path& place, const TrustedUsers& trusted) {
  const auto is_trusted = [&](const fs::path& path) { return !trusted.find_doubt(path); };
  std::error_code absent;
  const fs::path settings = place / "etc";
  return is_trusted(place) && (!fs::exists(settings, absent) ||
                               (is_trusted(settings) &&
                                std::ranges::all_of(fs::directory_iterator{settings, absent}, is_trusted)));
}

void locate_installation(const trace::MpiSetup& job, const TrustedUsers& trusted) {
  for (const auto& [name, list] : job.settings) {
    if (!trace::locates_installation(name) || launcher_decides(name)) continue;
    std::vector<std::string> places;
    std::istringstream entries{list};
    for (std::string place; std::getline(entries, place, ':');) {
      if (place.starts_with('/') && is_trusted_with_settings(place, trusted)) places.push_back(place);
    }
    // Only one of these is read as a list.
    if (name != "FI_PROVIDER_PATH" && places.size() > 1) places.resize(1);
    if (!places.empty()) ::setenv(name.c_str(), fmt::format("{}", fmt::join(places, ":")).c_str(), 1);
  }
}

[[noreturn]] void run_again_with(const trace::MpiSetup& job, const MpiChoice& choice) {
  const TrustedUsers trusted = trusting(choice.trusted_users);
  if (const auto doubt = trusted.find_doubt(job.library)) {
    throw std::runtime_error(fmt::format(
        "the job's MPI, {}, cannot be used: {}; see --trust-user and --system-mpi", job.library, *doubt));
  }
  if (job.abi == trace::MpiAbi::mpich && !core::mpich::is_mpich_library(job.library.c_str()))
    throw std::runtime_error(
        fmt::format("the job's MPI, {}, is no library of MPICH's ABI; see --system-mpi", job.library));
  // The loader would go on without a guard that it cannot load.
  const fs::path guard = core::installed_library("libskelcast-guard.so");
  if (!trace::is_plain_path(guard.native()) || ::dlopen(guard.c_str(), RTLD_NOW | RTLD_LOCAL) == nullptr)
    throw std::runtime_error(fmt::format("the job's MPI cannot be used without {}", guard.string()));

  // The job's own libraries may have been on its path too, and the replay needs none of those.
  for (const std::string& directory : std::vector(job.library_path.rbegin(), job.library_path.rend())) {
    if (!trusted.find_doubt(directory)) put_in_front("LD_LIBRARY_PATH", directory);
  }
  locate_installation(job, trusted);
  // Preloaded, it satisfies any need for a library of its name. Other tools stay in front of it.
  const char* tools = std::getenv("LD_PRELOAD");
  ::setenv("LD_PRELOAD", fmt::format("{}:{}", tools == nullptr ? "" : tools, job.library).c_str(), 1);
  put_in_front("LD_AUDIT", guard);
  ::setenv(kTrustedUsersVariable, trusted.to_text().c_str(), 1);
  ::setenv(kFirstStartVariable, std::to_string(process_start().time_since_epoch().count()).c_str(), 1);
  ::execv(fs::read_symlink("/proc/self/exe").c_str(), choice.arguments);
  core::throw_errno("cannot run again under " + job.library);
}

}  // namespace

Steady::time_point process_start() {
  static const Steady::time_point start = [] {
    const char* first = std::getenv(kFirstStartVariable);
    return first == nullptr ? Steady::now()
                            : Steady::time_point{Steady::duration{std::strtoll(first, nullptr, 10)}};
  }();
  return start;
}

void adopt_job_mpi(const trace::MpiSetup& job, const MpiChoice& choice) {
  for (const auto& [name, value] : job.settings) {
    if (!trace::locates_installation(name) && !launcher_decides(name))
      ::setenv(name.c_str(), value.c_str(), 1);
  }
  load_system_mpi(job.abi);
  if (job.library.empty() || is_loaded(job.library)) return;
  if (std::getenv(kFirstStartVariable) != nullptr)
    throw std::runtime_error(
        fmt::format("the job's MPI, {}, could not be loaded; see --system-mpi", job.library));
  run_again_with(job, choice);
}

StartWorld* load_mpi_module(trace::MpiAbi abi) {
  const std::string_view name = trace::name_of(abi);
  const fs::path module = core::installed_library(fmt::format("libskelcast-replay-{}.so", name));
  if (std::error_code unreadable; !fs::exists(module, unreadable))
    throw std::runtime_error(fmt::format("the job used {}, which this Skelcast was built without", name));
  load_system_mpi(abi);
  const char* library = loaded_mpi();
  if (library == nullptr)
    throw std::runtime_error(fmt::format("the job used {}, and no library of that ABI is installed", name));
  // Handles of one ABI would crash the other.
  if ((::dlsym(RTLD_DEFAULT, trace::kOpenMpiSymbol) != nullptr) != (abi == trace::MpiAbi::open_mpi))
    throw std::runtime_error(fmt::format("the job used {}, but {} has another ABI", name, library));

  void* handle = ::dlopen(module.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* start = handle == nullptr ? nullptr : ::dlsym(handle, kStartWorldSymbol);
  if (start == nullptr)
    throw std::runtime_error(fmt::format("cannot replay under {}: {}", library, ::dlerror()));
  return reinterpret_cast<StartWorld*>(start);
}

}  // namespace skelcast::replayer
