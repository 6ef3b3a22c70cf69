#include "core/stored_format.hpp"

#include <fmt/format.h>
#include <zstd.h>

#include <memory>

namespace skelcast::core {

std::string seal(const flatbuffers::FlatBufferBuilder& finished, int level) {
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), ZSTD_freeCCtx};
  if (!context) throw std::bad_alloc();
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, level);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string bytes(ZSTD_compressBound(finished.GetSize()), '\0');
  const std::size_t size = ZSTD_compress2(context.get(), bytes.data(), bytes.size(),
                                          finished.GetBufferPointer(), finished.GetSize());
  if (ZSTD_isError(size) != 0) {
    throw std::runtime_error(fmt::format("cannot compress: {}", ZSTD_getErrorName(size)));
  }
  bytes.resize(size);
  return bytes;
}

std::string unseal(std::string_view bytes, const StoredFormat& format) {
  const auto size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN) {
    throw FormatError(fmt::format("not a Skelcast {}, or one cut short in its header", format.noun));
  }
  if (size > format.max_bytes) {
    throw FormatError(
        fmt::format("the {} holds {} bytes, over the limit of {}", format.noun, size, format.max_bytes));
  }
  std::string buffer(size, '\0');
  const std::size_t result = ZSTD_decompress(buffer.data(), buffer.size(), bytes.data(), bytes.size());
  if (ZSTD_isError(result) != 0) refuse_damaged(format, ZSTD_getErrorName(result));
  constexpr std::size_t kHeaderBytes = sizeof(flatbuffers::uoffset_t) + flatbuffers::kFileIdentifierLength;
  if (buffer.size() < kHeaderBytes || !flatbuffers::BufferHasIdentifier(buffer.data(), format.identifier)) {
    throw FormatError(fmt::format("not a Skelcast {}", format.noun));
  }
  return buffer;
}

void refuse_damaged(const StoredFormat& format, std::string_view cause) {
  throw FormatError(fmt::format("the {} is truncated or damaged ({})", format.noun, cause));
}

void refuse_if_newer(const StoredFormat& format, std::uint32_t version) {
  if (version <= format.version) return;
  throw FormatError(
      fmt::format("the {} has format version {} and this release reads up to {}: upgrade Skelcast",
                  format.noun, version, format.version));
}

}  // namespace skelcast::core
