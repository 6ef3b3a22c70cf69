#include "tracer/watcher/sampler.hpp"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstring>
#include <string>

namespace skelcast::watcher {
namespace {

#if defined(__x86_64__)
/// Perf numbers them ax, bx, cx, dx, si, di, bp, sp, then eight of no interest, then r8 to r15.
constexpr std::uint64_t kSampledRegisters = 0xff00ff;
#else
constexpr std::uint64_t kSampledRegisters = 0xffff;
#endif
constexpr std::array<std::size_t, 16> kNumberOfSampled{0, 3, 1, 2, 6, 7, 5, 4, 8, 9, 10, 11, 12, 13, 14, 15};

perf_event_attr clock_event(unsigned cpus, std::chrono::nanoseconds shortest_period, std::size_t ring_bytes) {
  // Keeps clear of the program's own timers.
  constexpr std::chrono::microseconds kOddness{3};
  constexpr unsigned kMostSlowing = 50;
  perf_event_attr event{.type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_CPU_CLOCK};
  event.sample_period = static_cast<std::uint64_t>((shortest_period + kOddness).count()) *
                        std::clamp(cpus / 2, 1U, kMostSlowing);
  event.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER;
  event.sample_regs_user = kSampledRegisters;
  event.disabled = event.enable_on_exec = event.inherit = 1;
  event.exclude_kernel = event.exclude_hv = 1;
  event.mmap = event.mmap2 = event.comm = event.comm_exec = event.task = event.sample_id_all = 1;
  event.watermark = 1;
  event.wakeup_watermark = static_cast<std::uint32_t>(ring_bytes / 4);
  return event;
}

/// Reads the fields of one record in turn.
class RecordFields {
 public:
  explicit RecordFields(std::string_view record) : rest_(record) {}

  template <class Field>
  Field next() {
    Field field{};
    const std::size_t size = std::min(sizeof field, rest_.size());
    std::memcpy(&field, rest_.data(), size);
    rest_.remove_prefix(size);
    return field;
  }

  [[nodiscard]] std::string_view text() const { return rest_.substr(0, rest_.find('\0')); }

 private:
  std::string_view rest_;
};

struct ThreadIds {
  pid_t process;
  pid_t thread;
};

std::uint64_t time_of_record(std::string_view record) {
  constexpr std::size_t kTimeInSample = 24;
  const bool is_sample = RecordFields{record}.next<perf_event_header>().type == PERF_RECORD_SAMPLE;
  return RecordFields{record.substr(is_sample ? kTimeInSample : record.size() - 8)}.next<std::uint64_t>();
}

void tell_sample(RecordFields fields, SampleListener& listener) {
  const auto address = fields.next<std::uint64_t>();
  const pid_t process = fields.next<ThreadIds>().process;
  fields.next<std::uint64_t>();
  const bool is_32_bit = fields.next<std::uint64_t>() == PERF_SAMPLE_REGS_ABI_32;
  Registers registers{};
  for (const std::size_t number : kNumberOfSampled) registers[number] = fields.next<std::uint64_t>();
  listener.sampled(process, address, is_32_bit, registers);
}

void tell_mapping(RecordFields fields, SampleListener& listener) {
  const pid_t process = fields.next<ThreadIds>().process;
  const auto [start, length, offset, device, inode, generation, flags] =
      fields.next<std::array<std::uint64_t, 7>>();
  listener.mapped_code(process, {start, length, offset, inode, fields.text()});
}

/// Appends all that the kernel has written, and gives the room back.
void take_records(std::span<std::byte> pages, std::string& records) {
  auto* control = reinterpret_cast<perf_event_mmap_page*>(pages.data());
  const std::string_view ring{reinterpret_cast<const char*>(pages.data()) + control->data_offset,
                              control->data_size};
  const std::uint64_t head = std::atomic_ref{control->data_head}.load(std::memory_order_acquire);
  const std::size_t length = head - control->data_tail;
  const std::string_view before_wrap = ring.substr(control->data_tail % ring.size(), length);
  records.append(before_wrap).append(ring.substr(0, length - before_wrap.size()));
  std::atomic_ref{control->data_tail}.store(head, std::memory_order_release);
}

}  // namespace

Sampler::Sampler(pid_t parent, unsigned cpus, std::chrono::nanoseconds shortest_period) {
  // An event that is inherited can be read only through one ring for each CPU.
  const auto all_cpus = static_cast<std::size_t>(::sysconf(_SC_NPROCESSORS_CONF));
  const auto page = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  constexpr std::size_t kBytesOfAllRings = 1 << 20U;
  const std::size_t ring_bytes =
      page * std::bit_floor(std::clamp<std::size_t>(kBytesOfAllRings / page / all_cpus, 2, 16));
  perf_event_attr attributes = clock_event(cpus, shortest_period, ring_bytes);
  period_ = std::chrono::nanoseconds{attributes.sample_period};
  for (std::size_t cpu = 0; cpu < all_cpus; ++cpu) {
    core::FileDescriptor event{
        static_cast<int>(::syscall(SYS_perf_event_open, &attributes, parent, cpu, -1, PERF_FLAG_FD_CLOEXEC))};
    if (!event) continue;
    void* pages = ::mmap(nullptr, page + ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0);
    if (pages != MAP_FAILED)
      rings_.push_back({std::move(event), {static_cast<std::byte*>(pages), page + ring_bytes}});
  }
  if (rings_.empty()) core::throw_errno("perf_event_open");
}

Sampler::~Sampler() {
  for (const Ring& ring : rings_) ::munmap(ring.pages.data(), ring.pages.size());
}

std::vector<pollfd> Sampler::descriptors() const {
  std::vector<pollfd> all;
  all.reserve(rings_.size());
  for (const Ring& ring : rings_) all.push_back({.fd = ring.event.get(), .events = POLLIN});
  return all;
}

void Sampler::drain(SampleListener& listener) {
  std::string bytes;
  for (const Ring& ring : rings_) take_records(ring.pages, bytes);
  std::vector<std::string_view> records;
  for (std::string_view rest = bytes; !rest.empty(); rest.remove_prefix(records.back().size()))
    records.push_back(rest.substr(0, RecordFields{rest}.next<perf_event_header>().size));
  std::ranges::stable_sort(records, {}, time_of_record);

  for (const std::string_view record : records) {
    RecordFields fields{record};
    const auto header = fields.next<perf_event_header>();
    if (header.type == PERF_RECORD_SAMPLE) {
      tell_sample(fields, listener);
    } else if (header.type == PERF_RECORD_MMAP2) {
      tell_mapping(fields, listener);
    } else if (header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0) {
      const pid_t process = fields.next<ThreadIds>().process;
      listener.executed(process, fields.text());
    } else if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
      const auto [process, parent, thread, parent_thread] = fields.next<std::array<pid_t, 4>>();
      forks_ += header.type == PERF_RECORD_FORK ? 1 : 0;
      if (process != thread) continue;
      header.type == PERF_RECORD_FORK ? listener.forked(parent, process) : listener.exited(process);
    }
  }
}

double Sampler::seconds_spent_on_forks() const {
  constexpr double kSecondsForAnEvent = 2e-6;
  return kSecondsForAnEvent * static_cast<double>(forks_ * rings_.size());
}

}  // namespace skelcast::watcher
