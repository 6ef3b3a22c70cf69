// Feeds the trace reader arbitrary bytes, both as they are and as the contents of a valid frame.
#include <zstd.h>

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/format_error.hpp"
#include "skeleton/trace/reader.hpp"

namespace {

void read_or_refuse(std::span<const std::byte> contents) {
  try {
    std::ignore = skelcast::skeleton::trace::decode_rank(contents, "the input");
  } catch (const skelcast::core::FormatError&) {
    // Refusing is right. Any other exception, or a crash, is a fault.
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  read_or_refuse(std::as_bytes(std::span{data, size}));

  // Otherwise hardly any mutation would get past the checksum.
  std::vector<std::byte> frame(ZSTD_compressBound(size));
  frame.resize(ZSTD_compress(frame.data(), frame.size(), data, size, 1));
  read_or_refuse(frame);
  return 0;
}
