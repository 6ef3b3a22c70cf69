// The calls that involve a request, a probe or a file, and so cost enough not to need inlining.
#include "tracer/recorder/call.hpp"

#include <algorithm>
#include <utility>

namespace skelcast::tracer {

void Call::unmodelled() {
  if (function_ != nullptr && !std::exchange(counted_unmodelled_, true)) ++function_->unmodelled;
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

void Call::offer_example(const Record& record, const Details& details, Communicator* collective_on,
                         std::uint64_t in_rank) {
  const std::uint64_t agreed = collective_on == nullptr ? in_rank
                                                        : communicators().take_size_ordinal(
                                                              *collective_on, record.operation, record.bytes);
  recorder_.heavy_examples_.offer(record, details, agreed, in_rank);
}

void Call::post_receive(const Communicators::Shared& communicator, const Envelope& wanted, Handle request) {
  Record record = record_on(*communicator, Operation::receive);
  post(record, {}, request, {.communicator = communicator, .envelope = wanted});
}

void Call::post_exchange(const Communicators::Shared& communicator, const Envelope& sent,
                         const Envelope& wanted, bool has_status, Handle request) {
  Record record = record_on(*communicator, Operation::receive);
  post(record, {}, request,
       {.communicator = communicator,
        .envelope = wanted,
        .shares_request = true,
        .envelope_is_final = !has_status});
  send(*communicator, sent, false, request);
}

void Call::probe(Communicator& communicator, const Envelope& matched) {
  add(message(communicator, Operation::probe, matched));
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
  add_completion(*pending, matched);
  if (pending->shares_request) complete(request, {});
}

void Call::add_completion(const Pending& pending, const Envelope& matched) {
  const bool receiving = pending.record.operation == Operation::receive;
  const Envelope& received =
      pending.envelope_is_final || pending.envelope.peer == kNobody ? pending.envelope : matched;
  Record record = receiving ? message(*pending.communicator, Operation::receive, received) : pending.record;
  if (record.operation == Operation::none) return;
  record.request = pending.record.request;
  record.posted = pending.record.posted;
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
  if (pending && pending->shares_request) recorder_.requests_.take(request);
  if (!pending || pending->record.operation != Operation::receive || pending->envelope.tag < 0) return;
  // The receive still takes a message, and later ones must keep their numbers.
  std::ignore = message(*pending->communicator, Operation::receive, pending->envelope);
}

}  // namespace skelcast::tracer
