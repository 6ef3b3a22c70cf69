// One call of the program's that has just returned. A wrapper says what the call did, in terms free of MPI,
// and this turns it into events and totals. It holds the recorder's lock for as long as it lives.
#pragma once

#include <mutex>
#include <optional>
#include <span>

#include "tracer/recorder/function_count.hpp"
#include "tracer/recorder/recorder.hpp"

namespace skelcast::tracer {

struct Collective {
  Operation operation = Operation::none;
  std::uint64_t bytes = 0;
  int root = -1;  ///< A rank of the communicator.
  bool varying = false;
  std::span<const trace::Share> shares;
};

struct FileOperation {
  Operation operation = Operation::none;
  std::uint64_t bytes = 0;
  bool synchronous = false;
  trace::FileAccess access;
  Communicator* communicator = nullptr;  ///< Set when it is collective.
};

/// Wherever a `request` is taken, Handle::none means that the operation was blocking.
class Call {
 public:
  /// `function` is null for a call that is not MPI's.
  Call(Recorder& recorder, Ticks start, FunctionCount* function);

  /// Must be called last. A call that made no event still ends a compute phase.
  void finish() {
    if (events_ == 0) add(Record{});
  }

  [[nodiscard]] Communicators& communicators() { return recorder_.communicators_; }

  /// Null, and the call is counted as unmodelled, when the communicator is not followed.
  [[nodiscard]] const Communicators::Shared& communicator(Handle handle) {
    const Communicators::Shared& found = communicators().find(handle);
    if (!found) [[unlikely]]
      unmodelled();
    return found;
  }

  void unmodelled();

  /// The call's time goes to its first event. This makes that one an instant and passes the time on.
  void defer_time(bool deferred) { time_deferred_ = deferred; }

  void send(Communicator& communicator, const Envelope& envelope, bool synchronous, Handle request);
  void receive(Communicator& communicator, const Envelope& matched);
  void post_receive(const Communicators::Shared& communicator, const Envelope& wanted, Handle request);
  void probe(Communicator& communicator, const Envelope& matched);
  void collective(Communicator& communicator, const Collective& collective, Handle request);
  void file(const FileOperation& file, Handle request);

  /// `matched` matters only for a receive, and has a negative peer when that was cancelled.
  void complete(Handle request, const Envelope& matched);

  /// Remembers a persistent request or a matched message, for start() or take_prepared().
  void prepare(Handle handle, Operation operation, const Communicators::Shared& communicator,
               const Envelope& envelope, bool synchronous);
  [[nodiscard]] std::optional<Pending> take_prepared(Handle handle) {
    return recorder_.prepared_.take(handle);
  }
  void start(Handle request);
  void cancel(Handle request);
  void free_request(Handle request);

 private:
  [[nodiscard]] Record message(Communicator& communicator, Operation operation, const Envelope& envelope);
  void post(Record& record, const Details& details, Handle request, Pending pending = {});
  void add(Record&& record) { add(record, {}); }
  void add(Record& record, Details details);
  void count(const Record& record, const Details& details, Communicator* collective_on = nullptr);

  Recorder& recorder_;
  std::scoped_lock<SpinLock> hold_;
  FunctionCount* function_;
  trace::Compute compute_;
  Time start_;  ///< Of the next event.
  Time end_;
  std::size_t events_ = 0;
  bool time_deferred_ = false;
  bool counted_unmodelled_ = false;
};

}  // namespace skelcast::tracer
