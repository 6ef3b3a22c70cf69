// Reads, writes and syncs through file descriptors.
#include <sys/uio.h>

#include "tracer/wrappers/file_call.hpp"

namespace skelcast::tracer {
namespace {

template <Operation Direction>
struct AtPointer {
  static ssize_t run(auto next, int descriptor, auto... others) {
    const auto invoke = [&] { return next(descriptor, others...); };
    return on_file(Direction, descriptor, invoke, [](ssize_t result) { return Moved{result}; });
  }
};

template <Operation Direction>
struct AtOffset {
  static ssize_t run(auto next, int descriptor, auto data, auto size, off_t offset, auto... others) {
    const auto invoke = [&] { return next(descriptor, data, size, offset, others...); };
    return on_file(Direction, descriptor, invoke, [offset](ssize_t result) { return Moved{result, offset}; });
  }
};

struct Sync {
  static int run(auto next, int descriptor) {
    const auto invoke = [&] { return next(descriptor); };
    return on_file(Operation::file_sync, descriptor, invoke, [](int result) { return Moved{result, 0}; });
  }
};

// A descriptor's number is reused whoever closes it, so these two act inside MPI as well.
struct Close {
  static int run(auto next, int descriptor) {
    session->files.forget(descriptor);
    return next(descriptor);
  }
};

struct Replace {
  static int run(auto next, int original, int replaced, auto... flags) {
    const int result = next(original, replaced, flags...);
    session->files.forget(replaced);
    return result;
  }
};

}  // namespace

void wrap_posix_io(Interposer& interposer) {
  using Read = AtPointer<Operation::file_read>;
  using ReadAt = AtOffset<Operation::file_read>;
  interposer.wrap_libc<"read", Read, ssize_t(int, void*, size_t)>();
  interposer.wrap_libc<"readv", Read, ssize_t(int, const iovec*, int)>();
  interposer.wrap_libc<"pread", ReadAt, ssize_t(int, void*, size_t, off_t)>();
  interposer.wrap_libc<"pread64", ReadAt, ssize_t(int, void*, size_t, off_t)>();
  interposer.wrap_libc<"preadv", ReadAt, ssize_t(int, const iovec*, int, off_t)>();
  interposer.wrap_libc<"preadv64", ReadAt, ssize_t(int, const iovec*, int, off_t)>();
  // What _FORTIFY_SOURCE turns them into.
  interposer.wrap_libc<"__read_chk", Read, ssize_t(int, void*, size_t, size_t)>();
  interposer.wrap_libc<"__pread_chk", ReadAt, ssize_t(int, void*, size_t, off_t, size_t)>();
  interposer.wrap_libc<"__pread64_chk", ReadAt, ssize_t(int, void*, size_t, off_t, size_t)>();

  using Write = AtPointer<Operation::file_write>;
  using WriteAt = AtOffset<Operation::file_write>;
  interposer.wrap_libc<"write", Write, ssize_t(int, const void*, size_t)>();
  interposer.wrap_libc<"writev", Write, ssize_t(int, const iovec*, int)>();
  interposer.wrap_libc<"pwrite", WriteAt, ssize_t(int, const void*, size_t, off_t)>();
  interposer.wrap_libc<"pwrite64", WriteAt, ssize_t(int, const void*, size_t, off_t)>();
  interposer.wrap_libc<"pwritev", WriteAt, ssize_t(int, const iovec*, int, off_t)>();
  interposer.wrap_libc<"pwritev64", WriteAt, ssize_t(int, const iovec*, int, off_t)>();

  interposer.wrap_libc<"fsync", Sync, int(int)>();
  interposer.wrap_libc<"fdatasync", Sync, int(int)>();
  interposer.wrap_libc<"close", Close, int(int)>();
  interposer.wrap_libc<"dup2", Replace, int(int, int)>();
  interposer.wrap_libc<"dup3", Replace, int(int, int, int)>();
}

}  // namespace skelcast::tracer
