// The communicators that a rank belongs to: their launch-wide ids, their members, and their sequence numbers.
// Ids are derived from what every member already knows, so agreeing on them takes no communication.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "tracer/recorder/entry.hpp"

namespace skelcast::tracer {

/// A list of world ranks, shared by all the communicators that have it.
struct Group {
  std::vector<Rank> members;
  GroupIndex index = 0;
  std::uint64_t hash = 0;
  std::uint64_t parentless_communicators = 0;
};

struct Communicator {
  CommunicatorId id = CommunicatorId::none;
  Group* group = nullptr;
  /// What the ranks in its calls refer to: the remote group of an intercommunicator, and otherwise `group`.
  Group* peers = nullptr;
  int own_rank = 0;
  std::uint64_t collectives = 0;
  bool missed_counts = false;
  std::map<std::uint64_t, std::uint64_t> counts;  ///< Usually few, and then quicker to search than to hash.

  [[nodiscard]] bool is_inter() const { return peers != group; }
  [[nodiscard]] int size() const { return static_cast<int>(peers->members.size()); }

  /// kNoRank for MPI_PROC_NULL and the other negative constants.
  [[nodiscard]] Rank world_rank(int rank) const {
    return rank >= 0 && rank < size() ? peers->members[static_cast<std::size_t>(rank)] : trace::kNoRank;
  }
};

/// A communicator's members as world ranks. `remote` is empty but for an intercommunicator.
struct Membership {
  std::vector<Rank> local;
  std::vector<Rank> remote;
  int own_rank = 0;
};

class Communicators {
 public:
  using Shared = std::shared_ptr<Communicator>;

  Communicators(Handle world, Handle self, Rank rank, int ranks);

  /// Null for one that is not followed: it reaches outside the launch, or there was no room for it.
  [[nodiscard]] const Shared& find(Handle handle) {
    if (handle != last_handle_) [[unlikely]]
      look_up(handle);
    return last_found_;
  }

  /// Adds a communicator made by the latest collective on `parent`, or with a null parent by its members
  /// alone.
  void add(Handle handle, const Communicator* parent, Membership membership);
  void add_duplicate(Handle handle, const Communicator& parent);
  void remove(Handle handle);

  /// The sequence number of the next message sent to or received from a peer. `take` also advances it.
  [[nodiscard]] std::uint64_t message_number(Communicator& communicator, Operation direction, Rank peer,
                                             int tag, bool take);

  /// Counts a communicator's collectives of one kind and size class.
  [[nodiscard]] std::uint64_t take_size_ordinal(Communicator& communicator, Operation operation,
                                                std::uint64_t bytes);

  [[nodiscard]] const Group& group(GroupIndex index) const { return groups_.at(index); }
  [[nodiscard]] bool overflowed() const { return overflowed_; }
  void note_overflow() { overflowed_ = true; }

 private:
  void look_up(Handle handle);
  void insert(Handle handle, Communicator communicator);
  [[nodiscard]] Group* intern(std::vector<Rank> members);
  [[nodiscard]] std::uint64_t count(Communicator& communicator, std::uint64_t key, bool take);

  std::size_t counts_in_use_ = 0;  ///< First, because destroying a communicator lowers it.
  std::unordered_map<Handle, Shared> by_handle_;
  Handle last_handle_ = Handle::none;
  Shared last_found_;
  std::deque<Group> groups_;
  std::unordered_map<std::uint64_t, Group*> groups_by_hash_;
  std::size_t members_in_use_ = 0;
  bool overflowed_ = false;
};

}  // namespace skelcast::tracer
