// The run is walked in causal order. Whenever a call seems to end before its cause began, that rank's clock
// must be behind by at least the difference, and is set forward from there on. Clocks are never set back,
// so all converge on the fastest, to within a message's latency, and follow it as they drift.
#include "skeleton/matching/align_clocks.hpp"

#include <algorithm>

#include "skeleton/limits.hpp"

namespace skelcast::skeleton::matching {
namespace {

/// Which members must have posted a meeting before another can complete it.
enum class Dependence : std::uint8_t { none, on_source, on_all };

Dependence dependence_of(const Call& call, Rank rank) {
  using enum trace::Operation;
  if (call.operation == receive) return Dependence::on_source;
  if (call.operation == send) return call.synchronous ? Dependence::on_all : Dependence::none;
  if (call.operation == barrier) return Dependence::on_all;
  // MPI may skip an empty block, and its wait with it.
  if (call.bytes == 0 || call.varying) return Dependence::none;
  if (call.operation == broadcast || call.operation == scatter) return Dependence::on_source;
  if (call.operation == reduce || call.operation == gather) {
    return call.peer == rank ? Dependence::on_all : Dependence::none;
  }
  const bool everybody = call.operation == allreduce || call.operation == allgather ||
                         call.operation == alltoall || call.operation == reduce_scatter;
  return everybody ? Dependence::on_all : Dependence::none;
}

class ClockAligner {
 public:
  explicit ClockAligner(Run& run) : run_(&run), clocks_(run.ranks.size()) {
    absent_.reserve(run.meetings.size());
    for (Meeting& meeting : run.meetings) {
      absent_.push_back(meeting.member_count);
      meeting.posted = Duration::min();
    }
  }

  void align() {
    for (Rank rank = 0; rank < run_->size(); ++rank) runnable_.push_back(rank);
    drain();
    // Calls from several threads, or a damaged trace, can form a cycle. It is broken where it is found.
    for (Rank rank = 0; rank < run_->size(); ++rank) {
      while (clock_of(rank).next < run_->rank(rank).calls.size()) {
        clock_of(rank).due.pop_back();
        runnable_.push_back(rank);
        drain();
      }
    }
    for (Rank rank = 0; rank < run_->size(); ++rank) move_spans(rank);
  }

 private:
  struct Step {
    Duration local_time;
    Duration offset;
  };

  struct Clock {
    std::uint32_t next = 0;    ///< The first call whose end is not yet aligned.
    std::uint32_t posted = 0;  ///< The first call whose start is not yet aligned.
    std::vector<std::uint32_t>
        due;  ///< Operations that complete in call `next`, and are still to be checked.
    std::multimap<std::uint32_t, std::uint32_t> completing_in;  ///< From a later call to its operations.
    std::vector<Step> steps{{Duration::min(), Duration(0)}};

    [[nodiscard]] Duration offset() const { return steps.back().offset; }
  };

  Clock& clock_of(Rank rank) { return clocks_[static_cast<std::size_t>(rank)]; }

  void drain() {
    while (!runnable_.empty()) {
      const Rank rank = runnable_.back();
      runnable_.pop_back();
      while (clock_of(rank).next < run_->rank(rank).calls.size() && advance(rank)) {
      }
    }
  }

  /// Returns false when the rank's next call waits for one that has not been reached.
  bool advance(Rank rank) {
    Clock& clock = clock_of(rank);
    Call& call = run_->rank(rank).calls[clock.next];
    if (clock.posted == clock.next) post(rank, call);
    for (; !clock.due.empty(); clock.due.pop_back()) {
      const std::optional<Duration> cause = cause_of({rank, clock.due.back()});
      if (!cause) return false;
      if (*cause > call.end + clock.offset()) {
        clock.steps.push_back({call.end, std::min(*cause - call.end, limits::kRunTime / 4)});
      }
    }
    call.end += clock.offset();
    ++clock.next;
    return true;
  }

  void post(Rank rank, Call& call) {
    Clock& clock = clock_of(rank);
    call.start += clock.offset();
    ++clock.posted;
    for (auto node = clock.completing_in.extract(clock.next); node;
         node = clock.completing_in.extract(clock.next)) {
      clock.due.push_back(node.mapped());
    }
    if (call.meeting == kNoIndex) return;

    if (call.blocking) clock.due.push_back(clock.next);
    if (call.wait != kNoIndex) clock.completing_in.emplace(call.wait, clock.next);
    Meeting& meeting = run_->meetings[call.meeting];
    meeting.posted = std::max(meeting.posted, call.start);
    if (--absent_[call.meeting] > 0 &&
        !(call.collective ? call.peer == rank : call.operation == trace::Operation::send))
      return;
    for (const CallRef member : run_->members(meeting)) {
      if (member.rank != rank) runnable_.push_back(member.rank);
    }
  }

  /// The earliest time at which the operation can have completed; nothing while that is not known.
  std::optional<Duration> cause_of(CallRef place) {
    const Call& call = run_->call(place);
    const Meeting& meeting = run_->meetings[call.meeting];
    const Dependence dependence = dependence_of(call, place.rank);
    if (dependence == Dependence::on_all) {
      return absent_[call.meeting] == 0 ? std::optional(meeting.posted) : std::nullopt;
    }

    const std::span<const CallRef> members = run_->members(meeting);
    const auto source = std::ranges::lower_bound(members, call.peer, {}, &CallRef::rank);
    if (dependence == Dependence::none || call.peer == place.rank || source == members.end()) {
      return Duration::min();
    }
    if (source->index >= clock_of(source->rank).posted) return std::nullopt;
    return run_->call(*source).start;
  }

  void move_spans(Rank rank) {
    const std::vector<Step>& steps = clock_of(rank).steps;
    const auto move = [&](Duration& time) {
      time += std::prev(std::ranges::upper_bound(steps, time, {}, &Step::local_time))->offset;
    };
    Process& process = run_->rank(rank);
    move(process.lifetime.end);
    for (Span& span : process.kept) {
      if (span.begin != process.lifetime.begin) move(span.begin);
      move(span.end);
    }
  }

  Run* run_;
  std::vector<Clock> clocks_;
  std::vector<std::uint32_t> absent_;  ///< By meeting: the members yet to post it.
  std::vector<Rank> runnable_;
};

void start_at_zero(Run& run) {
  Duration first = Duration::max();
  for (const Process& process : run.ranks) first = std::min(first, process.lifetime.begin);
  const auto shift = [first](Duration& begin, Duration& end) {
    begin -= first;
    end -= first;
  };
  for (Process& process : run.ranks) {
    shift(process.lifetime.begin, process.lifetime.end);
    for (Span& span : process.kept) shift(span.begin, span.end);
    for (Call& call : process.calls) shift(call.start, call.end);
  }
  for (Meeting& meeting : run.meetings) meeting.posted -= first;
}

}  // namespace

void align_clocks(Run& run) {
  ClockAligner(run).align();
  start_at_zero(run);
}

}  // namespace skelcast::skeleton::matching
