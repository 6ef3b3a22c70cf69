#include "skeleton/matching/pack_calls.hpp"

#include <algorithm>
#include <utility>

#include "skeleton/limits.hpp"

namespace skelcast::skeleton::matching {
namespace {

using trace::Operation;

/// No application uses a negative tag, so these messages cannot match its own.
constexpr std::int32_t kNeighbourTag = -2;

/// Far beyond any real transfer, and small enough that sums of sizes cannot overflow.
constexpr std::uint64_t kLargestTransfer = std::uint64_t{1} << 44U;

/// A loop that only waits does next to nothing between its polls, both by the clock and beside the polls
/// themselves. The clock alone would take a fast processor's fine-grained work for waiting.
bool only_waits(double working, double polling, std::uint64_t failed_polls) {
  constexpr double kIdleNanosecondsAPoll = 60;
  return working < kIdleNanosecondsAPoll * static_cast<double>(failed_polls) && working < polling / 2;
}

Gap gap_of(const trace::Compute& compute, Duration longest, std::int32_t threads) {
  Gap gap{.wall = std::clamp(compute.wall, Duration(0), longest)};
  if (gap.wall == Duration(0)) return gap;
  const auto wall = static_cast<double>(compute.wall.count());
  const double polling = std::clamp(static_cast<double>(compute.polling.count()), 0.0, wall);
  const double working = wall - polling;
  if (only_waits(working, polling, compute.failed_polls)) return gap;

  const double cpu = std::clamp(static_cast<double>(compute.cpu.count()) - polling, 0.0, working * threads);
  gap.cpu_share = static_cast<float>(cpu / wall);
  gap.off_cpu_share = static_cast<float>(std::max(working - cpu, 0.0) / wall);
  gap.failed_polls = static_cast<float>(compute.failed_polls);
  gap.working_set_bytes = static_cast<float>(std::min(compute.working_set_bytes, limits::kWorkingSetBytes));
  return gap;
}

bool is_message(Operation operation) {
  return operation == Operation::send || operation == Operation::receive;
}

}  // namespace

Duration CallPacker::since_origin(trace::Time time) const {
  std::int64_t difference = 0;
  if (__builtin_sub_overflow(time.time_since_epoch().count(), origin_.time_since_epoch().count(),
                             &difference))
    return {};
  return std::clamp(Duration(difference), -limits::kRunTime / 4, limits::kRunTime / 4);
}

Call CallPacker::pack(const trace::Event& event) {
  Call call;
  call.start = since_origin(event.start);
  call.end = std::max(call.start, since_origin(event.end));
  call.operation = event.operation;
  call.bytes = std::min(event.bytes, kLargestTransfer);
  call.sequence = event.sequence;
  call.peer = event.peer;
  call.tag = event.tag;
  call.blocking = event.request == trace::RequestId::none || event.operation == Operation::wait;
  call.synchronous = event.synchronous;
  call.varying = event.varying;
  call.same_call = event.same_call;
  call.collective = trace::is_collective(event);

  if (call.collective || is_message(event.operation)) {
    const auto known = communicators_->find(event.communicator);
    const bool has_peer = event.peer >= 0 && event.peer < process_->header.ranks;
    if (known == communicators_->end() || (is_message(event.operation) && !has_peer)) {
      return {.start = call.start, .end = call.end};
    }
    call.communicator = known->second;
  }
  if (trace::is_file_operation(event.operation)) follow_file(event, call);
  if (trace::is_file_operation(event.operation) || !event.shares.empty() ||
      event.compute.counters != trace::Counters{}) {
    call.detail = static_cast<std::uint32_t>(process_->details.size());
    process_->details.push_back({event.compute.counters, event.shares, event.file});
  }
  return call;
}

/// Independent accesses name no communicator, and syncs no size: both come from earlier calls on the file.
void CallPacker::follow_file(const trace::Event& event, Call& call) {
  OpenFile& file = files_[event.file.id];
  if (call.collective) file.communicator = call.communicator;
  call.communicator = file.communicator;
  if (event.operation == Operation::file_write) {
    file.unsynced_bytes = std::min(file.unsynced_bytes + call.bytes, kLargestTransfer);
  }
  if (event.operation == Operation::file_sync) call.bytes = std::exchange(file.unsynced_bytes, 0);
}

void CallPacker::append(const trace::Event& event) {
  std::vector<Call>& calls = process_->calls;
  Call call = pack(event);
  // Calls from several threads may overlap; here they follow each other.
  const Duration earliest = calls.empty() ? process_->lifetime.begin : calls.back().end;
  call.start = std::max(call.start, earliest);
  call.end = std::max(call.end, call.start);
  call.gap = gap_of(event.compute, call.start - earliest, process_->header.threads);

  const auto index = static_cast<std::uint32_t>(calls.size());
  if (event.request != trace::RequestId::none) {
    const auto [first, last] = open_requests_.equal_range(event.request);
    if (event.operation == Operation::wait) {
      for (auto open = first; open != last; ++open) calls[open->second].wait = index;
    }
    open_requests_.erase(first, last);
  }
  if (call.operation == Operation::neighbour_exchange) {
    append_neighbour_messages(event, call);
    return;
  }
  if (!call.blocking) open_requests_.emplace(event.request, index);
  calls.push_back(call);
}

/// Only neighbours wait for each other, so the exchange becomes messages and not a collective.
void CallPacker::append_neighbour_messages(const trace::Event& event, Call exchange) {
  std::vector<Call>& calls = process_->calls;
  const Duration end = std::exchange(exchange.end, exchange.start);
  exchange.collective = false;
  calls.push_back(exchange);

  // In a grid of two, both neighbours are the same rank.
  std::map<std::pair<Operation, Rank>, std::uint64_t> messages;
  for (const trace::Share& share : event.shares) {
    if (share.peer < 0 || share.peer >= process_->header.ranks) continue;
    if (share.sent_bytes > 0) messages[{Operation::send, share.peer}] += share.sent_bytes;
    if (share.received_bytes > 0) messages[{Operation::receive, share.peer}] += share.received_bytes;
  }
  const auto wait = static_cast<std::uint32_t>(calls.size() + messages.size());
  for (const auto& [way, bytes] : messages) {
    if (!exchange.blocking) open_requests_.emplace(event.request, static_cast<std::uint32_t>(calls.size()));
    calls.push_back({.start = exchange.start,
                     .end = exchange.start,
                     .bytes = std::min(bytes, kLargestTransfer),
                     .sequence = exchange.sequence,
                     .peer = way.second,
                     .tag = kNeighbourTag,
                     .communicator = exchange.communicator,
                     .wait = exchange.blocking ? wait : kNoIndex,
                     .operation = way.first,
                     .blocking = false,
                     .same_call = true,
                     .derived = true});
  }
  calls.push_back({.start = exchange.start,
                   .end = end,
                   .operation = Operation::wait,
                   .same_call = true,
                   .derived = true});
}

}  // namespace skelcast::skeleton::matching
