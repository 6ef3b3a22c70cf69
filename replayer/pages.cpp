#include "replayer/pages.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>

namespace skelcast::replayer {

Pages::Pages(std::size_t bytes) {
  constexpr std::size_t kPageBytes = 4096;
  bytes = std::max(bytes, kPageBytes);
  void* const start = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot allocate " + std::to_string(bytes >> 20U) + " MiB to replay in");
  }
  bytes_ = {static_cast<std::byte*>(start), bytes};
  // Huge pages fault in several times faster, and make cache conflicts the same from one replay to the next.
  ::madvise(start, bytes, MADV_HUGEPAGE);
  for (std::size_t offset = 0; offset < bytes; offset += kPageBytes) bytes_[offset] = std::byte{0};
}

Pages::~Pages() { ::munmap(bytes_.data(), bytes_.size()); }

}  // namespace skelcast::replayer
