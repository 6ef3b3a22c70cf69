// Any bytes as a job script: neither the submit key nor recognition may throw, crash or run long.
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/job/submit_key.hpp"
#include "recognition/recognition.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view script(reinterpret_cast<const char*>(data), size);
  const skelcast::core::KeyedSubmission keyed = skelcast::core::key_submission({.script = script});
  const skelcast::core::Digest context = size % 2 == 0 ? keyed.key : keyed.context;
  static_cast<void>(
      skelcast::recognition::recognise(script, {.work_dir = "/w", .arguments_and_variables = context}));
  return 0;
}
