// The shapes that most MPI wrappers have, and translations of MPI's arguments.
//
// An argument is looked at only after MPI has accepted it, and only where the standard says that it matters.
// Programs pass garbage elsewhere, and asking MPI about garbage aborts the job.
#pragma once

#include "tracer/wrappers/abi.hpp"
#include "tracer/wrappers/interposer.hpp"

namespace skelcast::tracer {

/// Handle::none for the null that a blocking call is described with.
[[nodiscard]] inline Handle new_request(const MPI_Request* request) {
  return request == nullptr ? Handle::none : handle_of(*request);
}

[[nodiscard]] inline std::uint64_t bytes_of(MPI_Count count, MPI_Datatype type) {
  if (count <= 0 || type == MPI_Datatype{} || type == MPI_DATATYPE_NULL) return 0;
  // Asking MPI costs a tenth of a traced call.
  if (type == MPI_DOUBLE) return static_cast<std::uint64_t>(count) * sizeof(double);
  if (type == MPI_INT) return static_cast<std::uint64_t>(count) * sizeof(int);
  if (type == MPI_BYTE || type == MPI_CHAR) return static_cast<std::uint64_t>(count);
  MPI_Count size = 0;
  PMPI_Type_size_x(type, &size);
  return static_cast<std::uint64_t>(count) * static_cast<std::uint64_t>(std::max<MPI_Count>(size, 0));
}

[[nodiscard]] inline Envelope matched_by(const MPI_Status& status) {
  if (was_cancelled(status)) return {};
  return {status.MPI_SOURCE, status.MPI_TAG, bytes_in(status)};
}

/// The program's status, or one of ours where it wants none.
class Status {
 public:
  explicit Status(MPI_Status* given) : used_{given == MPI_STATUS_IGNORE ? &own_ : given} {}
  Status(const Status&) = delete;
  Status& operator=(const Status&) = delete;

  [[nodiscard]] MPI_Status* get() const { return used_; }
  /// Only a request can be cancelled, and some transports' probes leave that field unset.
  [[nodiscard]] Envelope matched() const { return {used_->MPI_SOURCE, used_->MPI_TAG, bytes_in(*used_)}; }

 private:
  MPI_Status own_;
  MPI_Status* used_;
};

/// Times `invoke`, and describes it if it succeeded. What a failed call did is unknown.
template <class Invoke, class Describe>
int timed(FunctionCount& function, Invoke&& invoke, Describe&& describe) {
  const Ticks start = begin_call();
  const int result = invoke();
  observe(start, &function, [&](Call& call) { result == MPI_SUCCESS ? describe(call) : call.unmodelled(); });
  return result;
}

/// Runs a call that may find nothing. That is no event, and usually no clock is read.
/// Any other outcome goes to `otherwise(start, result)`.
template <class Invoke, class Found, class Otherwise>
[[gnu::always_inline]] inline int run_poll(Invoke invoke, Found found, Otherwise otherwise) {
  Recorder& recorder = session->recorder;
  const bool timing = recorder.polls().should_time();
  const Ticks start = timing ? begin_call() : 0;
  const int result = invoke();

  if (result == MPI_SUCCESS && !found()) [[likely]] {
    timing ? recorder.polls().failed_timed(start, recorder.ticks()) : recorder.polls().failed_untimed();
  } else {
    otherwise(timing ? start : begin_call(), result);
  }
  return result;
}

/// Like timed(), for a poll.
template <class Invoke, class Found, class Describe>
int polled(FunctionCount& function, Invoke invoke, Found found, Describe describe) {
  return run_poll(invoke, found, [&](Ticks start, int result) {
    observe(start, &function,
            [&](Call& call) { result == MPI_SUCCESS ? describe(call) : call.unmodelled(); });
  });
}

/// Compiles a hook as one piece. Only for the calls that can take under a microsecond, since each is a copy.
template <class Hook>
struct Hot {
  [[gnu::flatten]] static int run(FunctionCount& function, auto next, auto... arguments) {
    return Hook::run(function, next, arguments...);
  }
};

/// The hook for a function whose own arguments say everything afterwards: `Describe(call, arguments...)`.
template <auto Describe>
struct After {
  static int run(FunctionCount& function, auto next, auto... arguments) {
    return timed(
        function, [&] { return next(arguments...); }, [&](Call& call) { Describe(call, arguments...); });
  }
};

/// The hook for a blocking function, described as its non-blocking form with a null request.
template <auto Describe>
struct Blocking {
  static int run(FunctionCount& function, auto next, auto... arguments) {
    return timed(
        function, [&] { return next(arguments...); },
        [&](Call& call) { Describe(call, arguments..., nullptr); });
  }
};

/// The hook for a function that communicates in a way that a skeleton cannot replay.
struct Unmodelled {
  static int run(FunctionCount& function, auto next, auto... arguments) {
    const auto invoke = [&] { return next(arguments...); };
    return timed(function, invoke, [](Call& call) { call.unmodelled(); });
  }
};

/// The hook for a function that sets its only argument to null: `Describe(call, the handle as it was)`.
template <auto Describe>
struct Releasing {
  static int run(FunctionCount& function, auto next, auto* object) {
    const Handle handle = object == nullptr ? Handle::none : handle_of(*object);
    return timed(
        function, [&] { return next(object); }, [&](Call& call) { Describe(call, handle); });
  }
};

/// For a function that mpi.h may not declare. All of MPI's arguments are integers or pointers, each passed as
/// one word, and a function ignores those beyond its own.
using Word = std::uintptr_t;
using AnyCall = int(Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word, Word);

/// Wraps a function and its form for large counts, MPI_name_c. Without a declaration that is only counted.
#if MPI_VERSION >= 4
#define SKELCAST_WRAP_SIZED(interposer, name, ...) \
  SKELCAST_WRAP(interposer, name, __VA_ARGS__);    \
  SKELCAST_WRAP(interposer, name##_c, __VA_ARGS__)
#elif defined(OPEN_MPI)
#define SKELCAST_WRAP_SIZED SKELCAST_WRAP
#else
#define SKELCAST_WRAP_SIZED(interposer, name, ...) \
  SKELCAST_WRAP(interposer, name, __VA_ARGS__);    \
  (interposer).wrap_mpi<"PMPI_" #name "_c", Unmodelled, AnyCall>()
#endif

}  // namespace skelcast::tracer
