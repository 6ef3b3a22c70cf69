// It keeps off the program's heap for two reasons. One hole left there can make malloc return the top of the
// heap to the kernel in every time step, and fault it in again. And a thread's first malloc reserves 64 MiB.
#include "tracer/wrappers/private_heap.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <limits>
#include <new>
#include <utility>

#include "tracer/recorder/spin_lock.hpp"

namespace skelcast::tracer {
namespace {

/// Comes before what the caller is given.
struct alignas(std::max_align_t) Block {
  std::size_t bytes = 0;  ///< With this header.
  Block* next_free = nullptr;
};

class PrivateHeap {
 public:
  void set_limit(std::size_t bytes) { limit_ = bytes; }

  [[nodiscard]] void* allocate(std::size_t wanted) {
    if (wanted > limit_) return nullptr;
    const std::size_t bytes = wanted + sizeof(Block);
    Block* const block = bytes > kLargestPooled ? map_block(bytes) : take_pooled(rounded(bytes));
    return block == nullptr ? nullptr : block + 1;
  }

  void release(void* memory) {
    Block* const block = static_cast<Block*>(memory) - 1;
    if (block->bytes > kLargestPooled) {
      mapped_ -= block->bytes;
      munmap(block, block->bytes);
    } else if (lock_.lock_unless_abandoned()) {
      block->next_free = std::exchange(free_list(block->bytes), block);
      lock_.unlock();
    }
  }

 private:
  /// Enough for the lists that one call makes, so that a repeated call never waits for mmap.
  static constexpr std::size_t kLargestPooled = std::size_t{128} << 10U;
  static constexpr std::size_t kChunk = std::size_t{64} << 10U;
  static constexpr std::size_t kSizesPerDoubling = 4;

  [[nodiscard]] static std::size_t step_at(std::size_t bytes) {
    return std::max(std::bit_floor(bytes) / kSizesPerDoubling, sizeof(Block));
  }

  [[nodiscard]] static std::size_t rounded(std::size_t bytes) {
    const std::size_t step = step_at(bytes);
    return (bytes + step - 1) & ~(step - 1);
  }

  [[nodiscard]] Block*& free_list(std::size_t bytes) {
    return free_[std::bit_width(bytes)][(bytes >> std::countr_zero(step_at(bytes))) % kSizesPerDoubling];
  }

  [[nodiscard]] void* map(std::size_t bytes) {
    void* pages = MAP_FAILED;
    if (mapped_.fetch_add(bytes) + bytes <= limit_)
      pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages != MAP_FAILED) return pages;
    mapped_ -= bytes;
    return nullptr;
  }

  [[nodiscard]] Block* map_block(std::size_t bytes) {
    void* pages = map(bytes);
    return pages == nullptr ? nullptr : new (pages) Block{bytes};
  }

  [[nodiscard]] Block* take_pooled(std::size_t bytes) {
    if (!lock_.lock_unless_abandoned()) return nullptr;
    Block*& first = free_list(bytes);
    Block* const block = first != nullptr ? std::exchange(first, first->next_free) : carve(bytes);
    lock_.unlock();
    return block;
  }

  [[nodiscard]] Block* carve(std::size_t bytes) {
    if (bytes >= kChunk / 4) return map_block(bytes);
    if (bytes > chunk_left_) {
      chunk_ = static_cast<std::byte*>(map(kChunk));
      chunk_left_ = chunk_ == nullptr ? 0 : kChunk;
      if (chunk_ == nullptr) return nullptr;
    }
    chunk_left_ -= bytes;
    return new (std::exchange(chunk_, chunk_ + bytes)) Block{bytes};
  }

  std::atomic<std::size_t> limit_ = std::numeric_limits<std::size_t>::max() / 4;
  std::atomic<std::size_t> mapped_ = 0;
  SpinLock lock_;
  std::byte* chunk_ = nullptr;
  std::size_t chunk_left_ = 0;
  std::array<std::array<Block*, kSizesPerDoubling>, std::bit_width(kLargestPooled) + 1> free_{};
};

/// Has no destructor, because other threads may be inside a wrapper when the process exits.
constinit PrivateHeap heap;

}  // namespace

void limit_private_heap(std::size_t bytes) { heap.set_limit(bytes); }

extern "C" {

[[gnu::used]] void* __wrap_malloc(std::size_t bytes) { return heap.allocate(bytes); }

[[gnu::used]] void __wrap_free(void* memory) {
  if (memory != nullptr) heap.release(memory);
}

[[gnu::used]] void* __wrap_calloc(std::size_t count, std::size_t size) {
  std::size_t bytes = 0;
  void* memory = __builtin_mul_overflow(count, size, &bytes) ? nullptr : heap.allocate(bytes);
  return memory == nullptr ? nullptr : std::memset(memory, 0, bytes);
}

[[gnu::used]] char* __wrap_strdup(const char* text) {
  const std::size_t bytes = std::strlen(text) + 1;
  void* copy = heap.allocate(bytes);
  return copy == nullptr ? nullptr : static_cast<char*>(std::memcpy(copy, text, bytes));
}

[[gnu::used]] void* __wrap_realloc(void* memory, std::size_t bytes) {
  void* moved = heap.allocate(bytes);
  if (moved == nullptr || memory == nullptr) return moved;
  std::memcpy(moved, memory, std::min(bytes, (static_cast<Block*>(memory) - 1)->bytes - sizeof(Block)));
  heap.release(memory);
  return moved;
}
}

}  // namespace skelcast::tracer
