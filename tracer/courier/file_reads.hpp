// Notices a file that is read, and later written, in a job's directory or one level below it. Such a run was
// not of the files as they then stand, and what was written is not simply its output.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "core/files.hpp"

namespace skelcast::tracer::courier {

class FileReads {
 public:
  /// Call it as root. A user has only so many listeners, and this takes none of the job's or the system's.
  FileReads();

  void listen_in(const std::filesystem::path& directory);
  void take_events();

  /// By the files' times too, so that an edit on another host counts. True also when there were too many to
  /// follow.
  [[nodiscard]] bool any_was_edited() const;

 private:
  void take(const std::filesystem::path& file, bool is_read);

  core::FileDescriptor events_;
  std::map<int, std::filesystem::path> directories_;
  /// When each was last written before its first reading.
  std::map<std::filesystem::path, std::filesystem::file_time_type> read_;
  /// Hashes of the names of those that were written first.
  std::set<std::size_t> written_;
  bool in_doubt_ = false;
};

}  // namespace skelcast::tracer::courier
