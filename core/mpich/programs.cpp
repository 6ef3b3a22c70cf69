#include "core/mpich/programs.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "core/mpich/elf_file.hpp"

namespace skelcast::core::mpich {
namespace {

bool is_runnable(const char* file) {
  struct stat status {};
  return ::stat(file, &status) == 0 && S_ISREG(status.st_mode) && ::access(file, X_OK) == 0;
}

/// The loader treats a preload differently for these.
bool gains_privileges(const char* program) {
  struct stat status {};
  return ::stat(program, &status) != 0 || (status.st_mode & (S_ISUID | S_ISGID)) != 0 ||
         ::getxattr(program, "security.capability", nullptr, 0) >= 0;
}

/// Keeps the end of a child from reaching a handler of the process that this runs in.
class DefaultChildSignal {
 public:
  DefaultChildSignal() {
    const struct sigaction by_default {};
    ::sigaction(SIGCHLD, &by_default, &before_);
  }
  DefaultChildSignal(const DefaultChildSignal&) = delete;
  DefaultChildSignal& operator=(const DefaultChildSignal&) = delete;
  ~DefaultChildSignal() { ::sigaction(SIGCHLD, &before_, nullptr); }

 private:
  struct sigaction before_ {};
};

/// The loader lists the libraries without running any of their code. Zero when it cannot be started.
pid_t start_listing(const char* program, const char* library_path, int output) {
  std::array<const char*, 6> words{
      kSystemLoader, "--library-path", library_path == nullptr ? "" : library_path,
      "--list",      program,          nullptr};
  std::array<char*, 1> no_variables{};
  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_adddup2(&streams, output, STDOUT_FILENO);
  ::posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int error = ::posix_spawn(&child, kSystemLoader, &streams, nullptr, const_cast<char**>(words.data()),
                                  no_variables.data());
  ::posix_spawn_file_actions_destroy(&streams);
  return error == 0 ? child : 0;
}

/// A line is `NAME => PATH (ADDRESS)`, or `PATH (ADDRESS)`.
bool lists_mpich(std::FILE* listing) {
  std::array<char, 2 * PATH_MAX> line{};
  while (std::fgets(line.data(), static_cast<int>(line.size()), listing) != nullptr) {
    const char* const arrow = std::strstr(line.data(), " => ");
    char* const address = std::strrchr(line.data(), ' ');
    if (address == nullptr) continue;
    *address = '\0';
    if (is_mpich_library(arrow == nullptr ? line.data() + 1 : arrow + std::strlen(" => "))) return true;
  }
  return false;
}

bool loads_mpich(const char* program, const char* library_path) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return false;
  const DefaultChildSignal quiet;
  const pid_t child = start_listing(program, library_path, ends[1]);
  ::close(ends[1]);
  std::FILE* const listing = ::fdopen(ends[0], "r");
  const bool found = listing != nullptr && lists_mpich(listing);
  listing != nullptr ? std::fclose(listing) : ::close(ends[0]);
  while (child != 0 && ::waitpid(child, nullptr, 0) < 0 && errno == EINTR) continue;
  return found;
}

}  // namespace

bool is_mpich_library(const char* file) {
  const ElfFile library{file};
  return library.defines(kAbiSymbol) && library.defines("PMPI_Init");
}

bool find_program(const char* command, const char* search_path, FilePath& program) {
  const auto take = [&program](const char* file) { return ::realpath(file, program.data()) != nullptr; };
  if (std::strchr(command, '/') != nullptr) return is_runnable(command) && take(command);
  for (const char* rest = search_path; rest != nullptr;) {
    const char* const end = ::strchrnul(rest, ':');
    FilePath candidate{};
    const int length = std::snprintf(candidate.data(), candidate.size(), "%.*s%s%s",
                                     static_cast<int>(end - rest), rest, end == rest ? "" : "/", command);
    if (length < PATH_MAX && is_runnable(candidate.data())) return take(candidate.data());
    rest = *end == '\0' ? nullptr : end + 1;
  }
  return false;
}

const char* preload_for(const FilePath& program, const char* library_path) {
  const ElfFile file{program.data()};
  // AddressSanitizer refuses to start behind a preload.
  if (!file.has_system_loader() || file.needs("__asan_init") || gains_privileges(program.data()))
    return nullptr;
  const std::string_view path = program.data();
  if (path.ends_with("/hydra_pmi_proxy") || path.ends_with("/hydra_bstrap_proxy")) return kProxyPreload;
  // Listing its libraries would cost every rank of an Open MPI job a second search for them.
  if (file.needs("ompi_")) return nullptr;
  const bool calls_mpi = file.needs("MPI_") || file.needs("mpi_") || file.needs("PMPI_");
  return calls_mpi && loads_mpich(program.data(), library_path) ? kRankPreload : nullptr;
}

}  // namespace skelcast::core::mpich
