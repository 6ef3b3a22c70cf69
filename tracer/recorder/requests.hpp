// Operations that have been posted or prepared and have not finished, by the handle that MPI gave them.
#pragma once

#include <climits>
#include <map>
#include <optional>

#include "tracer/recorder/communicators.hpp"

namespace skelcast::tracer {

/// A message as the program describes it: `peer` is a rank of the communicator, and negative for none or any.
struct Envelope {
  int peer = -1;
  int tag = 0;
  std::uint64_t bytes = 0;
};

/// The peer of a receive that was posted to take no message. MPICH 4.0 gives it a status that names rank 0.
inline constexpr int kNobody = INT_MIN;

struct Pending {
  Record record;
  Communicators::Shared communicator;  ///< Null unless the rest must be worked out later.
  Envelope envelope;
  bool shares_request = false;     ///< The next with this handle is the other half of the same exchange.
  bool envelope_is_final = false;  ///< It stands for the status, which will say nothing.
};

class Requests {
 public:
  /// False when the table is full.
  [[nodiscard]] bool add(Handle handle, Pending pending) {
    if (pending_.size() >= kMaxPending) return false;
    pending_.emplace(handle, std::move(pending));
    return true;
  }

  /// The oldest with this handle. Open MPI gives the same one to every send that finishes at once.
  [[nodiscard]] Pending* find(Handle handle) {
    const auto oldest = pending_.lower_bound(handle);
    return oldest != pending_.end() && oldest->first == handle ? &oldest->second : nullptr;
  }

  std::optional<Pending> take(Handle handle) {
    const auto oldest = pending_.lower_bound(handle);
    if (oldest == pending_.end() || oldest->first != handle) return std::nullopt;
    return std::move(pending_.extract(oldest).mapped());
  }

 private:
  static constexpr std::size_t kMaxPending = 4096;

  std::multimap<Handle, Pending> pending_;
};

}  // namespace skelcast::tracer
