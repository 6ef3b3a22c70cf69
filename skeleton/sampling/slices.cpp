#include "skeleton/sampling/slices.hpp"

#include <algorithm>
#include <numeric>

namespace skelcast::skeleton::sampling {
namespace {

using matching::Call;
using matching::CallRef;
using matching::Meeting;
using matching::Run;

double seconds_in(Duration duration) { return std::chrono::duration<double>(duration).count(); }

/// Evenly spaced moments of one span at which it could be cut, and what is going on at each.
class Moments {
 public:
  static constexpr std::int64_t kInASlice = 32;

  Moments(Span span, Duration slice_length)
      : span_(span),
        step_(std::max(slice_length / kInASlice, Duration(1))),
        open_(static_cast<std::size_t>(span.length() / step_) + 2),
        transfers_end_(open_.size()),
        bytes_(open_.size()) {}

  void add(Span open, Span transfer, Duration posted, double bytes) {
    bytes_[index_after(posted)] += bytes;
    ++open_[index_after(open.begin)];
    --open_[index_after(open.end)];
    Duration& latest = transfers_end_[index_after(transfer.begin)];
    latest = std::max(latest, transfer.end);
  }

  [[nodiscard]] std::vector<Span> cut(double most_bytes) && {
    std::partial_sum(bytes_.begin(), bytes_.end(), bytes_.begin());
    std::partial_sum(open_.begin(), open_.end(), open_.begin());
    std::partial_sum(transfers_end_.begin(), transfers_end_.end(), transfers_end_.begin(),
                     [](Duration left, Duration right) { return std::max(left, right); });
    std::vector<Span> slices;
    // A transfer that began before the span belongs to no slice, and neither does its time.
    for (std::size_t begin = past_long_transfers(0, kInASlice); begin < last();) {
      const std::size_t steps = steps_to_carry(begin, most_bytes);
      std::size_t end = begin + 3 * steps / 2 >= last()
                            ? last()
                            : quietest(begin + (steps + 1) / 2, begin + steps, begin + 3 * steps / 2);
      if (const std::size_t later = past_long_transfers(end, steps); later > end) {
        end = quietest(later, later, later + steps / 4);
      }
      slices.push_back({time_of(begin), time_of(end)});
      begin = end;
    }
    return slices;
  }

 private:
  [[nodiscard]] std::size_t last() const { return open_.size() - 1; }
  [[nodiscard]] Duration time_of(std::size_t index) const {
    return std::min(span_.begin + step_ * static_cast<std::int64_t>(index), span_.end);
  }

  [[nodiscard]] std::size_t index_after(Duration time) const {
    if (time < span_.begin) return 0;
    return std::min(static_cast<std::size_t>((time - span_.begin) / step_) + 1, last());
  }

  /// A whole slice's steps, or fewer where they would carry more bytes than this.
  [[nodiscard]] std::size_t steps_to_carry(std::size_t begin, double most_bytes) const {
    for (std::size_t steps = 1; steps < kInASlice && begin + steps < last(); ++steps) {
      if (bytes_[begin + steps] - bytes_[begin] >= most_bytes) return steps;
    }
    return kInASlice;
  }

  [[nodiscard]] std::size_t past_long_transfers(std::size_t index, std::size_t steps_in_slice) const {
    const bool outlasts = transfers_end_[index] > time_of(index + steps_in_slice / 4);
    return outlasts ? index_after(transfers_end_[index]) : index;
  }

  [[nodiscard]] std::size_t quietest(std::size_t first, std::size_t preferred, std::size_t final) const {
    const auto disturbance = [&](std::size_t index) {
      return std::pair(open_[index], std::max(index, preferred) - std::min(index, preferred));
    };
    std::size_t best = first;
    for (std::size_t index = first; index <= std::min(final, last()); ++index) {
      if (disturbance(index) < disturbance(best)) best = index;
    }
    return best;
  }

  Span span_;
  Duration step_;
  std::vector<std::int32_t> open_;       ///< Communications posted by some member and not complete for all.
  std::vector<Duration> transfers_end_;  ///< When all transfers that began by then are over.
  std::vector<double> bytes_;            ///< Sent by then.
};

/// When a meeting was open, and when it was holding up a member with all of them present.
std::pair<Span, Span> spans_of(const Run& run, const Meeting& meeting) {
  Span open{meeting.posted, meeting.posted};
  Span transfer = open;
  for (const CallRef member : run.members(meeting)) {
    open.begin = std::min(open.begin, run.call(member).start);
    const Call* completion = run.completion(member);
    if (completion == nullptr) continue;
    open.end = std::max(open.end, completion->end);
    const Span blocked{std::max(meeting.posted, completion->start), completion->end};
    if (blocked.length() > transfer.length()) transfer = blocked;
  }
  return {open, transfer};
}

/// What one member hands to the network, by the simplest algorithm.
double network_bytes_of(const Call& call, std::size_t members) {
  using enum trace::Operation;
  const auto bytes = static_cast<double>(call.bytes);
  const auto others = static_cast<double>(members - 1);
  const double remote_share = others / static_cast<double>(members);
  if (call.operation == send) return bytes;
  if (!call.collective || trace::is_file_operation(call.operation)) return 0;
  if (call.operation == alltoall && call.varying) return bytes * remote_share;
  if (call.operation == alltoall || call.operation == allgather || call.operation == reduce_scatter) {
    return bytes * others;
  }
  return (call.operation == allreduce ? 2 : 1) * bytes * remote_share;
}

double network_bytes_of(const Run& run, const Meeting& meeting) {
  double bytes = 0;
  for (const CallRef member : run.members(meeting))
    bytes += network_bytes_of(run.call(member), meeting.member_count);
  return bytes;
}

/// A slice that is brief on a fast link may take seconds on a slow one, and a probe must run one of each
/// kind. There it costs about its share of the run's bytes.
double most_bytes_in_a_slice(double whole_run, Rank ranks) {
  constexpr double kShareOfRun = 0.0025;
  constexpr double kFewestARank = 4 << 20;
  return std::max(kShareOfRun * whole_run, kFewestARank * ranks);
}

void add_call(const Call& call, Rank rank, std::size_t members, Slice& slice) {
  using enum trace::Operation;
  // With the computation before it, and a share of a wait.
  slice.entries += call.blocking ? 2 : 3;
  if (call.varying && members <= kWidestVaryingCollective) slice.entries += static_cast<double>(members) / 2;
  const bool sends_blocks = !call.varying && (call.operation == alltoall || call.operation == allgather);
  slice.largest_transfer = std::max(slice.largest_transfer, call.bytes * (sends_blocks ? members : 1));

  Demand& demand = slice.demand;
  const auto bytes = static_cast<double>(call.bytes);
  if (call.operation == file_read) demand[Resource::read_bytes] += bytes;
  if (call.operation == file_write) demand[Resource::written_bytes] += bytes;
  if (call.operation == file_sync || (call.operation == file_write && call.synchronous)) {
    demand[Resource::synced_bytes] += bytes;
    demand[Resource::syncs] += 1;
  }
  const bool reaches_another = call.collective ? members > 1 : call.operation == send && call.peer != rank;
  if (!reaches_another) return;
  demand[Resource::operations] += 1;
  demand[Resource::network_bytes] += network_bytes_of(call, members);
}

void add_computation(const matching::Process& process, std::vector<Slice>& slices) {
  constexpr double kBeyondAnyCache = 32 << 20;
  auto first = slices.begin();
  for (const Call& call : process.calls) {
    const Span gap{call.start - call.gap.wall, call.start};
    while (first != slices.end() && first->span.end <= gap.begin) ++first;
    for (auto slice = first; slice != slices.end() && slice->span.begin < gap.end; ++slice) {
      const Duration overlap = std::min(gap.end, slice->span.end) - std::max(gap.begin, slice->span.begin);
      const double cpu = seconds_in(overlap) * call.gap.cpu_share;
      slice->demand[Resource::cpu_seconds] += cpu;
      slice->demand[Resource::memory_bound_seconds] +=
          cpu * std::min(1.0, call.gap.working_set_bytes / kBeyondAnyCache);
      if (overlap > Duration{}) {
        slice->demand[Resource::failed_polls] +=
            call.gap.failed_polls * seconds_in(overlap) / seconds_in(call.gap.wall);
      }
    }
  }
}

}  // namespace

Duration length_of(const Run& run) {
  Duration length(1);
  for (const matching::Process& process : run.ranks) length = std::max(length, process.lifetime.end);
  return length;
}

Span whole_span(const Run& run) { return {Duration(0), length_of(run) + Duration(1)}; }

std::vector<Span> shared_spans(const Run& run) {
  const Span whole = whole_span(run);
  std::vector<Span> shared{whole};
  for (const matching::Process& process : run.ranks) {
    // Before MPI_Init and after MPI_Finalize, a rank is known to do nothing.
    std::vector<Span> known = process.kept;
    if (known.empty() && process.lifetime.length() == Duration(0)) known.push_back(process.lifetime);
    if (!known.empty() && known.front().begin <= process.lifetime.begin) known.front().begin = whole.begin;
    if (!known.empty() && known.back().end >= process.lifetime.end && !process.header.flags.partial) {
      known.back().end = whole.end;
    }
    shared = matching::intersect(shared, known);
  }
  return shared;
}

std::vector<Slice> cut_into_slices(const Run& run, const std::vector<Span>& spans, Duration length) {
  std::vector<Moments> moments;
  moments.reserve(spans.size());
  for (const Span& span : spans) moments.emplace_back(span, length);
  double all_bytes = 0;
  for (const Meeting& meeting : run.meetings) {
    const auto [open, transfer] = spans_of(run, meeting);
    const double bytes = network_bytes_of(run, meeting);
    all_bytes += bytes;
    const auto span = std::ranges::upper_bound(spans, meeting.posted, {}, &Span::end);
    if (span != spans.end() && open.end >= span->begin) {
      moments[static_cast<std::size_t>(span - spans.begin())].add(open, transfer, meeting.posted, bytes);
    }
  }

  std::vector<Slice> slices;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    const Duration from = index == 0 ? Duration(0) : spans[index].begin;
    const Duration until = index + 1 < spans.size() ? spans[index + 1].begin : whole_span(run).end;
    const double expansion = seconds_in(until - from) / seconds_in(spans[index].length());
    for (const Span& span : std::move(moments[index]).cut(most_bytes_in_a_slice(all_bytes, run.size()))) {
      if (span.length() > Duration(0)) slices.push_back({.span = span, .expansion = expansion});
    }
  }
  return slices;
}

std::optional<std::size_t> slice_at(const std::vector<Slice>& slices, Duration time) {
  const auto slice =
      std::ranges::upper_bound(slices, time, {}, [](const Slice& each) { return each.span.end; });
  if (slice == slices.end() || slice->span.begin > time) return std::nullopt;
  return static_cast<std::size_t>(slice - slices.begin());
}

void measure_slices(const Run& run, std::vector<Slice>& slices) {
  for (Slice& slice : slices) {
    slice.demand[Resource::elapsed_seconds] = seconds_in(slice.span.length());
    slice.entries = run.size();
  }
  for (const matching::Process& process : run.ranks) add_computation(process, slices);
  for (const Meeting& meeting : run.meetings) {
    const std::optional<std::size_t> slice = slice_at(slices, meeting.posted);
    if (!slice) continue;
    for (const CallRef member : run.members(meeting)) {
      add_call(run.call(member), member.rank, meeting.member_count, slices[*slice]);
    }
  }
}

Demand whole_demand(const std::vector<Slice>& slices) {
  Demand whole;
  for (const Slice& slice : slices) whole.add(slice.demand, slice.expansion);
  return whole;
}

}  // namespace skelcast::skeleton::sampling
