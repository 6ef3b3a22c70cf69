#include "skeleton/execution/meetings.hpp"

#include <map>
#include <numeric>
#include <tuple>

namespace skelcast::skeleton::execution {
namespace {

/// Operations on one channel meet in order: the nth of each participant together.
struct Channel {
  enum class Kind : std::uint8_t { message, collective, file };

  Kind kind = Kind::message;
  std::uint32_t number = 0;  ///< The tag, communicator or file.
  Rank sender = 0;
  Rank receiver = 0;

  auto operator<=>(const Channel&) const = default;
};

std::optional<Channel> channel_of(const Operation& operation, Rank rank) {
  if (const auto* send = std::get_if<Send>(&operation)) {
    return Channel{Channel::Kind::message, static_cast<std::uint32_t>(send->tag), rank, send->peer};
  }
  if (const auto* receive = std::get_if<Receive>(&operation)) {
    return Channel{Channel::Kind::message, static_cast<std::uint32_t>(receive->tag), receive->peer, rank};
  }
  if (const auto* collective = std::get_if<Collective>(&operation)) {
    return Channel{Channel::Kind::collective, collective->communicator};
  }
  if (const auto* access = std::get_if<FileAccess>(&operation); access != nullptr && access->collective) {
    return Channel{Channel::Kind::file, access->file};
  }
  return std::nullopt;
}

template <typename Result, typename AnyOperation>
Result* find_request(AnyOperation& operation) {
  return std::visit(
      [](auto& alternative) -> Result* {
        if constexpr (requires { alternative.request; }) {
          return &alternative.request;
        } else {
          return nullptr;
        }
      },
      operation);
}

}  // namespace

const std::optional<RequestSlot>* request_of(const Operation& operation) {
  return find_request<const std::optional<RequestSlot>>(operation);
}

std::optional<RequestSlot>* request_of(Operation& operation) {
  return find_request<std::optional<RequestSlot>>(operation);
}

std::chrono::nanoseconds time_computing(const Operation& operation) {
  const auto* compute = std::get_if<Compute>(&operation);
  return compute == nullptr ? std::chrono::nanoseconds(0)
                            : compute->cpu_time / compute->threads + compute->off_cpu_time;
}

Meetings::Meetings(const Window& window) : meeting_at_(window.operations.size()), starts_(1) {
  std::map<Channel, std::vector<std::uint32_t>> meetings_on;
  for (std::size_t rank = 0; rank < window.operations.size(); ++rank) {
    // A rank may send to itself, so its sends and receives on a channel are counted apart.
    std::map<std::pair<Channel, bool>, std::size_t> turns;
    for (const Operation& operation : window.operations[rank]) {
      std::uint32_t& meeting = meeting_at_[rank].emplace_back(kNone);
      const std::optional<Channel> channel = channel_of(operation, static_cast<Rank>(rank));
      if (!channel) continue;
      std::vector<std::uint32_t>& meetings = meetings_on[*channel];
      const std::size_t turn = turns[{*channel, std::holds_alternative<Send>(operation)}]++;
      if (turn == meetings.size()) {
        meetings.push_back(size());
        starts_.push_back(0);
      }
      meeting = meetings[turn];
      ++starts_[meeting + 1];
    }
  }

  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  members_.resize(starts_.back());
  std::vector<std::uint32_t> next = starts_;
  for (std::size_t rank = 0; rank < meeting_at_.size(); ++rank) {
    for (std::uint32_t index = 0; index < meeting_at_[rank].size(); ++index) {
      const std::uint32_t meeting = meeting_at_[rank][index];
      if (meeting != kNone) members_[next[meeting]++] = {static_cast<Rank>(rank), index};
    }
  }
}

}  // namespace skelcast::skeleton::execution
