// Starts tracing when MPI_Init has ended, and ends it at MPI_Finalize or MPI_Abort. Neither communicates, so
// a launch in which only some ranks are traced runs like any other.
#include "tracer/wrappers/lifecycle.hpp"

#include <gnu/lib-names.h>
#include <pthread.h>

#include "core/this_process.hpp"
#include "tracer/spool/flusher.hpp"
#include "tracer/spool/footprint.hpp"
#include "tracer/spool/mpi_in_use.hpp"
#include "tracer/wrappers/hooks.hpp"
#include "tracer/wrappers/private_heap.hpp"

namespace skelcast::tracer {
namespace {

using namespace std::chrono_literals;

Flusher* flusher = nullptr;

struct Finalize {
  static int run(FunctionCount& /*function*/, auto next) {
    // The trace is written while MPI shuts down. A file system that has stalled is not waited for.
    constexpr auto kPatience = 10s;
    or_give_up([] {
      session->recorder.finish();
      flusher->request_last_flush();
    });
    const int result = next();
    or_give_up([kPatience] { flusher->wait_for_last_flush(kPatience); });
    tracing = false;
    return result;
  }
};

struct Abort {
  static int run(FunctionCount& /*function*/, auto next, MPI_Comm comm, int status) {
    or_give_up([] {
      flusher->request_last_flush();
      flusher->wait_for_last_flush(1s);
    });
    return next(comm, status);
  }
};

void wrap_everything(Interposer& interposer, core::Markers markers) {
  SKELCAST_WRAP(interposer, Finalize, Finalize);
  SKELCAST_WRAP(interposer, Abort, Abort);
  interposer.only_count(markers);
  wrap_point_to_point(interposer);
  wrap_completion(interposer);
  wrap_collectives(interposer);
  wrap_neighbourhoods(interposer);
  wrap_communicators(interposer);
  wrap_mpi_io(interposer);
  wrap_unmodelled(interposer);
  wrap_newer_calls(interposer);
  if (markers != 0) return;
  wrap_posix_io(interposer);
  wrap_streams(interposer);
}

trace::Header header_at_init(const Handover& handover) {
  trace::Header header;
  PMPI_Comm_rank(MPI_COMM_WORLD, &header.rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &header.ranks);
  header.host = core::host_name();
  header.init_start = Time{to_duration(handover.init_start)};
  header.init_end = Time{to_duration(handover.init_end)};
  header.process_start = std::min(Time{core::read_clock(CLOCK_REALTIME) - process_age()}, header.init_start);
  header.cpu_before_tracing = to_duration(handover.cpu_before_init);
  return header;
}

std::unique_ptr<CounterReader> start_counters(CounterChoice choice, trace::Header& header) {
  if (choice == CounterChoice::off) return nullptr;
  const bool papi = choice == CounterChoice::papi;
  std::unique_ptr<CounterReader> counters = papi ? start_papi() : start_kernel_counters();
  if (counters) header.counter_source = papi ? trace::CounterSource::papi : trace::CounterSource::kernel;
  return counters;
}

void open_session(const Options& options, trace::Header& header) {
  limit_private_heap(heap_bytes_for(options.budget));
  session = new Session{{.rank = header.rank,
                         .ranks = header.ranks,
                         .world = handle_of(MPI_COMM_WORLD),
                         .self = handle_of(MPI_COMM_SELF),
                         .start = header.init_end,
                         .budget = options.budget,
                         .counters = start_counters(options.counters, header)}};
  int thread_level = MPI_THREAD_SINGLE;
  PMPI_Query_thread(&thread_level);
  session->threads_may_race = thread_level == MPI_THREAD_MULTIPLE;
}

}  // namespace

bool answers_tracer(const Rebinding& mpi) {
  return std::ranges::none_of(
      std::array{"PMPI_Comm_rank", "PMPI_Comm_group", "PMPI_Type_size_x", "PMPI_Get_library_version"},
      [&mpi](const char* symbol) { return mpi.is_interposed(symbol); });
}

void start_tracing(Rebinding& mpi, const Handover& handover) {
  trace::Header header = header_at_init(handover);
  const std::optional<Options> options = read_options(header.rank, header.ranks);
  if (!options) return;
  if (header.rank == 0) header.mpi = describe_mpi(mpi.library().path(), kAbi);
  open_session(*options, header);

  // A child has no flusher, and may have been forked while another thread held the lock.
  if (pthread_atfork(nullptr, nullptr, [] { tracing = false; }) != 0) return;
  Rebinding libc{LIBC_SO, Reach::calls};
  Interposer interposer{mpi, libc};
  wrap_everything(interposer, options->markers);
  if (!interposer.install()) return;

  RankSources sources{*options,          header,         Identifier{header.init_start, header.rank == 0},
                      session->recorder, session->files, interposer.functions()};
  tracing = true;
  flusher = new Flusher{std::move(sources), tracing, [] { thread_state = ThreadState::in_wrapper; }};
}

}  // namespace skelcast::tracer
