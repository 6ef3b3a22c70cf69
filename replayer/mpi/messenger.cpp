#include "replayer/mpi/messenger.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "replayer/rank_operations.hpp"

namespace skelcast::replayer::mpi {
namespace {

/// Enough to open TCP's window and to spend the credit that a rate-limited link has saved up while idle.
constexpr std::uint64_t kWarmUpBytes = 256 << 10U;

Footprint largest_footprint(const skeleton::Skeleton& skeleton, skeleton::Rank rank) {
  Footprint largest;
  const auto cover = [&](Footprint call) {
    largest = {std::max(largest.outgoing, call.outgoing), std::max(largest.incoming, call.incoming)};
  };
  for_each_of<skeleton::Send>(skeleton, rank, [&](const auto& send) { cover({.outgoing = send.bytes}); });
  for_each_of<skeleton::Receive>(skeleton, rank,
                                 [&](const auto& receive) { cover({.incoming = receive.bytes}); });
  for_each_of<skeleton::Collective>(skeleton, rank, [&](const skeleton::Collective& collective) {
    const auto& members = skeleton.communicators[collective.communicator].members;
    cover(footprint_of(collective, members.size(), members[collective.root] == rank));
  });
  return largest;
}

/// For each peer, the largest message of this kind, up to what a warm-up needs.
template <class Message>
std::map<skeleton::Rank, int> warm_up_sizes(const skeleton::Skeleton& skeleton, skeleton::Rank rank) {
  std::map<skeleton::Rank, int> sizes;
  for_each_of<Message>(skeleton, rank, [&](const Message& message) {
    sizes[message.peer] =
        std::max(sizes[message.peer], static_cast<int>(std::min(message.bytes, kWarmUpBytes)));
  });
  return sizes;
}

/// The first collective of each kind on each communicator, made small. All members find the same ones, in an
/// order that cannot deadlock.
std::vector<skeleton::Collective> warm_up_collectives(const skeleton::Skeleton& skeleton,
                                                      skeleton::Rank rank) {
  std::map<std::pair<std::uint32_t, skeleton::CollectiveKind>, skeleton::Collective> first;
  for_each_of<skeleton::Collective>(skeleton, rank, [&](const skeleton::Collective& collective) {
    first.try_emplace({collective.communicator, collective.kind}, collective);
  });
  std::vector<skeleton::Collective> collectives;
  for (auto& [key, collective] : first) {
    const std::uint64_t block = kWarmUpBytes / skeleton.communicators[collective.communicator].members.size();
    const auto shrink = [block](std::uint64_t& bytes) { bytes = std::min(bytes, block); };
    shrink(collective.bytes);
    std::ranges::for_each(collective.blocks, shrink);
    std::ranges::for_each(collective.received_blocks, shrink);
    collective.request.reset();
    collectives.push_back(std::move(collective));
  }
  return collectives;
}

}  // namespace

MpiMessenger::MpiMessenger(const MpiCommunicators& communicators, Footprint largest)
    : communicators_(communicators), outgoing_(largest.outgoing), incoming_(largest.incoming) {
  MPI_Irecv(nullptr, 0, MPI_BYTE, 0, 0, MPI_COMM_SELF, &never_completes_);
}

MpiMessenger::MpiMessenger(const skeleton::Skeleton& skeleton, skeleton::Rank rank,
                           const MpiCommunicators& communicators)
    : MpiMessenger(communicators, largest_footprint(skeleton, rank)) {
  warm_up(skeleton, rank);
}

MpiMessenger::~MpiMessenger() {
  MPI_Cancel(&never_completes_);
  MPI_Wait(&never_completes_, MPI_STATUS_IGNORE);
}

void MpiMessenger::warm_up(const skeleton::Skeleton& skeleton, skeleton::Rank rank) {
  skeleton::Wait all;
  const auto next_slot = [&] { return all.requests.emplace_back(all.requests.size()); };
  for (const auto& [peer, bytes] : warm_up_sizes<skeleton::Receive>(skeleton, rank)) {
    MPI_Irecv(incoming_.data(), bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, request_in(next_slot()));
  }
  for (const auto& [peer, bytes] : warm_up_sizes<skeleton::Send>(skeleton, rank)) {
    MPI_Isend(outgoing_.data(), bytes, MPI_BYTE, peer, 0, MPI_COMM_WORLD, request_in(next_slot()));
  }
  run(all);
  for (const skeleton::Collective& collective : warm_up_collectives(skeleton, rank)) run(collective);
}

MPI_Request* MpiMessenger::request_in(skeleton::RequestSlot slot) {
  if (slot >= requests_.size()) {
    requests_.resize(slot + 1, MPI_REQUEST_NULL);
    layouts_.resize(slot + 1);
  }
  return &requests_[slot];
}

void MpiMessenger::run(const skeleton::Send& send) {
  const auto bytes = static_cast<int>(send.bytes);
  if (send.request) {
    const auto start = send.synchronous ? MPI_Issend : MPI_Isend;
    start(outgoing_.data(), bytes, MPI_BYTE, send.peer, send.tag, MPI_COMM_WORLD, request_in(*send.request));
  } else {
    const auto deliver = send.synchronous ? MPI_Ssend : MPI_Send;
    deliver(outgoing_.data(), bytes, MPI_BYTE, send.peer, send.tag, MPI_COMM_WORLD);
  }
}

void MpiMessenger::run(const skeleton::Receive& receive) {
  const auto bytes = static_cast<int>(receive.bytes);
  if (receive.request) {
    MPI_Irecv(incoming_.data(), bytes, MPI_BYTE, receive.peer, receive.tag, MPI_COMM_WORLD,
              request_in(*receive.request));
  } else {
    MPI_Recv(incoming_.data(), bytes, MPI_BYTE, receive.peer, receive.tag, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
}

void MpiMessenger::run(const skeleton::Wait& wait) {
  awaited_.clear();
  for (const skeleton::RequestSlot slot : wait.requests) awaited_.push_back(requests_[slot]);
  // GCC takes MPICH's constant, the address 1, for an array that is too short.
  MPI_Status* volatile const ignored = MPI_STATUSES_IGNORE;
  MPI_Waitall(static_cast<int>(awaited_.size()), awaited_.data(), ignored);
}

void MpiMessenger::run(const skeleton::Collective& collective) {
  MPI_Request* const request = collective.request ? request_in(*collective.request) : nullptr;
  call_collective(collective,
                  {.communicator = communicators_[collective.communicator],
                   .outgoing = outgoing_.data(),
                   .incoming = incoming_.data(),
                   .layout = collective.request ? layouts_[*collective.request] : blocking_layout_,
                   .request = request});
}

void MpiMessenger::poll(std::uint64_t times) {
  int index = 0;
  int done = 0;
  for (std::uint64_t poll = 0; poll < times; ++poll) {
    MPI_Testany(1, &never_completes_, &index, &done, MPI_STATUS_IGNORE);
  }
}

}  // namespace skelcast::replayer::mpi
