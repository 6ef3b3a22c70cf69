// Starts tracing when the shim hands over, and ends it at MPI_Finalize or MPI_Abort. Neither communicates, so
// a launch in which only some ranks are traced runs like any other.
#include <pthread.h>

#include "tracer/spool/flusher.hpp"
#include "tracer/wrappers/hooks.hpp"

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

void wrap_everything(Interposer& interposer) {
  SKELCAST_WRAP(interposer, Finalize, Finalize);
  SKELCAST_WRAP(interposer, Abort, Abort);
  wrap_point_to_point(interposer);
  wrap_completion(interposer);
  wrap_collectives(interposer);
  wrap_neighbourhoods(interposer);
  wrap_communicators(interposer);
  wrap_mpi_io(interposer);
  wrap_unmodelled(interposer);
  wrap_posix_io(interposer);
  wrap_streams(interposer);
}

trace::Header header_at_init(const Shim& shim) {
  trace::Header header;
  PMPI_Comm_rank(MPI_COMM_WORLD, &header.rank);
  PMPI_Comm_size(MPI_COMM_WORLD, &header.ranks);
  header.host = host_name();
  header.init_start = Time{to_duration(shim.init_start)};
  header.init_end = Time{to_duration(shim.init_end)};
  header.process_start = std::min(Time{read_posix_clock(CLOCK_REALTIME) - process_age()}, header.init_start);
  header.cpu_before_tracing = to_duration(shim.cpu_before_init);
  return header;
}

std::unique_ptr<CounterReader> start_counters(CounterChoice choice) {
  const bool wanted =
      choice == CounterChoice::papi || (choice == CounterChoice::where_offered && kernel_offers_counters());
  return wanted ? start_papi() : nullptr;
}

void start_tracing(const Shim& shim) {
  trace::Header header = header_at_init(shim);
  const Options options = read_options(header.ranks);
  std::unique_ptr<CounterReader> counters = start_counters(options.counters);
  if (counters) header.counter_source = trace::CounterSource::papi;

  session = new Session{{.rank = header.rank,
                         .ranks = header.ranks,
                         .world = handle_of(MPI_COMM_WORLD),
                         .self = handle_of(MPI_COMM_SELF),
                         .start = header.init_end,
                         .budget = options.budget,
                         .counters = std::move(counters)}};
  int thread_level = MPI_THREAD_SINGLE;
  PMPI_Query_thread(&thread_level);
  session->threads_may_race = thread_level == MPI_THREAD_MULTIPLE;

  // A child has no flusher, and may have been forked while another thread held the lock.
  if (pthread_atfork(nullptr, nullptr, [] { tracing = false; }) != 0) return;
  Interposer interposer{shim};
  wrap_everything(interposer);

  RankSources sources{options,           header,         Identifier{header.init_start, header.rank == 0},
                      session->recorder, session->files, interposer.functions()};
  tracing = true;
  flusher = new Flusher{std::move(sources), tracing, [] { thread_state = ThreadState::in_wrapper; }};
}

}  // namespace
}  // namespace skelcast::tracer

void skelcast_tracer_attach(const skelcast::tracer::Shim* shim) noexcept {
  using namespace skelcast::tracer;
  const InWrapper inside{ThreadState::in_program};
  or_give_up([shim] { start_tracing(*shim); });
}
