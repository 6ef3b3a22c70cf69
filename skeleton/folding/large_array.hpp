// Arrays with an entry for every event. Folding reads them at random, which huge pages make much faster.
#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <vector>

namespace skelcast::skeleton::folding {

/// Empty, with room for `capacity` values.
template <typename Value>
[[nodiscard]] std::vector<Value> large_reserve(std::size_t capacity) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  std::vector<Value> values;
  values.reserve(capacity);
  void* start = values.data();
  std::size_t bytes = capacity * sizeof(Value);
  // Only advice: where the kernel declines it, ordinary pages serve.
  if (std::align(huge_page, huge_page, start, bytes) != nullptr)
    ::madvise(start, bytes - bytes % huge_page, MADV_HUGEPAGE);
  return values;
}

/// `size` zeros.
template <typename Value>
[[nodiscard]] std::vector<Value> large_array(std::size_t size) {
  std::vector<Value> values = large_reserve<Value>(size);
  values.resize(size);
  return values;
}

}  // namespace skelcast::skeleton::folding
