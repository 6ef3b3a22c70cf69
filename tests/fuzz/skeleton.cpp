// The skeleton reader, and everything that describes what it accepts. The input is tried as a file, and also
// as the buffer inside one, since the checksum would otherwise stop nearly every mutation.
#include <zstd.h>

#include <cstdint>
#include <cstdlib>
#include <tuple>
#include <vector>

#include "core/format_error.hpp"
#include "skeleton/describe.hpp"
#include "skeleton/format.hpp"
#include "skeleton/summarise.hpp"

namespace {

void read_and_describe(std::span<const std::uint8_t> bytes) {
  using namespace skelcast::skeleton;
  Skeleton skeleton;
  try {
    skeleton = decode(bytes);
  } catch (const skelcast::core::FormatError&) {
    return;
  }
  std::ignore = summarise(skeleton);
  std::ignore = describe_as_text(skeleton) + describe_as_json(skeleton) + describe_as_html(skeleton);
  if (decode(encode(skeleton)).windows != skeleton.windows) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  read_and_describe({data, size});

  std::vector<std::uint8_t> sealed(ZSTD_compressBound(size));
  ZSTD_CCtx* context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  sealed.resize(ZSTD_compress2(context, sealed.data(), sealed.size(), data, size));
  ZSTD_freeCCtx(context);
  read_and_describe(sealed);
  return 0;
}
