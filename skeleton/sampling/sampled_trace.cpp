#include "skeleton/sampling/sampled_trace.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "skeleton/sampling/calibrate.hpp"

namespace skelcast::skeleton::sampling {
namespace {

using matching::SizeClass;
using Examples = std::vector<std::pair<Rank, matching::Call>>;

/// Receives are left out, as their sends already count.
bool is_counted(trace::Operation operation) {
  return operation == trace::Operation::send || operation >= trace::Operation::barrier;
}

bool is_heavy(const SizeClass& size_class) {
  return is_counted(size_class.first) && size_class.second >= trace::size_class_of(trace::kHeavyBytes);
}

/// Calls `visit(slice, size_class, bytes)` for every call in a slice that the tracer's totals count.
template <typename Visit>
void for_each_counted_call(const matching::Run& run, const std::vector<Slice>& slices, Visit visit) {
  for (const matching::Meeting& meeting : run.meetings) {
    const std::optional<std::size_t> slice = slice_at(slices, meeting.posted);
    if (!slice) continue;
    for (const matching::CallRef member : run.members(meeting)) {
      const matching::Call& call = run.call(member);
      const std::uint64_t bytes = call.operation == trace::Operation::file_sync ? 0 : call.bytes;
      if (is_counted(call.operation) && !call.derived) {
        visit(*slice, SizeClass{call.operation, trace::size_class_of(bytes)}, static_cast<double>(bytes));
      }
    }
  }
}

/// Lets every rank that has an example perform it once, all at the same moment.
class Stage {
 public:
  Stage(matching::Run& run, Duration begin) : run_(&run), begin_(begin) {}

  /// Returns the bytes that the tracer would have counted.
  double perform(const Examples& examples) {
    for (const auto& [rank, example] : examples) {
      if (example.collective && !in_a_collective_.contains(rank)) {
        perform_collective(example, examples);
      } else if (example.operation == trace::Operation::send) {
        perform_message(rank, example);
      } else if (!example.collective && trace::is_file_operation(example.operation)) {
        open_meeting();
        join(rank, example);
      }
    }
    return bytes_;
  }

 private:
  void open_meeting() {
    run_->meetings.push_back(
        {.posted = begin_, .first_member = static_cast<std::uint32_t>(run_->meeting_members.size())});
  }

  void join(Rank rank, matching::Call call) {
    std::vector<matching::Call>& calls = run_->rank(rank).calls;
    call.start = call.end = begin_;
    call.meeting = static_cast<std::uint32_t>(run_->meetings.size() - 1);
    call.blocking = call.collective || trace::is_file_operation(call.operation);
    run_->meeting_members.push_back({rank, static_cast<std::uint32_t>(calls.size())});
    ++run_->meetings.back().member_count;
    calls.push_back(call);
    if (is_counted(call.operation)) bytes_ += static_cast<double>(call.bytes);
  }

  void perform_message(Rank sender, const matching::Call& send) {
    const matching::Call receive{.bytes = send.bytes, .peer = sender, .operation = trace::Operation::receive};
    open_meeting();
    if (send.peer < sender) join(send.peer, receive);
    join(sender, send);
    if (send.peer >= sender) join(send.peer, receive);
  }

  /// A member whose own block was of another size has no example here, and borrows one.
  void perform_collective(matching::Call borrowed, const Examples& examples) {
    borrowed.detail = matching::kNoIndex;
    std::vector<Rank> members = run_->communicators[borrowed.communicator].members;
    std::ranges::sort(members);
    open_meeting();
    for (const Rank member : members) {
      const auto own = std::ranges::lower_bound(examples, member, {}, &Examples::value_type::first);
      const bool has_own = own != examples.end() && own->first == member && own->second.collective &&
                           own->second.communicator == borrowed.communicator &&
                           own->second.varying == borrowed.varying;
      join(member, has_own ? own->second : borrowed);
      in_a_collective_.insert(member);
    }
  }

  matching::Run* run_;
  Duration begin_;
  double bytes_ = 0;
  std::set<Rank> in_a_collective_;
};

/// The totals that slices must add up to: time, computation, calls, and bytes by kind and heavy size class.
class Ledger {
 public:
  Ledger(const matching::Run& run, const Demand& estimate)
      : importance_(importance_of(estimate, run.size())) {
    totals_[kElapsed] =
        std::chrono::duration<double>(length_of(run)).count() * importance_[Resource::elapsed_seconds];
    for (const auto& [size_class, total] : run.size_classes) {
      if (is_counted(size_class.first)) totals_[kCalls] += total.count * importance_[Resource::operations];
      if (is_counted(size_class.first)) byte_totals_[account_of(size_class)] += total.bytes;
    }
    constexpr double kNegligible = 1e-4;
    for (const auto& [account, bytes] : byte_totals_) {
      const double worth = bytes * worth_of_a_byte(account.first);
      if (worth < kNegligible) continue;
      columns_[account] = totals_.size();
      totals_.push_back(worth);
    }
  }

  [[nodiscard]] const std::vector<double>& totals() const { return totals_; }

  [[nodiscard]] WeightedUnit open(const Slice& slice) const {
    WeightedUnit unit{.weight = slice.expansion, .amounts = std::vector<double>(totals_.size())};
    unit.amounts[kElapsed] = slice.demand[Resource::elapsed_seconds] * importance_[Resource::elapsed_seconds];
    return unit;
  }

  void enter(WeightedUnit& unit, const SizeClass& size_class, double bytes) const {
    unit.amounts[kCalls] += importance_[Resource::operations];
    const auto column = columns_.find(account_of(size_class));
    if (column != columns_.end()) unit.amounts[column->second] += bytes * worth_of_a_byte(size_class.first);
  }

 private:
  static constexpr std::size_t kElapsed = 0;
  static constexpr std::size_t kCalls = 1;

  static SizeClass account_of(const SizeClass& size_class) {
    return is_heavy(size_class) ? size_class : SizeClass{size_class.first, 0};
  }

  [[nodiscard]] double worth_of_a_byte(trace::Operation operation) const {
    if (operation == trace::Operation::file_read) return importance_[Resource::read_bytes];
    return importance_[operation == trace::Operation::file_write ? Resource::written_bytes
                                                                 : Resource::network_bytes];
  }

  Demand importance_;
  std::vector<double> totals_ = std::vector<double>(2);
  std::map<SizeClass, double> byte_totals_;
  std::map<SizeClass, std::size_t> columns_;
};

}  // namespace

void stage_missed_operations(matching::Run& run, std::vector<Slice>& slices) {
  std::set<SizeClass> seen;
  for_each_counted_call(run, slices,
                        [&](std::size_t, const SizeClass& size_class, double) { seen.insert(size_class); });

  Duration begin = whole_span(run).end;
  for (const matching::Process& process : run.ranks) {
    if (!process.calls.empty()) begin = std::max(begin, process.calls.back().end + Duration(1));
  }
  for (const auto& [size_class, examples] : run.heavy_examples) {
    const auto total = run.size_classes.find(size_class);
    if (!is_heavy(size_class) || seen.contains(size_class) || total == run.size_classes.end() ||
        total->second.bytes <= 0)
      continue;
    const double bytes = Stage(run, begin).perform(examples);
    if (bytes == 0) continue;

    // The member that came last waited least.
    Duration length = Duration::max();
    for (const auto& [rank, example] : examples) {
      length = std::min(length, example.end - example.start + Duration(1));
    }
    slices.push_back({.span = {begin, begin + length}, .expansion = total->second.bytes / bytes});
    begin += length;
  }
}

double expand_to_totals(const matching::Run& run, std::vector<Slice>& slices) {
  const Ledger ledger(run, whole_demand(slices));
  std::vector<WeightedUnit> units;
  units.reserve(slices.size());
  for (const Slice& slice : slices) units.push_back(ledger.open(slice));
  for_each_counted_call(run, slices, [&](std::size_t slice, const SizeClass& size_class, double bytes) {
    ledger.enter(units[slice], size_class, bytes);
  });

  calibrate(units, ledger.totals());

  std::vector<double> misses = ledger.totals();
  for (std::size_t index = 0; index < slices.size(); ++index) {
    slices[index].expansion = units[index].weight;
    for (std::size_t column = 0; column < misses.size(); ++column) {
      misses[column] -= units[index].weight * units[index].amounts[column];
    }
  }
  return std::abs(std::ranges::max(misses, {}, [](double miss) { return std::abs(miss); }));
}

}  // namespace skelcast::skeleton::sampling
