// Notes which files a job reads and writes in its directory or one level below it. A run that reads one which
// is later written was not of the files as they then stand, and what was written is not simply its output.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "core/files.hpp"
#include "core/job/seen_files.hpp"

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
  [[nodiscard]] const core::SeenFiles& seen() const { return seen_; }

 private:
  void take(const std::filesystem::path& file, bool is_read);

  core::FileDescriptor events_;
  std::filesystem::file_time_type started_ = std::filesystem::file_time_type::clock::now();
  std::filesystem::path top_;
  std::map<int, std::filesystem::path> directories_;
  /// When each was last written before its first reading.
  std::map<std::filesystem::path, std::filesystem::file_time_type> read_;
  /// Hashes of the names of those that were written first.
  std::set<std::size_t> written_;
  core::SeenFiles seen_;
  bool in_doubt_ = false;
};

}  // namespace skelcast::tracer::courier
