// LMDB trusts its file: on a truncated or overwritten one it asserts, or reads outside the map. So a child
// process walks every page first, and its death costs only the cache.
#include "skeleton_cache/directory.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <thread>

#include "skeleton_cache/tables.hpp"

namespace skelcast::skeleton_cache {
namespace {

constexpr int kDamagedStatus = 3;

core::FileDescriptor claim_directory(const std::filesystem::path& path) {
  std::filesystem::create_directories(path);
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
  core::FileDescriptor claim(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!claim) core::throw_errno(fmt::format("cannot open the cache {}", path.string()));

  // The children of a daemon that was just killed keep its claim for a moment.
  constexpr int kAttempts = 20;
  for (int attempt = 1; flock(claim.get(), LOCK_EX | LOCK_NB) != 0; ++attempt) {
    if (errno != EWOULDBLOCK) core::throw_errno(fmt::format("cannot lock the cache {}", path.string()));
    if (attempt == kAttempts) {
      throw std::runtime_error(
          fmt::format("the cache {} is in use: is skelcastd already running?", path.string()));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return claim;
}

void walk_every_page(const std::filesystem::path& path, std::uint64_t map_bytes) {
  const lmdb::Environment environment(path, map_bytes);
  std::vector<lmdb::Table> tables = TableSet::open(environment).all();
  tables.push_back(lmdb::kFreeList);
  const lmdb::Transaction transaction(environment, lmdb::Transaction::Access::read);
  for (const lmdb::Table table : tables) {
    std::uint64_t seen = 0;
    transaction.scan(table, "", [&](std::string_view, std::string_view value) {
      // Faults if the value runs past the end of the file.
      [[maybe_unused]] const volatile char last = value.empty() ? '\0' : value.back();
      if (++seen > transaction.count(table)) _exit(kDamagedStatus);
    });
    if (seen != transaction.count(table)) _exit(kDamagedStatus);
  }
}

[[noreturn]] void check_in_child(const std::filesystem::path& path, std::uint64_t map_bytes) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  for (const int fault : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE}) {
    std::signal(fault, [](int) { _exit(kDamagedStatus); });
  }
  try {
    walk_every_page(path, map_bytes);
  } catch (const lmdb::Error& error) {
    _exit(error.cause() == lmdb::Error::Cause::damaged ? kDamagedStatus : EXIT_FAILURE);
  } catch (...) {
    // Not damage. The parent meets the same error, and reports it.
    _exit(EXIT_FAILURE);
  }
  _exit(EXIT_SUCCESS);
}

bool is_damaged(const std::filesystem::path& path, std::uint64_t map_bytes) {
  if (!std::filesystem::exists(path / "data.mdb")) return false;
  const pid_t child = fork();
  if (child < 0) core::throw_errno("cannot start the check of the cache");
  if (child == 0) check_in_child(path, map_bytes);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) core::throw_errno("cannot wait for the check of the cache");
  }
  return WIFEXITED(status) && WEXITSTATUS(status) == kDamagedStatus;
}

/// Moves the file, not the directory, which may be a mount point and carries the claim.
std::filesystem::path move_aside(const std::filesystem::path& path) {
  for (int number = 1;; ++number) {
    std::filesystem::path aside = path / fmt::format("damaged-{}", number);
    if (!std::filesystem::create_directory(aside)) continue;
    std::filesystem::rename(path / "data.mdb", aside / "data.mdb");
    return aside;
  }
}

}  // namespace

CacheDirectory::CacheDirectory(const std::filesystem::path& path, std::uint64_t map_bytes)
    : claim_(claim_directory(path)) {
  // With the claim held nobody uses the lock file, and LMDB makes a sound one.
  std::filesystem::remove(path / "lock.mdb");
  if (is_damaged(path, map_bytes)) set_aside_ = move_aside(path);
}

}  // namespace skelcast::skeleton_cache
