// The directory that a launch's ranks write to. Everything here throws when it cannot be done.
#pragma once

#include <filesystem>
#include <span>
#include <string>

#include "core/files.hpp"

namespace skelcast::tracer {

/// Makes it, private, if it is missing. The spool is shared with other users, so a link or a directory that
/// somebody else owns is refused.
[[nodiscard]] core::FileDescriptor open_own_directory(int parent, const std::string& name);

class LaunchDirectory {
 public:
  /// Opens both as open_own_directory() does, and uses them through descriptors from then on.
  LaunchDirectory(const std::filesystem::path& trace_directory, const std::string& name);

  /// For as long as this object lives, and on this node alone.
  void mark_in_use() const;
  [[nodiscard]] bool is_in_use() const;

  /// Empty when the file does not exist.
  [[nodiscard]] std::string read_small_file(const std::string& name) const;

  [[nodiscard]] int descriptor() const { return directory_.get(); }

 private:
  core::FileDescriptor directory_;
};

/// A file's next version. Until publish() readers see the previous one, so a kill at any moment leaves one
/// whole.
class Draft {
 public:
  Draft(const LaunchDirectory& directory, std::string name);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  void append(std::span<const std::byte> bytes);
  void publish();

 private:
  int directory_;
  std::string name_;
  std::string draft_name_;
  core::FileDescriptor file_;
  bool published_ = false;
};

}  // namespace skelcast::tracer
