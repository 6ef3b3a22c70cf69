// Numbers, counts and stores a call's events. This is the path that every traced call takes.
#include "tracer/recorder/call.hpp"

#include <algorithm>
#include <utility>

namespace skelcast::tracer {
namespace {

Record record_on(const Communicator& communicator, Operation operation) {
  return {.communicator = communicator.id, .group = communicator.group->index, .operation = operation};
}

}  // namespace

Call::Call(Recorder& recorder, Ticks start, FunctionCount* function)
    : recorder_{recorder}, hold_{recorder.lock_}, function_{function} {
  const Ticks end = recorder.clock_.ticks();
  // Cores' counters may differ by a little, so a thread that migrates can seem to go back in time.
  constexpr Ticks tolerance = 1024;
  if (start + tolerance < recorder.previous_end_ticks_) recorder.flags_.concurrent_calls = true;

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

void Call::unmodelled() {
  if (function_ != nullptr && !std::exchange(counted_unmodelled_, true)) ++function_->unmodelled;
}

void Call::add(Record& record, Details details) {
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

void Call::count(const Record& record, const Details& details, Communicator* collective_on) {
  const Duration time = record.completion ? Duration{} : record.end - record.start;
  const std::uint64_t in_rank = recorder_.tally_.count_operation(record.operation, record.bytes, time);
  if (record.bytes < trace::heavy_bytes) return;

  const std::uint64_t agreed = collective_on == nullptr ? in_rank
                                                        : communicators().take_size_ordinal(
                                                              *collective_on, record.operation, record.bytes);
  recorder_.heavy_examples_.offer(record, details, agreed, in_rank);
}

/// Adds an operation, and remembers it if it has a request.
void Call::post(Record& record, const Details& details, Handle request, Pending pending) {
  if (record.operation != Operation::none) {
    recorder_.last_request_ = std::max(recorder_.last_request_ + 1, 1U);
    record.request = RequestId{recorder_.last_request_};
  }
  add(record, details);
  pending.record = record;
  pending.record.posted = record.start;
  if (!recorder_.requests_.add(request, std::move(pending))) communicators().note_overflow();
}

/// Operation::none for a message to or from MPI_PROC_NULL.
Record Call::message(Communicator& communicator, Operation operation, const Envelope& envelope) {
  const Rank peer = communicator.world_rank(envelope.peer);
  if (peer == trace::no_rank) return {};
  const bool probing = operation == Operation::probe;
  Record record = record_on(communicator, operation);
  record.peer = peer;
  record.tag = envelope.tag;
  record.bytes = envelope.bytes;
  record.sequence = communicators().message_number(communicator, probing ? Operation::receive : operation,
                                                   peer, envelope.tag, !probing);
  return record;
}

void Call::send(Communicator& communicator, const Envelope& envelope, bool synchronous, Handle request) {
  Record record = message(communicator, Operation::send, envelope);
  record.synchronous = synchronous;
  request == Handle::none ? add(record, {}) : post(record, {}, request);
  if (record.operation != Operation::none) count(record, {});
}

void Call::receive(Communicator& communicator, const Envelope& matched) {
  Record record = message(communicator, Operation::receive, matched);
  add(record, {});
  if (record.operation != Operation::none) count(record, {});
}

void Call::post_receive(const Communicators::Shared& communicator, const Envelope& wanted, Handle request) {
  Record record = record_on(*communicator, Operation::receive);
  post(record, {}, request, {.communicator = communicator, .envelope = wanted});
}

void Call::probe(Communicator& communicator, const Envelope& matched) {
  add(message(communicator, Operation::probe, matched));
}

void Call::collective(Communicator& communicator, const Collective& collective, Handle request) {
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

void Call::file(const FileOperation& file, Handle request) {
  Record record{.operation = file.operation};
  if (file.communicator != nullptr) {
    record = record_on(*file.communicator, file.operation);
    record.sequence = file.communicator->collectives++;
  }
  record.bytes = file.bytes;
  record.synchronous = file.synchronous;

  const Details details{.file = &file.access};
  request == Handle::none ? add(record, details) : post(record, details, request);
  count(record, details, file.communicator);
}

void Call::complete(Handle request, const Envelope& matched) {
  const std::optional<Pending> pending = recorder_.requests_.take(request);
  if (!pending) return;

  const bool receiving = pending->record.operation == Operation::receive;
  Record record = receiving ? message(*pending->communicator, Operation::receive, matched) : pending->record;
  if (record.operation == Operation::none) return;
  record.request = pending->record.request;
  record.posted = pending->record.posted;
  record.compute = {};
  record.completion = true;
  add(record, {});
  if (receiving) count(record, {});
}

void Call::prepare(Handle handle, Operation operation, const Communicators::Shared& communicator,
                   const Envelope& envelope, bool synchronous) {
  recorder_.prepared_.take(handle);
  const Record record{.operation = operation, .synchronous = synchronous};
  if (!recorder_.prepared_.add(handle, {record, communicator, envelope})) communicators().note_overflow();
}

void Call::start(Handle request) {
  const Pending* prepared = recorder_.prepared_.find(request);
  if (prepared == nullptr) {
    unmodelled();
  } else if (prepared->record.operation == Operation::send) {
    send(*prepared->communicator, prepared->envelope, prepared->record.synchronous, request);
  } else {
    post_receive(prepared->communicator, prepared->envelope, request);
  }
}

void Call::cancel(Handle request) {
  // Its wait will say whether this worked. If it is freed instead, assume that it did.
  if (Pending* pending = recorder_.requests_.find(request)) pending->envelope = {};
}

void Call::free_request(Handle request) {
  recorder_.prepared_.take(request);
  const std::optional<Pending> pending = recorder_.requests_.take(request);
  if (!pending || pending->record.operation != Operation::receive || pending->envelope.tag < 0) return;
  // The receive still takes a message, and later ones must keep their numbers.
  std::ignore = message(*pending->communicator, Operation::receive, pending->envelope);
}

}  // namespace skelcast::tracer
