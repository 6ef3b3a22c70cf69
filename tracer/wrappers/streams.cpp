// C streams. glibc's own calls to read and write cannot be interposed, so what reached the kernel is worked
// out from the stream's buffer before and after a call. One that only touches the buffer is computation.
#include <stdio_ext.h>

#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "tracer/wrappers/file_call.hpp"

namespace skelcast::tracer {
namespace {

/// Negative for a stream in memory.
int descriptor_of(FILE* stream) {
  if (stream == nullptr) return -1;
  const int callers_errno = errno;
  const int descriptor = fileno_unlocked(stream);
  errno = callers_errno;
  return descriptor;
}

std::int64_t unwritten_bytes(FILE* stream) { return static_cast<std::int64_t>(__fpending(stream)); }

// These fields are part of glibc's ABI, because getc_unlocked and putc_unlocked are inlined.
std::int64_t unread_bytes(const FILE* stream) { return stream->_IO_read_end - stream->_IO_read_ptr; }
std::int64_t room_to_write(const FILE* stream) { return stream->_IO_write_end - stream->_IO_write_ptr; }

/// `accepted(result)` is how many bytes the call took from the program.
auto writing(FILE* stream, auto invoke, auto accepted) {
  const int descriptor = should_trace() ? descriptor_of(stream) : -1;
  if (descriptor < 0) return invoke();
  const std::int64_t before = unwritten_bytes(stream);
  return on_file(Operation::file_write, descriptor, invoke, [&](auto result) {
    return Moved{before + static_cast<std::int64_t>(accepted(result)) - unwritten_bytes(stream)};
  });
}

/// `delivered(result)` is how many bytes the call gave to the program.
auto reading(FILE* stream, auto invoke, auto delivered) {
  const int descriptor = should_trace() ? descriptor_of(stream) : -1;
  if (descriptor < 0) return invoke();
  const std::int64_t before = unread_bytes(stream);
  return on_file(Operation::file_read, descriptor, invoke, [&](auto result) {
    return Moved{static_cast<std::int64_t>(delivered(result)) + unread_bytes(stream) - before};
  });
}

struct Fwrite {
  static size_t run(auto next, const void* data, size_t size, size_t count, FILE* stream) {
    const auto invoke = [&] { return next(data, size, count, stream); };
    if (stream == nullptr || static_cast<std::int64_t>(size * count) <= room_to_write(stream))
      return invoke();
    return writing(stream, invoke, [size](size_t written) { return written * size; });
  }
};

struct Fputs {
  static int run(auto next, const char* text, FILE* stream) {
    const auto invoke = [&] { return next(text, stream); };
    return writing(stream, invoke, [text](int result) { return result < 0 ? 0 : std::strlen(text); });
  }
};

struct Vfprintf {
  static int run(auto next, FILE* stream, auto... others) {
    const auto invoke = [&] { return next(stream, others...); };
    return writing(stream, invoke, [](int printed) { return std::max(printed, 0); });
  }
};

struct Fflush {
  static int run(auto next, FILE* stream) {
    const auto invoke = [&] { return next(stream); };
    return writing(stream, invoke, [](int /*result*/) { return 0; });
  }
};

struct Fread {
  static size_t run(auto next, void* data, size_t size, size_t count, FILE* stream) {
    return read(size, count, stream, [&] { return next(data, size, count, stream); });
  }

  static size_t run(auto next, void* data, size_t room, size_t size, size_t count, FILE* stream) {
    return read(size, count, stream, [&] { return next(data, room, size, count, stream); });
  }

  static size_t read(size_t size, size_t count, FILE* stream, auto invoke) {
    if (stream == nullptr || static_cast<std::int64_t>(size * count) <= unread_bytes(stream)) return invoke();
    return reading(stream, invoke, [size](size_t items) { return items * size; });
  }
};

struct Fgets {
  static char* run(auto next, char* line, int size, FILE* stream) {
    return reading(
        stream, [&] { return next(line, size, stream); }, length);
  }

  static char* run(auto next, char* line, size_t room, int size, FILE* stream) {
    return reading(
        stream, [&] { return next(line, room, size, stream); }, length);
  }

  static size_t length(const char* line) { return line == nullptr ? 0 : std::strlen(line); }
};

struct CloseStream {
  static int run(auto next, FILE* stream) {
    const int descriptor = descriptor_of(stream);
    const auto invoke = [&] { return next(stream); };
    // Nothing can be asked of the stream afterwards.
    Moved last;
    if (descriptor >= 0 && should_trace() && unwritten_bytes(stream) > 0) {
      const int callers_errno = errno;
      last = {unwritten_bytes(stream), lseek(descriptor, 0, SEEK_CUR)};
      errno = callers_errno;
    }
    const auto measure = [&last](int /*result*/) { return last; };
    const int result =
        last.bytes > 0 ? on_file(Operation::file_write, descriptor, invoke, measure) : invoke();
    session->files.forget(descriptor);
    return result;
  }
};

struct Reopen {
  static FILE* run(auto next, const char* path, const char* mode, FILE* stream) {
    session->files.forget(descriptor_of(stream));
    return next(path, mode, stream);
  }
};

using PlainVfprintf = int(FILE*, const char*, va_list);
using CheckedVfprintf = int(FILE*, int, const char*, va_list);

int traced_fprintf(FILE* stream, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int result = LibcWrapper<"vfprintf", Vfprintf, PlainVfprintf>::call(stream, format, values);
  va_end(values);
  return result;
}

int traced_checked_fprintf(FILE* stream, int flag, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int result =
      LibcWrapper<"__vfprintf_chk", Vfprintf, CheckedVfprintf>::call(stream, flag, format, values);
  va_end(values);
  return result;
}

}  // namespace

void wrap_streams(Interposer& interposer) {
  interposer.wrap_libc<"fwrite", Fwrite, size_t(const void*, size_t, size_t, FILE*)>();
  interposer.wrap_libc<"fwrite_unlocked", Fwrite, size_t(const void*, size_t, size_t, FILE*)>();
  interposer.wrap_libc<"fputs", Fputs, int(const char*, FILE*)>();
  interposer.wrap_libc<"vfprintf", Vfprintf, PlainVfprintf>();
  interposer.wrap_libc<"__vfprintf_chk", Vfprintf, CheckedVfprintf>();
  interposer.libc().add("fprintf", reinterpret_cast<void*>(&traced_fprintf));
  interposer.libc().add("__fprintf_chk", reinterpret_cast<void*>(&traced_checked_fprintf));
  interposer.wrap_libc<"fflush", Fflush, int(FILE*)>();

  interposer.wrap_libc<"fread", Fread, size_t(void*, size_t, size_t, FILE*)>();
  interposer.wrap_libc<"fread_unlocked", Fread, size_t(void*, size_t, size_t, FILE*)>();
  interposer.wrap_libc<"__fread_chk", Fread, size_t(void*, size_t, size_t, size_t, FILE*)>();
  interposer.wrap_libc<"fgets", Fgets, char*(char*, int, FILE*)>();
  interposer.wrap_libc<"__fgets_chk", Fgets, char*(char*, size_t, int, FILE*)>();

  interposer.wrap_libc<"fclose", CloseStream, int(FILE*)>();
  interposer.wrap_libc<"pclose", CloseStream, int(FILE*)>();
  interposer.wrap_libc<"freopen", Reopen, FILE*(const char*, const char*, FILE*)>();
  interposer.wrap_libc<"freopen64", Reopen, FILE*(const char*, const char*, FILE*)>();
}

}  // namespace skelcast::tracer
