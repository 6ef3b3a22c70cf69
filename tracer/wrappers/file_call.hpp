// What the wrappers of descriptors and of streams share. They leave errno as the real call left it.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <optional>

#include "tracer/wrappers/interposer.hpp"

namespace skelcast::tracer {

/// What a call moved between the process and the kernel.
struct Moved {
  std::int64_t bytes = 0;       ///< Negative when the call failed.
  std::optional<off_t> offset;  ///< Without one, the bytes end where the descriptor now is.
};

inline void record_file_call(Ticks start, Operation operation, int descriptor, const OpenFile& file,
                             Moved moved) {
  const off_t offset = moved.offset ? *moved.offset : lseek(descriptor, 0, SEEK_CUR) - moved.bytes;
  const trace::FileAccess access{
      .id = file.id, .direct = file.direct, .offset = static_cast<std::uint64_t>(std::max<off_t>(offset, 0))};
  observe(start, nullptr, [&](Call& call) {
    call.file({operation, static_cast<std::uint64_t>(moved.bytes), file.synchronous, access}, Handle::none);
  });
}

/// Runs `invoke`, and if the descriptor is a file's, records what `measure(result)` says that it moved.
template <class Invoke, class Measure>
auto on_file(Operation operation, int descriptor, Invoke&& invoke, Measure&& measure) {
  if (!should_trace()) return invoke();
  const ThreadState caller = thread_state;
  OpenFile file;
  {
    const InWrapper inside{caller};
    or_give_up([&] { file = session->files.find(descriptor, operation); });
  }
  // A program may sleep on a pipe or a socket, and be interrupted there by a handler that never returns.
  if (file.id == trace::FileId::none) return invoke();

  const InWrapper inside{caller};
  const bool has_events = caller == ThreadState::in_program;
  const Ticks start = has_events ? begin_call() : 0;
  const auto result = invoke();
  const Moved moved = measure(result);
  if (moved.bytes < 0 || (moved.bytes == 0 && operation != Operation::file_sync)) return result;

  const int callers_errno = errno;
  if (has_events) {
    record_file_call(start, operation, descriptor, file, moved);
  } else {
    or_give_up(
        [&] { session->recorder.count_in_background(operation, static_cast<std::uint64_t>(moved.bytes)); });
  }
  errno = callers_errno;
  return result;
}

}  // namespace skelcast::tracer
