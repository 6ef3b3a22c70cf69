// Works out which operations of a window belong together, by MPI's rules of order.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "skeleton/skeleton.hpp"

namespace skelcast::skeleton::execution {

/// One operation of a window.
struct Place {
  Rank rank = 0;
  std::uint32_t index = 0;
};

[[nodiscard]] inline const Operation& operation_at(const Window& window, Place place) {
  return window.operations[static_cast<std::size_t>(place.rank)][place.index];
}

[[nodiscard]] inline Operation& operation_at(Window& window, Place place) {
  return window.operations[static_cast<std::size_t>(place.rank)][place.index];
}

/// The request field of a send, receive or collective; null for other operations.
[[nodiscard]] const std::optional<RequestSlot>* request_of(const Operation& operation);
[[nodiscard]] std::optional<RequestSlot>* request_of(Operation& operation);

/// The wall time of a compute phase on the traced machine; zero for other operations.
[[nodiscard]] std::chrono::nanoseconds time_computing(const Operation& operation);

/// A meeting is a message with its two ends, a collective, or a collective file access.
class Meetings {
 public:
  static constexpr std::uint32_t kNone = std::numeric_limits<std::uint32_t>::max();

  /// The window's peers and indices must be in range. Its meetings need not be complete.
  explicit Meetings(const Window& window);

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(starts_.size() - 1); }

  /// `kNone` for an operation that involves no other.
  [[nodiscard]] std::uint32_t meeting_at(Place place) const {
    return meeting_at_[static_cast<std::size_t>(place.rank)][place.index];
  }

  /// In order of rank.
  [[nodiscard]] std::span<const Place> members(std::uint32_t meeting) const {
    return std::span(members_).subspan(starts_[meeting], starts_[meeting + 1] - starts_[meeting]);
  }

 private:
  std::vector<std::vector<std::uint32_t>> meeting_at_;
  std::vector<Place> members_;
  std::vector<std::uint32_t> starts_;  ///< Where each meeting's members begin, and where the last ones end.
};

}  // namespace skelcast::skeleton::execution
