#include "trace/fingerprint.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/digest.hpp"
#include "core/files.hpp"

namespace skelcast::trace {

std::uint64_t hash_arguments(std::span<const std::string> arguments) {
  core::Digest digest;
  for (const std::string& argument : arguments) digest = digest.with(argument);
  return digest.low;
}

/// Inputs can be terabytes, and one that changes nearly always changes its size or one of its ends.
std::optional<InputFile> fingerprint_file(const std::filesystem::path& path) {
  constexpr off_t kEndBytes = off_t{64} << 10U;
  const core::FileDescriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)};
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return std::nullopt;

  core::Digest digest = core::Digest{}.with(status.st_size);
  std::string block(kEndBytes, '\0');
  for (const off_t offset : {off_t{0}, std::max(status.st_size - kEndBytes, kEndBytes)}) {
    const ssize_t size = pread(file.get(), block.data(), block.size(), offset);
    if (size < 0) return std::nullopt;
    digest = digest.with(std::string_view{block.data(), static_cast<std::size_t>(size)});
  }
  return InputFile{static_cast<std::uint64_t>(status.st_size), digest.low};
}

}  // namespace skelcast::trace
