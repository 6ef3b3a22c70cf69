// The reader of watches, and the builder behind it. The input is the buffer inside a file, since the checksum
// would otherwise stop nearly every mutation.
#include <zstd.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <tuple>

#include "skeleton/watched/watched_run.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string sealed(ZSTD_compressBound(size), '\0');
  ZSTD_CCtx* context = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
  sealed.resize(ZSTD_compress2(context, sealed.data(), sealed.size(), data, size));
  ZSTD_freeCCtx(context);
  try {
    const skelcast::trace::Watch watch = skelcast::trace::decode_watch(sealed);
    std::ignore = skelcast::skeleton::build_outside({&watch, 1}, {});
  } catch (const std::runtime_error&) {
    // Refusing it is as good as building from it.
  }
  return 0;
}
