// A discrete-event simulation. The rank with the earliest clock always moves next, so messages reach each
// node's link in the order of time.
#include "estimator/task_graph/traced_graph.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <queue>
#include <stdexcept>
#include <tuple>

namespace skelcast::estimator::task_graph {
namespace {

/// Larger messages wait for their receive. This is Open MPI's limit over TCP.
constexpr std::uint64_t kEagerBytes = 64 << 10U;

class WindowSimulation {
 public:
  WindowSimulation(const skeleton::Skeleton& skeleton, const skeleton::Window& window, const Machine& machine,
                   Fabric& fabric)
      : skeleton_(skeleton), window_(window), machine_(machine), fabric_(fabric), ranks_(skeleton.ranks) {}

  /// Returns when the last rank ends.
  Seconds run(Seconds start) {
    for (Rank rank = 0; rank < skeleton_.ranks; ++rank) {
      ranks_[rank].clock = start;
      ready_.emplace(start, rank);
    }
    Seconds end = start;
    Rank finished = 0;
    while (!ready_.empty()) {
      const Rank rank = ready_.top().second;
      ready_.pop();
      RankState& state = ranks_[rank];
      if (state.next == window_.operations[rank].size()) {
        end = std::max(end, state.clock);
        ++finished;
        continue;
      }
      std::visit([&](const auto& operation) { post(rank, operation); },
                 window_.operations[rank][state.next++]);
      state.blocked = true;
      resume_if_able(rank);
    }
    if (finished < skeleton_.ranks) throw std::invalid_argument("a window of the skeleton deadlocks");
    return end;
  }

 private:
  /// Names one rank's side of a communication: a position in `completions_`.
  using Ticket = std::size_t;

  struct Completion {
    Rank owner;
    std::optional<Seconds> time{};
  };

  struct RankState {
    Seconds clock{};
    std::size_t next = 0;
    bool blocked = false;
    std::vector<Ticket> awaited;
    std::map<skeleton::RequestSlot, Ticket> requests;
    std::map<std::uint32_t, std::size_t> collectives_entered;  ///< By communicator.
  };

  struct PostedSend {
    Ticket ticket;
    double bytes;
    std::optional<Seconds> arrival;  ///< Known at once for an eager message.
  };

  struct Channel {
    std::deque<PostedSend> sends;
    std::deque<Ticket> receives;
  };

  struct Meeting {
    std::vector<Ticket> tickets;
    double bytes = 0;
  };

  Ticket open(Rank rank, std::optional<skeleton::RequestSlot> request) {
    const Ticket ticket = completions_.size();
    completions_.push_back({rank});
    if (request) {
      ranks_[rank].requests[*request] = ticket;
    } else {
      ranks_[rank].awaited.push_back(ticket);
    }
    return ticket;
  }

  void complete(Ticket ticket, Seconds time) {
    completions_[ticket].time = time;
    resume_if_able(completions_[ticket].owner);
  }

  void resume_if_able(Rank rank) {
    RankState& state = ranks_[rank];
    if (!state.blocked) return;
    for (; !state.awaited.empty(); state.awaited.pop_back()) {
      const std::optional<Seconds> time = completions_[state.awaited.back()].time;
      if (!time) return;
      state.clock = std::max(state.clock, *time);
    }
    state.blocked = false;
    ready_.emplace(state.clock, rank);
  }

  void match(Channel& channel, Rank from, Rank to, Seconds now) {
    if (channel.sends.empty() || channel.receives.empty()) return;
    const PostedSend send = channel.sends.front();
    const Ticket receive = channel.receives.front();
    channel.sends.pop_front();
    channel.receives.pop_front();
    const Seconds arrival = send.arrival ? *send.arrival : fabric_.deliver(from, to, send.bytes, now);
    if (!send.arrival) complete(send.ticket, arrival);
    complete(receive, arrival);
  }

  void post(Rank rank, const skeleton::Compute& phase) {
    ranks_[rank].clock += machine_.slowdown * duration_of(phase);
  }

  void post(Rank rank, const skeleton::Send& send) {
    const Seconds now = ranks_[rank].clock;
    PostedSend posted{open(rank, send.request), static_cast<double>(send.bytes), std::nullopt};
    if (send.bytes <= kEagerBytes && !send.synchronous) {
      posted.arrival = fabric_.deliver(rank, send.peer, posted.bytes, now);
      complete(posted.ticket, now);
    }
    Channel& channel = channels_[{rank, send.peer, send.tag}];
    channel.sends.push_back(posted);
    match(channel, rank, send.peer, now);
  }

  void post(Rank rank, const skeleton::Receive& receive) {
    Channel& channel = channels_[{receive.peer, rank, receive.tag}];
    channel.receives.push_back(open(rank, receive.request));
    match(channel, receive.peer, rank, ranks_[rank].clock);
  }

  void post(Rank rank, const skeleton::Wait& wait) {
    RankState& state = ranks_[rank];
    for (const skeleton::RequestSlot slot : wait.requests) state.awaited.push_back(state.requests.at(slot));
  }

  void post(Rank rank, const skeleton::Collective& call) {
    const std::vector<Rank>& members = skeleton_.communicators[call.communicator].members;
    const std::pair key{call.communicator, ranks_[rank].collectives_entered[call.communicator]++};
    Meeting& meeting = meetings_[key];
    meeting.tickets.push_back(open(rank, call.request));
    meeting.bytes += static_cast<double>(call.bytes) / static_cast<double>(members.size());
    if (meeting.tickets.size() < members.size()) return;

    const Seconds end = fabric_.collective(call.kind, members, meeting.bytes, ranks_[rank].clock);
    for (const Ticket ticket : meeting.tickets) complete(ticket, end);
    meetings_.erase(key);
  }

  /// The survey measures no storage, so the time in files is carried over from the trace as a whole.
  void post(Rank /*rank*/, const skeleton::FileAccess& /*access*/) {}

  using Turn = std::pair<Seconds, Rank>;

  const skeleton::Skeleton& skeleton_;
  const skeleton::Window& window_;
  const Machine& machine_;
  Fabric& fabric_;
  std::vector<RankState> ranks_;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> ready_;
  std::vector<Completion> completions_;
  std::map<std::tuple<Rank, Rank, std::int32_t>, Channel> channels_;
  std::map<std::pair<std::uint32_t, std::size_t>, Meeting> meetings_;
};

}  // namespace

std::vector<Seconds> evaluate_traced(const skeleton::Skeleton& skeleton, const Machine& machine) {
  // One fabric throughout, so that no window begins with links more rested than the run's were.
  Fabric fabric(machine);
  std::vector<Seconds> times;
  Seconds clock{};
  for (const skeleton::Window& window : skeleton.windows) {
    const Seconds end = WindowSimulation(skeleton, window, machine, fabric).run(clock);
    times.push_back(end - clock);
    clock = end;
  }
  return times;
}

}  // namespace skelcast::estimator::task_graph
