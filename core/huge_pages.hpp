// Arrays of many megabytes. On huge pages they take far fewer faults to fill, and are quicker to read at
// random.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace skelcast::core {

/// Empty, with room for `capacity` values.
template <typename Value>
[[nodiscard]] std::vector<Value> large_reserve(std::size_t capacity) {
  constexpr std::size_t kHugePage = std::size_t{2} << 20U;
  std::vector<Value> values;
  values.reserve(capacity);
  void* start = values.data();
  std::size_t bytes = capacity * sizeof(Value);
  // Only advice: where the kernel declines it, ordinary pages serve.
  if (std::align(kHugePage, kHugePage, start, bytes) != nullptr)
    ::madvise(start, bytes - bytes % kHugePage, MADV_HUGEPAGE);
  return values;
}

/// `size` zeros.
template <typename Value>
[[nodiscard]] std::vector<Value> large_array(std::size_t size) {
  std::vector<Value> values = large_reserve<Value>(size);
  values.resize(size);
  return values;
}

}  // namespace skelcast::core
