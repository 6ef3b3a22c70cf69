// Names communicators and numbers messages, within fixed limits.
#include "tracer/recorder/communicators.hpp"

#include <numeric>
#include <utility>

namespace skelcast::tracer {
namespace {

constexpr std::size_t kMaxCommunicators = 4096;
constexpr std::size_t kMaxGroups = 4096;
constexpr std::size_t kMaxGroupMembers = std::size_t{1} << 17U;
constexpr std::size_t kMaxCounts = std::size_t{1} << 14U;

/// Some programs use a new tag for every message. Tags that are equal modulo this prime share a counter,
/// which numbers them wrongly only if two such messages are received in the opposite order to that of
/// sending.
constexpr std::uint64_t kTagClasses = 1021;

std::uint64_t count_key(Operation operation, std::uint64_t major, std::uint64_t minor) {
  return static_cast<std::uint64_t>(operation) << 56U | major << 16U | minor;
}

/// The members of one split share a parent and a sequence number, and differ in their group.
CommunicatorId derived_id(const Communicator& parent, const Group& group) {
  return CommunicatorId{mix(mix(static_cast<std::uint64_t>(parent.id), parent.collectives), group.hash)};
}

}  // namespace

Communicators::Communicators(Handle world, Handle self, Rank rank, int ranks) {
  std::vector<Rank> everyone(static_cast<std::size_t>(ranks));
  std::iota(everyone.begin(), everyone.end(), 0);
  Group* group = intern(std::move(everyone));
  members_in_use_ = 0;
  insert(world, {.id = CommunicatorId::world, .group = group, .peers = group, .own_rank = rank});
  add(self, nullptr, {.local = {rank}});
}

void Communicators::add(Handle handle, const Communicator* parent, Membership membership) {
  Group* peers = nullptr;
  Group* group = nullptr;
  if (membership.remote.empty()) {
    group = peers = intern(std::move(membership.local));
  } else {
    peers = intern(membership.remote);
    // Both sides must list the members in the same order.
    if (membership.remote < membership.local) std::swap(membership.local, membership.remote);
    membership.local.insert(membership.local.end(), membership.remote.begin(), membership.remote.end());
    group = intern(std::move(membership.local));
  }
  if (group == nullptr || peers == nullptr) return;

  const CommunicatorId id = parent != nullptr
                                ? derived_id(*parent, *group)
                                : CommunicatorId{mix(group->hash, group->parentless_communicators++)};
  insert(handle, {.id = id, .group = group, .peers = peers, .own_rank = membership.own_rank});
}

void Communicators::add_duplicate(Handle handle, const Communicator& parent) {
  insert(handle, {.id = derived_id(parent, *parent.group),
                  .group = parent.group,
                  .peers = parent.peers,
                  .own_rank = parent.own_rank});
}

void Communicators::insert(Handle handle, Communicator communicator) {
  remove(handle);
  if (by_handle_.size() >= kMaxCommunicators) {
    overflowed_ = true;
    return;
  }
  // Pending receives and open files outlive a freed communicator, and still count on it.
  by_handle_[handle] = Shared{new Communicator{std::move(communicator)}, [this](const Communicator* unused) {
                                counts_in_use_ -= unused->counts.size();
                                delete unused;
                              }};
}

void Communicators::remove(Handle handle) {
  by_handle_.erase(handle);
  last_handle_ = Handle::none;
  last_found_.reset();
}

void Communicators::look_up(Handle handle) {
  const auto found = by_handle_.find(handle);
  last_handle_ = handle;
  last_found_ = found == by_handle_.end() ? nullptr : found->second;
}

Group* Communicators::intern(std::vector<Rank> members) {
  std::uint64_t hash = 0;
  for (const Rank member : members) hash = mix(hash, static_cast<std::uint64_t>(member));
  if (const auto known = groups_by_hash_.find(hash); known != groups_by_hash_.end()) return known->second;

  if (groups_.size() >= kMaxGroups || members_in_use_ >= kMaxGroupMembers) {
    overflowed_ = true;
    return nullptr;
  }
  members_in_use_ += members.size();
  groups_.push_back(
      {.members = std::move(members), .index = static_cast<GroupIndex>(groups_.size()), .hash = hash});
  return groups_by_hash_[hash] = &groups_.back();
}

std::uint64_t Communicators::message_number(Communicator& communicator, Operation direction, Rank peer,
                                            int tag, bool take) {
  const std::uint64_t tag_class = static_cast<std::uint32_t>(tag) % kTagClasses;
  return count(communicator, count_key(direction, static_cast<std::uint64_t>(peer), tag_class), take);
}

std::uint64_t Communicators::take_size_ordinal(Communicator& communicator, Operation operation,
                                               std::uint64_t bytes) {
  return count(communicator, count_key(operation, 0, trace::size_class_of(bytes)), true);
}

std::uint64_t Communicators::count(Communicator& communicator, std::uint64_t key, bool take) {
  auto found = communicator.counts.find(key);
  if (found == communicator.counts.end()) [[unlikely]] {
    // Once a message has gone uncounted, a counter that started later would be wrong for good.
    if (communicator.missed_counts || counts_in_use_ >= kMaxCounts) {
      communicator.missed_counts = true;
      overflowed_ = true;
      return trace::kNoSequence;
    }
    found = communicator.counts.emplace(key, 0).first;
    ++counts_in_use_;
  }
  return take ? found->second++ : found->second;
}

}  // namespace skelcast::tracer
