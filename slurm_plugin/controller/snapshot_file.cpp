#include "slurm_plugin/controller/snapshot_file.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "core/files.hpp"

namespace skelcast::plugin {
namespace {

core::Snapshot read_trusted_snapshot(const std::filesystem::path& path, const struct stat& status) {
  const bool trusted_owner = status.st_uid == 0 || status.st_uid == ::geteuid();
  if (!trusted_owner || (S_ISREG(status.st_mode) && (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)) {
    throw std::runtime_error("only root or SlurmUser may own it and write to it");
  }
  return core::decode_snapshot(core::read_owned_file(path, status.st_uid, core::kMaxSnapshotBytes));
}

}  // namespace

std::string SnapshotFile::refresh(const std::filesystem::path& path) {
  struct stat status {};
  const int error = ::lstat(path.c_str(), &status) == 0 ? 0 : errno;
  const auto changed =
      std::chrono::seconds{status.st_ctim.tv_sec} + std::chrono::nanoseconds{status.st_ctim.tv_nsec};
  const Version version{.path = path, .inode = status.st_ino, .size = status.st_size, .changed = changed};
  if (std::exchange(seen_, version) == version) return "";

  core::Snapshot snapshot;
  std::string problem;
  try {
    if (error != 0) throw std::system_error(error, std::generic_category());
    snapshot = read_trusted_snapshot(path, status);
  } catch (const std::exception& failure) {
    problem = "jobs are left alone until skelcastd writes " + path.string() + ": " + failure.what();
  }
  auto fresh = std::make_shared<const core::Snapshot>(std::move(snapshot));
  const std::scoped_lock lock{mutex_};
  // The old one is freed after the lock, so that no submission waits for that.
  latest_.swap(fresh);
  return std::exchange(problem_, problem) != problem ? problem : "";
}

std::shared_ptr<const core::Snapshot> SnapshotFile::latest() const {
  const std::scoped_lock lock{mutex_};
  return latest_;
}

}  // namespace skelcast::plugin
