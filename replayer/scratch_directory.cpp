#include "replayer/scratch_directory.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "core/files.hpp"

namespace skelcast::replayer {

ScratchDirectory::ScratchDirectory(const World& world, const std::filesystem::path& parent) {
  const std::string failure = "cannot make a scratch directory in " + parent.string();
  std::string name = parent / "skelcast-replay.XXXXXX";
  if (world.rank() == 0 && ::mkdtemp(name.data()) == nullptr) core::throw_errno(failure);
  world.broadcast(name);

  // Where `parent` is local to each node, the other nodes need a directory of that name too.
  if (::mkdir(name.c_str(), S_IRWXU) != 0 && errno != EEXIST) core::throw_errno(failure);
  struct stat found {};
  if (::lstat(name.c_str(), &found) != 0) core::throw_errno(failure);
  if (!S_ISDIR(found.st_mode) || found.st_uid != ::geteuid()) {
    throw std::runtime_error(failure + ": " + name + " is someone else's");
  }
  path_ = name;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code removed_by_another_rank;
  std::filesystem::remove_all(path_, removed_by_another_rank);
}

}  // namespace skelcast::replayer
