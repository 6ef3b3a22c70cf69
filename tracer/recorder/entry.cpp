// Events to entries and back.
#include "tracer/recorder/entry.hpp"

#include <algorithm>
#include <utility>

namespace skelcast::tracer {
namespace {

void copy_operation(const Record& record, trace::Event& event) {
  event.operation = record.operation;
  event.synchronous = record.synchronous;
  event.varying = record.varying;
  event.communicator = record.communicator;
  event.peer = record.peer;
  event.tag = record.tag;
  event.sequence = record.sequence;
  event.bytes = record.bytes;
}

/// The reader merges this into the first statement, or uses it instead when that was not kept.
trace::Event restate_posting(const Record& completion) {
  trace::Event posting;
  copy_operation(completion, posting);
  posting.request = completion.request;
  posting.start = completion.posted;
  posting.end = completion.posted;
  return posting;
}

}  // namespace

void append_event(std::vector<Entry>& entries, const Record& record, const Details& details) {
  if (details.compute != nullptr) entries.emplace_back(*details.compute);
  if (details.file != nullptr) entries.emplace_back(*details.file);
  for (std::span shares = details.shares; !shares.empty();) {
    ShareTriple triple{};
    const std::size_t size = std::min(shares.size(), triple.size());
    std::copy_n(shares.begin(), size, triple.begin());
    entries.emplace_back(triple);
    shares = shares.subspan(size);
  }
  entries.emplace_back(record);
}

void EntryExpander::expand(std::span<const Entry> entries, std::vector<trace::Event>& events) {
  for (const Entry& entry : entries) {
    if (const auto* record = std::get_if<Record>(&entry)) {
      finish_event(*record, events);
    } else if (const auto* compute = std::get_if<trace::Compute>(&entry)) {
      unfinished_.compute = *compute;
      measured_ = true;
    } else if (const auto* file = std::get_if<trace::FileAccess>(&entry)) {
      unfinished_.file = *file;
    } else {
      for (const trace::Share& share : std::get<ShareTriple>(entry)) {
        if (share.peer != trace::kNoRank) unfinished_.shares.push_back(share);
      }
    }
  }
}

void EntryExpander::finish_event(const Record& record, std::vector<trace::Event>& events) {
  trace::Event event = std::exchange(unfinished_, {});
  if (!std::exchange(measured_, false)) {
    event.compute.wall = record.compute;
    event.compute.cpu = record.compute;
  }
  event.same_call = record.same_call;
  event.request = record.request;
  event.start = record.start;
  event.end = record.end;

  if (record.completion) {
    // A completion does not know where in its file an access fell, so it cannot stand in for the posting.
    if (!trace::is_file_operation(record.operation)) events.push_back(restate_posting(record));
    event.operation = Operation::wait;
  } else {
    copy_operation(record, event);
  }
  events.push_back(std::move(event));
}

}  // namespace skelcast::tracer
