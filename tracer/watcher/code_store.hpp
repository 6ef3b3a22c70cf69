// Copies of the code around sampled addresses, which outlast the processes and containers that ran it.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "tracer/watcher/sampler.hpp"

namespace skelcast::watcher {

/// A place in a file of code, and so the same in every process that maps it.
struct CodeAddress {
  std::uint32_t object = 0;
  std::uint64_t offset = 0;

  auto operator<=>(const CodeAddress&) const = default;
  [[nodiscard]] CodeAddress operator+(std::int64_t bytes) const { return {object, offset + bytes}; }
};

/// Whether code that uses AVX would also run without.
enum class Fallback : std::uint8_t {
  not_looked_for,
  none,
  /// The file asks the CPU what it has, though perhaps for another part of itself.
  likely,
  sure,
};

struct CodeObject {
  /// Empty for code that a process made for itself.
  std::string path;
  std::uint64_t inode = 0;
  bool is_32_bit = false;
  Fallback fallback = Fallback::not_looked_for;
};

class CodeStore {
 public:
  /// Code that is in no file is one object for each process, with addresses for offsets.
  [[nodiscard]] std::uint32_t object_of(pid_t process, const Mapping& mapping);
  [[nodiscard]] CodeObject& object(std::uint32_t index) { return objects_[index]; }
  [[nodiscard]] const CodeObject& object(std::uint32_t index) const { return objects_[index]; }

  /// Reads it as `process` sees it. What cannot be read is left out.
  void copy_around(CodeAddress address, pid_t process);
  void add(CodeAddress start, std::span<const std::uint8_t> code);
  void look_for_fallback(std::uint32_t index, pid_t process);

  /// Open files would keep the job from unmounting or cleaning up.
  void close_files() { open_.clear(); }
  void keep_only_around(std::span<const CodeAddress> addresses);

  /// Fills as much of the start of `buffer` as is known, and returns that.
  [[nodiscard]] std::span<const std::uint8_t> read(CodeAddress address, std::span<std::uint8_t> buffer) const;

 private:
  static constexpr std::uint64_t kLineBytes = 128;

  [[nodiscard]] static std::array<CodeAddress, 3> lines_around(CodeAddress address);
  [[nodiscard]] int open(std::uint32_t index, pid_t process);

  std::vector<CodeObject> objects_;
  std::map<std::pair<std::uint64_t, std::size_t>, std::uint32_t> object_by_inode_and_name_;
  std::map<CodeAddress, std::array<std::uint8_t, kLineBytes>> lines_;
  std::map<std::uint32_t, core::FileDescriptor> open_;
};

}  // namespace skelcast::watcher
