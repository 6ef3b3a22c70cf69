// Merges the two statements of each non-blocking operation, and renumbers receives.
#include "trace/requests.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>

namespace skelcast::trace {
namespace {

void keep_only_compute(Event& event) {
  Event blank;
  blank.same_call = event.same_call;
  blank.compute = event.compute;
  blank.start = event.start;
  blank.end = event.end;
  event = blank;
}

void merge_restatements(std::vector<Event>& events) {
  std::unordered_map<RequestId, std::size_t> open;
  std::size_t size = 0;
  for (Event& event : events) {
    if (event.operation == Operation::wait) {
      if (open.erase(event.request) == 0) keep_only_compute(event);
    } else if (event.request != RequestId::none) {
      const auto first = open.find(event.request);
      if (first != open.end() && events[first->second].start == event.start) {
        Event& posted = events[first->second];
        posted.peer = event.peer;
        posted.tag = event.tag;
        posted.sequence = event.sequence;
        posted.bytes = event.bytes;
        continue;
      }
      open[event.request] = size;
    }
    if (&events[size] != &event) events[size] = std::move(event);
    ++size;
  }
  events.resize(size);
}

/// The tracer numbers a receive when it completes, since only then is its channel known.
void number_receives_as_posted(std::vector<Event>& events) {
  std::map<std::tuple<CommunicatorId, Rank, std::int32_t>, std::vector<Event*>> channels;
  for (Event& event : events) {
    if (event.operation != Operation::receive || event.sequence == kNoSequence) continue;
    channels[{event.communicator, event.peer, event.tag}].push_back(&event);
  }
  for (const auto& [channel, receives] : channels) {
    std::vector<std::uint64_t> sequences;
    sequences.reserve(receives.size());
    for (const Event* receive : receives) sequences.push_back(receive->sequence);
    std::sort(sequences.begin(), sequences.end());
    for (std::size_t index = 0; index < receives.size(); ++index)
      receives[index]->sequence = sequences[index];
  }
}

}  // namespace

void resolve_requests(std::vector<Event>& events) {
  merge_restatements(events);
  for (Event& event : events) {
    if (event.operation == Operation::receive && event.peer == kNoRank) keep_only_compute(event);
  }

  const auto by_start = [](const Event& left, const Event& right) { return left.start < right.start; };
  if (!std::is_sorted(events.begin(), events.end(), by_start)) {
    std::stable_sort(events.begin(), events.end(), by_start);
  }
  number_receives_as_posted(events);
}

}  // namespace skelcast::trace
