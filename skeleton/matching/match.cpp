// Calls are sorted by a hash of what their partners share. Each group is then checked field by field, so
// a collision or a damaged trace can lose a meeting but cannot make a wrong one.
#include "skeleton/matching/match.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>

namespace skelcast::skeleton::matching {
namespace {

struct KeyedCall {
  std::uint64_t key = 0;
  CallRef place;
};

bool needs_partners(const Call& call) {
  return call.collective || call.operation == trace::Operation::send ||
         call.operation == trace::Operation::receive;
}

bool stands_alone(const Call& call) {
  return trace::is_file_operation(call.operation) || call.operation == trace::Operation::neighbour_exchange;
}

using SharedFields = std::array<std::uint64_t, 5>;

SharedFields shared_fields(const Call& call, Rank rank) {
  if (call.collective) {
    return {call.communicator, call.sequence, static_cast<std::uint64_t>(call.operation), ~std::uint64_t{0},
            call.varying};
  }
  const bool sends = call.operation == trace::Operation::send;
  return {call.communicator, call.sequence, static_cast<std::uint64_t>(call.tag),
          static_cast<std::uint64_t>(sends ? rank : call.peer),
          static_cast<std::uint64_t>(sends ? call.peer : rank)};
}

/// Meetings are visited many times, and in this order their calls lie close together in memory.
std::vector<std::pair<CallRef, std::span<const KeyedCall>>> groups_in_order_of_calls(
    const std::vector<KeyedCall>& sorted) {
  std::vector<std::pair<CallRef, std::span<const KeyedCall>>> groups;
  for (auto first = sorted.begin(); first != sorted.end();) {
    const auto last =
        std::find_if(first, sorted.end(), [&](const KeyedCall& call) { return call.key != first->key; });
    groups.emplace_back(first->place, std::span(first, last));
    first = last;
  }
  std::ranges::sort(groups, {},
                    [](const auto& group) { return std::pair(group.first.rank, group.first.index); });
  return groups;
}

class Matcher {
 public:
  explicit Matcher(Run& run) : run_(&run) {
    for (const Communicator& communicator : run.communicators) {
      std::ranges::sort(sorted_members_.emplace_back(communicator.members));
    }
  }

  void match() {
    std::vector<KeyedCall> keyed = key_calls();
    std::ranges::sort(keyed, {}, [](const KeyedCall& call) {
      return std::tuple(call.key, call.place.rank, call.place.index);
    });
    run_->meeting_members.reserve(run_->meeting_members.size() + keyed.size());
    for (const auto& [first_member, group] : groups_in_order_of_calls(keyed)) {
      if (is_whole(group)) {
        add_meeting(group);
      } else {
        run_->unmatched_calls += group.size();
      }
    }
  }

 private:
  std::vector<KeyedCall> key_calls() {
    std::vector<KeyedCall> keyed;
    for (Rank rank = 0; rank < run_->size(); ++rank) {
      const std::vector<Call>& calls = run_->rank(rank).calls;
      for (std::uint32_t index = 0; index < calls.size(); ++index) {
        const Call& call = calls[index];
        if (needs_partners(call) && call.sequence == trace::kNoSequence) {
          ++run_->unmatched_calls;
        } else if (needs_partners(call)) {
          const SharedFields fields = shared_fields(call, rank);
          keyed.push_back({XXH3_64bits(fields.data(), sizeof(fields)), {rank, index}});
        } else if (stands_alone(call)) {
          const KeyedCall alone{.place = {rank, index}};
          add_meeting({&alone, 1});
        }
      }
    }
    return keyed;
  }

  [[nodiscard]] bool is_whole(std::span<const KeyedCall> group) const {
    const Call& first = run_->call(group.front().place);
    const SharedFields fields = shared_fields(first, group.front().place.rank);
    const auto agrees = [&](const KeyedCall& member) {
      const Call& call = run_->call(member.place);
      return shared_fields(call, member.place.rank) == fields &&
             (!first.collective || call.blocking == first.blocking);
    };
    if (!std::ranges::all_of(group, agrees)) return false;
    if (!first.collective) {
      return group.size() == 2 && run_->call(group.back().place).operation != first.operation;
    }
    return std::ranges::equal(group, sorted_members_[first.communicator], {},
                              [](const KeyedCall& member) { return member.place.rank; });
  }

  void add_meeting(std::span<const KeyedCall> group) {
    const auto meeting = static_cast<std::uint32_t>(run_->meetings.size());
    run_->meetings.push_back({.first_member = static_cast<std::uint32_t>(run_->meeting_members.size()),
                              .member_count = static_cast<std::uint32_t>(group.size())});
    for (const KeyedCall& member : group) {
      run_->meeting_members.push_back(member.place);
      run_->rank(member.place.rank).calls[member.place.index].meeting = meeting;
    }
  }

  Run* run_;
  std::vector<std::vector<Rank>> sorted_members_;
};

}  // namespace

void match_calls(Run& run) { Matcher(run).match(); }

}  // namespace skelcast::skeleton::matching
