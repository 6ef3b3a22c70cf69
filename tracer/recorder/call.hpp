// One call of the program's that has just returned. A wrapper says what the call did, in terms free of MPI,
// and this turns it into events and totals. It holds the recorder's lock for as long as it lives.
#pragma once

#include <algorithm>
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
  /// A send and a receive that one request stands for.
  void post_exchange(const Communicators::Shared& communicator, const Envelope& sent, const Envelope& wanted,
                     bool has_status, Handle request);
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
  [[nodiscard]] static Record record_on(const Communicator& communicator, Operation operation) {
    return {.communicator = communicator.id, .group = communicator.group->index, .operation = operation};
  }

  [[nodiscard]] Record message(Communicator& communicator, Operation operation, const Envelope& envelope);
  void post(Record& record, const Details& details, Handle request, Pending pending = {});
  void add_completion(const Pending& pending, const Envelope& matched);
  void add(Record&& record) { add(record, {}); }
  void add(Record& record, Details details);
  void count(const Record& record, const Details& details, Communicator* collective_on = nullptr);
  void offer_example(const Record& record, const Details& details, Communicator* collective_on,
                     std::uint64_t in_rank);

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

// The path that every small message takes is defined here, so that a wrapper can be compiled as one piece.

inline Call::Call(Recorder& recorder, Ticks start, FunctionCount* function)
    : recorder_{recorder}, hold_{recorder.lock_}, function_{function} {
  const Ticks end = recorder.clock_.ticks();
  // Cores' counters may differ by a little, so a thread that migrates can seem to go back in time.
  constexpr Ticks kTolerance = 1024;
  if (start + kTolerance < recorder.previous_end_ticks_) recorder.flags_.concurrent_calls = true;

  start_ = std::max(recorder.clock_.time_at(start), recorder.previous_end_);
  compute_.wall = start_ - recorder.previous_end_;
  compute_.cpu = compute_.wall;
  recorder.usage_.describe(compute_);
  recorder.polls_.describe(compute_, recorder.clock_);

  if (end >= recorder.next_reading_.load(std::memory_order_relaxed)) [[unlikely]]
    recorder.read_after_call();
  end_ = std::max(recorder.clock_.time_at(end), start_);
  recorder.previous_end_ = end_;
  recorder.previous_end_ticks_ = end;
  recorder.store_.advance_to(end_);
  recorder.tally_.advance_to(end_);
  recorder.tally_.count_polls(compute_);
}

inline void Call::add(Record& record, Details details) {
  record.start = start_;
  record.end = time_deferred_ ? start_ : end_;
  start_ = record.end;
  record.same_call = events_++ > 0;
  if (!record.same_call) {
    record.compute = compute_.wall;
    if (compute_.cpu != compute_.wall || compute_.failed_polls != 0) details.compute = &compute_;
  }
  recorder_.tally_.count_time(record.operation, record.end - record.start);
  recorder_.store_.add(record, details);
}

inline void Call::count(const Record& record, const Details& details, Communicator* collective_on) {
  const Duration time = record.completion ? Duration{} : record.end - record.start;
  const std::uint64_t in_rank = recorder_.tally_.count_operation(record.operation, record.bytes, time);
  if (record.bytes >= trace::kHeavyBytes) offer_example(record, details, collective_on, in_rank);
}

/// Operation::none for a message to or from MPI_PROC_NULL.
inline Record Call::message(Communicator& communicator, Operation operation, const Envelope& envelope) {
  const Rank peer = communicator.world_rank(envelope.peer);
  if (peer == trace::kNoRank) return {};
  const bool probing = operation == Operation::probe;
  Record record = record_on(communicator, operation);
  record.peer = peer;
  record.tag = envelope.tag;
  record.bytes = envelope.bytes;
  record.sequence = communicators().message_number(communicator, probing ? Operation::receive : operation,
                                                   peer, envelope.tag, !probing);
  return record;
}

inline void Call::send(Communicator& communicator, const Envelope& envelope, bool synchronous,
                       Handle request) {
  Record record = message(communicator, Operation::send, envelope);
  record.synchronous = synchronous;
  request == Handle::none ? add(record, {}) : post(record, {}, request);
  if (record.operation != Operation::none) count(record, {});
}

inline void Call::receive(Communicator& communicator, const Envelope& matched) {
  Record record = message(communicator, Operation::receive, matched);
  add(record, {});
  if (record.operation != Operation::none) count(record, {});
}

inline void Call::collective(Communicator& communicator, const Collective& collective, Handle request) {
  Record record = record_on(communicator, collective.operation);
  record.sequence = communicator.collectives++;
  record.bytes = collective.bytes;
  record.peer = communicator.world_rank(collective.root);
  record.varying = collective.varying;

  Details details;
  if (collective.shares.size() <= recorder_.store_.max_shares()) details.shares = collective.shares;
  request == Handle::none ? add(record, details) : post(record, details, request);
  count(record, details, &communicator);
}

}  // namespace skelcast::tracer
