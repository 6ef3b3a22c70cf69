// Private directories, and files replaced by renaming.
#include "tracer/spool/launch_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <stdexcept>
#include <utility>

#include "trace/layout.hpp"

namespace skelcast::tracer {

core::FileDescriptor open_own_directory(int parent, const std::string& name) {
  mkdirat(parent, name.c_str(), S_IRWXU);  // Every rank tries, and one succeeds.
  core::FileDescriptor directory{
      openat(parent, name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
  struct stat status {};
  if (!directory || fstat(directory.get(), &status) != 0) core::throw_errno("cannot open " + name);
  if (status.st_uid != geteuid()) throw std::runtime_error{name + " belongs to another user"};
  return directory;
}

LaunchDirectory::LaunchDirectory(const std::filesystem::path& trace_directory, const std::string& name)
    : directory_{open_own_directory(open_own_directory(AT_FDCWD, trace_directory).get(), name)} {}

void LaunchDirectory::mark_in_use() const { flock(descriptor(), LOCK_SH | LOCK_NB); }

bool LaunchDirectory::is_in_use() const { return flock(descriptor(), LOCK_EX | LOCK_NB) != 0; }

std::string LaunchDirectory::read_small_file(const std::string& name) const {
  const core::FileDescriptor file{openat(descriptor(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC)};
  return file ? core::read_all(file.get(), std::size_t{1} << 12U, name) : std::string{};
}

Draft::Draft(const LaunchDirectory& directory, std::string name)
    : directory_{directory.descriptor()},
      name_{std::move(name)},
      draft_name_{name_ + trace::kDraftSuffix},
      file_{openat(directory_, draft_name_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                   S_IRUSR | S_IWUSR)} {
  if (!file_) core::throw_errno("cannot create " + draft_name_);
}

Draft::~Draft() {
  if (!published_) unlinkat(directory_, draft_name_.c_str(), 0);
}

void Draft::append(std::span<const std::byte> bytes) {
  core::write_all(file_.get(), {reinterpret_cast<const char*>(bytes.data()), bytes.size()}, draft_name_);
}

void Draft::publish() {
  // NFS sends the data, and reports a full disk, when any descriptor of the file is closed.
  if (close(dup(file_.get())) != 0 ||
      renameat(directory_, draft_name_.c_str(), directory_, name_.c_str()) != 0) {
    core::throw_errno("cannot write " + name_);
  }
  published_ = true;
}

}  // namespace skelcast::tracer
