#include "core/state_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <stdexcept>

namespace skelcast::core {

FileDescriptor lock_state(const std::filesystem::path& state_dir) {
  // slurmctld must be able to reach the snapshot inside.
  if (std::filesystem::create_directories(state_dir)) {
    std::filesystem::permissions(state_dir, std::filesystem::perms{0755});
  }
  const std::filesystem::path path = state_dir / "lock";
  FileDescriptor file{::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600)};
  if (!file) throw_errno("cannot open " + path.string());
  // lockf, because a forked worker would share an flock for a moment after the daemon's death.
  if (::lockf(file.get(), F_TLOCK, 0) != 0) {
    throw std::runtime_error("skelcastd is running (it holds " + path.string() + "): stop it first");
  }
  return file;
}

}  // namespace skelcast::core
