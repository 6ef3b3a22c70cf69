// Reads counters straight from the kernel. Unlike PAPI's they are not pinned and share no state with a
// library that the program may use, and they are given up as soon as anyone else needs the hardware.
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>
#include <vector>

#include "tracer/recorder/counters.hpp"

namespace skelcast::tracer {
namespace {

struct KernelEvent {
  std::uint64_t trace::Counters::*field;
  std::uint64_t config;
};

/// The kernel has no name for floating-point operations.
constexpr std::array<KernelEvent, 3> kKernelEvents{{
    {&trace::Counters::instructions, PERF_COUNT_HW_INSTRUCTIONS},
    {&trace::Counters::cycles, PERF_COUNT_HW_CPU_CYCLES},
    {&trace::Counters::cache_misses, PERF_COUNT_HW_CACHE_MISSES},
}};

class KernelReader final : public CounterReader {
 public:
  KernelReader() {
    for (const KernelEvent& event : kKernelEvents) open(event);
  }
  KernelReader(const KernelReader&) = delete;
  KernelReader& operator=(const KernelReader&) = delete;
  ~KernelReader() override { give_up(); }

  std::optional<trace::Counters> read() override {
    if (counters_.empty() || std::this_thread::get_id() != owner_) return std::nullopt;
    struct {
      std::uint64_t count;
      std::uint64_t time_enabled;
      std::uint64_t time_running;
      std::array<std::uint64_t, kKernelEvents.size()> values;
    } group{};
    const Counter& leader = counters_.front();
    // Not read(), at which the thread could be cancelled.
    const bool was_read =
        leader.is_still_ours() && syscall(SYS_read, leader.descriptor, &group, sizeof group) > 0;
    if (!was_read || group.time_running < group.time_enabled) {
      give_up();
      return std::nullopt;
    }
    trace::Counters counts;
    for (std::size_t index = 0; index < counters_.size(); ++index)
      counts.*counters_[index].field = group.values[index];
    return counts;
  }

 private:
  struct Counter {
    std::uint64_t trace::Counters::*field;
    int descriptor;
    std::uint64_t id = 0;

    /// A program may close every descriptor, and open files under the same numbers.
    [[nodiscard]] bool is_still_ours() const {
      std::uint64_t found = 0;
      return ioctl(descriptor, PERF_EVENT_IOC_ID, &found) == 0 && found == id;
    }
  };

  void open(const KernelEvent& wanted) {
    perf_event_attr event{};
    event.size = sizeof event;
    event.type = PERF_TYPE_HARDWARE;
    event.config = wanted.config;
    event.read_format = PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    event.exclude_kernel = 1;
    event.exclude_hv = 1;
    const int leader = counters_.empty() ? -1 : counters_.front().descriptor;
    const long descriptor = syscall(SYS_perf_event_open, &event, 0, -1, leader, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0) return;
    Counter& counter = counters_.emplace_back(Counter{wanted.field, static_cast<int>(descriptor)});
    ioctl(counter.descriptor, PERF_EVENT_IOC_ID, &counter.id);
  }

  void give_up() {
    for (const Counter& counter : counters_) {
      if (counter.is_still_ours()) syscall(SYS_close, counter.descriptor);
    }
    counters_.clear();
  }

  std::vector<Counter> counters_;
  std::thread::id owner_ = std::this_thread::get_id();
};

}  // namespace

std::unique_ptr<CounterReader> start_kernel_counters() {
  auto reader = std::make_unique<KernelReader>();
  if (!reader->counts_instructions()) return nullptr;
  return reader;
}

}  // namespace skelcast::tracer
