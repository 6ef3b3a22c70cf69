// When the flusher does what. Each chore repeats less often as the run grows, and never takes more than a
// small share of a core.
#include "tracer/spool/flusher.hpp"

#include <linux/close_range.h>
#include <pthread.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <functional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "core/this_process.hpp"
#include "tracer/binding/loaded_object.hpp"

namespace skelcast::tracer {
namespace {

using namespace std::chrono_literals;

/// Its turns fall at the same times on all ranks. A tightly coupled job waits for whichever rank is
/// disturbed, so at scattered times it would pay once for each rank.
struct Chore {
  std::function<void()> work;
  Duration shortest_pause;  ///< Also the time of the first turn.
  Duration longest_pause;
  int run_per_pause;  ///< Between those bounds, the pause is the run so far divided by this.
  int rest_per_cost;  ///< Turns are skipped for this many times the CPU time of the last one.
  Duration due = shortest_pause;

  void schedule(Duration elapsed, Duration cost) {
    while (due <= elapsed + cost * rest_per_cost) {
      due += std::max(shortest_pause, std::min(due / run_per_pause, longest_pause));
    }
  }
};

/// A new thread inherits this mask, and so never takes a signal that was meant for the program. It also makes
/// the file size limit an error rather than SIGXFSZ.
class AllSignalsBlocked {
 public:
  AllSignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous_);
  }
  AllSignalsBlocked(const AllSignalsBlocked&) = delete;
  AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
  ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  sigset_t previous_{};
};

/// Thinning, which spoils an attempt, is rare but for the first moments of a busy phase.
void write_with_retries(RankWriter& writer, std::size_t max_entries) {
  constexpr int kAttempts = 3;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (writer.write_trace(max_entries)) return;
  }
}

/// With a table of its own, this thread takes none of the program's descriptor numbers, passes none to its
/// children, and drops none of its file locks by closing an input. Before Linux 5.9 the table stays shared.
void use_private_descriptors() { syscall(SYS_close_range, 0U, ~0U, CLOSE_RANGE_UNSHARE); }

}  // namespace

Flusher::Flusher(RankSources sources, std::atomic<bool>& tracing, void (*enter_thread)())
    : sources_{std::move(sources)}, tracing_{tracing}, enter_thread_{enter_thread} {
  // By default a stack is as large as the main thread's may grow, which can be gibibytes of address space.
  constexpr std::size_t kStackBytes = std::size_t{256} << 10U;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes + thread_local_bytes());
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  const auto start = [](void* self) -> void* {
    static_cast<Flusher*>(self)->run();
    return nullptr;
  };
  const AllSignalsBlocked blocked;
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, start, this);
  pthread_attr_destroy(&attributes);
  if (error != 0) throw std::runtime_error{"cannot start the tracer's thread"};
}

void Flusher::request_last_flush() {
  const std::scoped_lock hold{mutex_};
  last_flush_requested_ = true;
  changed_.notify_all();
}

void Flusher::wait_for_last_flush(std::chrono::seconds patience) {
  std::unique_lock hold{mutex_};
  changed_.wait_for(hold, patience, [this] { return stopped_; });
}

bool Flusher::sleep_until(Steady::time_point time) {
  std::unique_lock hold{mutex_};
  return !changed_.wait_until(hold, time, [this] { return last_flush_requested_; });
}

void Flusher::run() noexcept {
  enter_thread_();
  pthread_setname_np(pthread_self(), "skelcast-trace");
  use_private_descriptors();
  try {
    const int rank = sources_.header.rank;
    const int ranks = sources_.header.ranks;
    RankWriter writer{std::move(sources_)};
    flush_periodically(writer, rank, ranks);
    if (tracing_) {
      write_with_retries(writer, EventStore::kUnlimited);
      writer.write_progress();
    }
  } catch (const std::exception&) {
    // There is nowhere to say why: the job's output is not ours, and the spool is what failed.
  }
  tracing_ = false;

  const std::scoped_lock hold{mutex_};
  stopped_ = true;
  changed_.notify_all();
}

void Flusher::flush_periodically(RankWriter& writer, int rank, int ranks) {
  const Steady::time_point start = Steady::now();
  bool clocks_compared = writer.compare_clocks();
  const auto write_progress = [&] {
    clocks_compared = clocks_compared || writer.compare_clocks();
    writer.write_progress();
  };
  const auto write_trace = [&] {
    // Writing a full store would be felt in a run's first seconds, so a busy rank writes a thinner sample
    // then.
    constexpr Duration kRunPerEntry = 100us;
    const std::size_t entries = EventStore::kMinCapacity + (Steady::now() - start) / kRunPerEntry;
    write_with_retries(writer, entries);
  };
  // However wide the launch, the file server sees about 250 files a second at most.
  const Duration first_trace = std::max<Duration>(250ms, 4ms * ranks);

  std::vector chores{Chore{write_progress, first_trace, 10s, 16, 500}};
  chores.front().due = first_trace / 4;
  if (rank == 0) chores.push_back({[&] { writer.note_milestone(); }, 100ms, 1h, 128, 1000});
  if (!writer.is_monitored()) {
    chores.push_back({write_trace, first_trace, 5min, 4, 250});
    chores.push_back({[&] { sample_working_set(writer); }, 50ms, 5min, 16, 400});
  }
  while (tracing_) {
    Chore& chore = *std::ranges::min_element(chores, {}, &Chore::due);
    if (!sleep_until(start + chore.due) || !tracing_) return;

    const Duration cpu_before = core::read_clock(CLOCK_THREAD_CPUTIME_ID);
    chore.work();
    chore.schedule(Steady::now() - start, core::read_clock(CLOCK_THREAD_CPUTIME_ID) - cpu_before);
  }
}

void Flusher::sample_working_set(RankWriter& writer) {
  constexpr Duration kWindow = 10ms;
  if (!clear_referenced_bits()) return;
  const Steady::time_point cleared = Steady::now();
  if (!sleep_until(cleared + kWindow)) return;
  const Duration watched = Steady::now() - cleared;
  const Time now{core::read_clock(CLOCK_REALTIME)};
  if (const std::uint64_t bytes = referenced_bytes(); bytes != 0)
    writer.add_working_set({now, watched, bytes});
}

}  // namespace skelcast::tracer
