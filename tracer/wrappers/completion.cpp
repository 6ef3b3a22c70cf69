// The Wait and Test families. MPI overwrites the handles that it completes, so they are copied beforehand.
#include <memory>
#include <new>

#include "tracer/wrappers/hooks.hpp"

namespace skelcast::tracer {
namespace {

constexpr int kFewRequests = 32;

/// Uninitialised room on the stack, or for many elements on the heap. Null, and tracing ends, without memory.
template <class Element>
class Scratch {
 public:
  explicit Scratch(int size) {
    if (size <= static_cast<int>(few_.size())) [[likely]]
      return;
    many_.reset(new (std::nothrow) Element[static_cast<std::size_t>(size)]);
    data_ = many_.get();
    if (data_ == nullptr) tracing = false;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] Element* data() const { return data_; }

 private:
  std::array<Element, kFewRequests> few_;
  std::unique_ptr<Element[]> many_;
  Element* data_ = few_.data();
};

/// After an error only the freed handles show what finished. They must go, for MPI will reuse them.
[[gnu::noinline]] void forget_freed(int count, const MPI_Request* before, const MPI_Request* after) {
  observe(begin_call(), nullptr, [&](Call& call) {
    for (int index = 0; index < count; ++index) {
      if (after[index] == MPI_REQUEST_NULL) call.free_request(handle_of(before[index]));
    }
  });
}

/// The requests that a call was given, as they were before it.
class Awaited {
 public:
  Awaited(int count, const MPI_Request* requests) : before_{count}, after_{requests} {
    if (requests == nullptr || before_.data() == nullptr) return;
    count_ = count;
    for (int index = 0; index < count; ++index) before_.data()[index] = requests[index];
  }

  void complete(Call& call, int index, const MPI_Status& status) const {
    if (index >= 0 && index < count_) call.complete(handle_of(before_.data()[index]), matched_by(status));
  }

  int unless_failed(int result) const {
    if (result != MPI_SUCCESS) [[unlikely]]
      forget_freed(count_, before_.data(), after_);
    return result;
  }

 private:
  Scratch<MPI_Request> before_;
  const MPI_Request* after_;
  int count_ = 0;
};

/// The program's statuses, or ours where it wants none.
class Statuses {
 public:
  Statuses(int count, MPI_Status* given)
      : own_{given == MPI_STATUSES_IGNORE ? count : 0},
        used_{given == MPI_STATUSES_IGNORE && own_.data() != nullptr ? own_.data() : given} {}

  [[nodiscard]] MPI_Status* get() const { return used_; }

  /// `indices` is null when all the requests completed.
  void complete(Call& call, const Awaited& awaited, int count, const int* indices) const {
    if (used_ == MPI_STATUSES_IGNORE) return;
    for (int place = 0; place < count; ++place) {
      awaited.complete(call, indices == nullptr ? place : indices[place], used_[place]);
    }
  }

 private:
  Scratch<MPI_Status> own_;
  MPI_Status* used_;
};

struct Wait {
  static int run(FunctionCount& function, auto next, MPI_Request* request, MPI_Status* given) {
    const Awaited awaited{1, request};
    const Status status{given};
    const auto invoke = [&] { return next(request, status.get()); };
    const auto describe = [&](Call& call) { awaited.complete(call, 0, *status.get()); };
    return awaited.unless_failed(timed(function, invoke, describe));
  }
};

struct Waitany {
  static int run(FunctionCount& function, auto next, int count, MPI_Request* requests, int* index,
                 MPI_Status* given) {
    const Awaited awaited{count, requests};
    const Status status{given};
    const auto invoke = [&] { return next(count, requests, index, status.get()); };
    const auto describe = [&](Call& call) {
      if (count > 0) awaited.complete(call, *index, *status.get());
    };
    return awaited.unless_failed(timed(function, invoke, describe));
  }
};

[[gnu::noinline]] void observe_test(Ticks start, FunctionCount& function, MPI_Request completed,
                                    const MPI_Status* status) {
  observe(start, &function, [&](Call& call) {
    status == nullptr ? call.unmodelled() : call.complete(handle_of(completed), matched_by(*status));
  });
}

/// Programs test between the cache misses of their inner loops, where every store waits behind those misses.
/// So this builds no object in memory but the copy of the requests, for which `before` has room.
template <class Invoke>
[[gnu::always_inline]] inline int test_one_of(FunctionCount& function, int count, const MPI_Request* requests,
                                              MPI_Request* before, const int* index, const int* flag,
                                              MPI_Status* given, Invoke invoke) {
  MPI_Status own;
  MPI_Status* const status = given == MPI_STATUS_IGNORE ? &own : given;
  for (int place = 0; place < count; ++place) before[place] = requests[place];
  const auto found = [=] {
    return count > 0 && *flag != 0 && *index >= 0 && *index < count && before[*index] != MPI_REQUEST_NULL;
  };
  const auto otherwise = [=, &function](Ticks start, int result) {
    if (result == MPI_SUCCESS) return observe_test(start, function, before[*index], status);
    observe_test(start, function, MPI_REQUEST_NULL, nullptr);
    forget_freed(count, before, requests);
  };
  return run_poll([=] { return invoke(status); }, found, otherwise);
}

struct Test {
  [[gnu::always_inline]] static int run(FunctionCount& function, auto next, MPI_Request* request, int* flag,
                                        MPI_Status* given) {
    static constexpr int kOnly = 0;
    MPI_Request before = MPI_REQUEST_NULL;
    return test_one_of(function, request == nullptr ? 0 : 1, request, &before, &kOnly, flag, given,
                       [=](MPI_Status* status) { return next(request, flag, status); });
  }
};

struct Testany {
  [[gnu::always_inline]] static int run(FunctionCount& function, auto next, int count, MPI_Request* requests,
                                        int* index, int* flag, MPI_Status* given) {
    const auto invoke = [=](MPI_Status* status) { return next(count, requests, index, flag, status); };
    if (count <= kFewRequests && requests != nullptr) [[likely]] {
      std::array<MPI_Request, kFewRequests> before;
      return test_one_of(function, count, requests, before.data(), index, flag, given, invoke);
    }
    const Scratch<MPI_Request> before{count};
    const int copied = requests == nullptr || before.data() == nullptr ? 0 : count;
    return test_one_of(function, copied, requests, before.data(), index, flag, given, invoke);
  }
};

struct Waitall {
  static int run(FunctionCount& function, auto next, int count, MPI_Request* requests, MPI_Status* given) {
    const Awaited awaited{count, requests};
    const Statuses statuses{count, given};
    const auto invoke = [&] { return next(count, requests, statuses.get()); };
    const auto describe = [&](Call& call) { statuses.complete(call, awaited, count, nullptr); };
    return awaited.unless_failed(timed(function, invoke, describe));
  }
};

struct Testall {
  static int run(FunctionCount& function, auto next, int count, MPI_Request* requests, int* flag,
                 MPI_Status* given) {
    const Awaited awaited{count, requests};
    const Statuses statuses{count, given};
    const auto invoke = [&] { return next(count, requests, flag, statuses.get()); };
    const auto found = [&] { return count > 0 && *flag != 0; };
    const auto describe = [&](Call& call) { statuses.complete(call, awaited, count, nullptr); };
    return awaited.unless_failed(polled(function, invoke, found, describe));
  }
};

template <bool Blocks>
struct CompleteSome {
  static int run(FunctionCount& function, auto next, int count, MPI_Request* requests, int* completed,
                 int* indices, MPI_Status* given) {
    const Awaited awaited{count, requests};
    const Statuses statuses{count, given};
    const auto invoke = [&] { return next(count, requests, completed, indices, statuses.get()); };
    const auto found = [&] { return count > 0 && *completed > 0; };
    const auto describe = [&](Call& call) {
      if (found()) statuses.complete(call, awaited, *completed, indices);
    };
    return awaited.unless_failed(Blocks ? timed(function, invoke, describe)
                                        : polled(function, invoke, found, describe));
  }
};

/// The later wait finds nothing left to record. Its status is empty in MPICH, if the request is persistent.
struct GetStatus {
  static int run(FunctionCount& function, auto next, MPI_Request request, int* flag, MPI_Status* given) {
    const Status status{given};
    const auto invoke = [&] { return next(request, flag, status.get()); };
    const auto found = [&] { return *flag != 0 && request != MPI_REQUEST_NULL; };
    return polled(function, invoke, found,
                  [&](Call& call) { call.complete(handle_of(request), matched_by(*status.get())); });
  }
};

void describe_cancel(Call& call, const MPI_Request* request) { call.cancel(handle_of(*request)); }

void describe_request_free(Call& call, Handle request) { call.free_request(request); }

/// It waits for buffered sends that are already recorded. Being traced keeps its time from counting as work.
void describe_buffer_detach(Call& /*call*/, const void* /*buffer*/, const void* /*size*/) {}

}  // namespace

void wrap_completion(Interposer& interposer) {
  SKELCAST_WRAP(interposer, Wait, Wait);
  SKELCAST_WRAP(interposer, Waitany, Waitany);
  SKELCAST_WRAP(interposer, Waitall, Waitall);
  SKELCAST_WRAP(interposer, Waitsome, CompleteSome<true>);
  SKELCAST_WRAP(interposer, Test, Test);
  SKELCAST_WRAP(interposer, Testany, Testany);
  SKELCAST_WRAP(interposer, Testall, Testall);
  SKELCAST_WRAP(interposer, Testsome, CompleteSome<false>);
  SKELCAST_WRAP(interposer, Request_get_status, GetStatus);
  SKELCAST_WRAP(interposer, Cancel, After<describe_cancel>);
  SKELCAST_WRAP(interposer, Request_free, Releasing<describe_request_free>);
  SKELCAST_WRAP_SIZED(interposer, Buffer_detach, After<describe_buffer_detach>);
}

}  // namespace skelcast::tracer
