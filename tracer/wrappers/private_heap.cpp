// The tracer's `new` and `delete`, which no other library sees. They keep off the program's heap, whose speed
// hangs on its layout: one hole left there can make malloc return the top of the heap to the kernel in every
// time step, and fault it in again.
#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <memory_resource>
#include <mutex>
#include <new>

#include "tracer/recorder/spin_lock.hpp"

namespace skelcast::tracer {
namespace {

/// Aligned to a page, which is more than `new` promises.
class Pages final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t /*alignment*/) override {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) throw std::bad_alloc{};
    return pages;
  }

  void do_deallocate(void* pages, std::size_t bytes, std::size_t /*alignment*/) override {
    munmap(pages, bytes);
  }

  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override {
    return this == &other;
  }
};

class PrivateHeap {
 public:
  /// Never destroyed, because other threads may be inside a wrapper when the process exits.
  static PrivateHeap& instance() {
    alignas(PrivateHeap) static std::array<std::byte, sizeof(PrivateHeap)> room;
    static auto* const heap = new (room.data()) PrivateHeap;
    return *heap;
  }

  void* allocate(std::size_t wanted) {
    // The pool aligns a block only as well as its size is.
    const std::size_t bytes = (wanted + 2 * sizeof(Prefix) - 1) / sizeof(Prefix) * sizeof(Prefix);
    if (bytes < wanted) throw std::bad_alloc{};
    if (bytes > kLargestPooled) return new (pages_.allocate(bytes)) Prefix{bytes} + 1;
    const std::scoped_lock hold{lock_};
    return new (pool_.allocate(bytes)) Prefix{bytes} + 1;
  }

  void release(void* memory) {
    Prefix* const block = static_cast<Prefix*>(memory) - 1;
    if (block->bytes > kLargestPooled) return pages_.deallocate(block, block->bytes);
    const std::scoped_lock hold{lock_};
    pool_.deallocate(block, block->bytes);
  }

 private:
  /// `delete` is not always told the size.
  struct alignas(std::max_align_t) Prefix {
    std::size_t bytes;
  };

  /// Enough for the lists that one call makes, so that a repeated call never waits for mmap.
  static constexpr std::size_t kLargestPooled = 1 << 20;

  Pages pages_;
  SpinLock lock_;
  std::pmr::unsynchronized_pool_resource pool_{{.largest_required_pool_block = kLargestPooled}, &pages_};
};

}  // namespace
}  // namespace skelcast::tracer

void* operator new(std::size_t bytes) { return skelcast::tracer::PrivateHeap::instance().allocate(bytes); }

void operator delete(void* memory) noexcept {
  try {
    if (memory != nullptr) skelcast::tracer::PrivateHeap::instance().release(memory);
  } catch (const skelcast::tracer::LockAbandoned&) {
    // The lock's holder is gone, as after a fork, so the block stays where it is.
  }
}

void operator delete(void* memory, std::size_t /*bytes*/) noexcept { operator delete(memory); }
