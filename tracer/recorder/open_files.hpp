// What each of the program's file descriptors is, and which files it has read.
// It is used inside read() and write(), perhaps from a signal handler, so it does not allocate.
#pragma once

#include <array>
#include <atomic>
#include <string>
#include <vector>

#include "tracer/recorder/spin_lock.hpp"
#include "tracer/recorder/types.hpp"

namespace skelcast::tracer {

struct OpenFile {
  trace::FileId id = trace::FileId::none;  ///< none for anything but a regular file on a real file system.
  bool synchronous = false;
  bool direct = false;
};

class OpenFiles {
 public:
  /// Asks the kernel only at a descriptor's first use, because fstat is a round trip on a parallel file
  /// system.
  [[nodiscard]] OpenFile find(int descriptor, Operation use);

  /// The descriptor was closed or replaced.
  void forget(int descriptor);

  /// The first few dozen, without those of the system.
  [[nodiscard]] std::vector<std::string> paths_read() const;

 private:
  using Path = std::array<char, 512>;

  [[nodiscard]] std::uint64_t examine(int descriptor, Operation use);
  void note_input(const Path& path);

  /// A file's id with flags in its low bits, or 0 before the first use. Higher descriptors are not traced.
  std::array<std::atomic<std::uint64_t>, 16'384> known_{};

  SpinLock inputs_lock_;
  std::array<Path, 64> inputs_{};
  std::atomic<std::size_t> input_count_ = 0;
};

}  // namespace skelcast::tracer
