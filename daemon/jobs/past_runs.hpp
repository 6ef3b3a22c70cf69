// The recent runs in each user's directories. They tell outputs from edits, and vouch for a waiting job's
// inputs.
#pragma once

#include <deque>
#include <unordered_map>
#include <vector>

#include "core/job/outcome.hpp"

namespace skelcast::daemon {

/// What completed runs show of a job's inputs.
enum class Precedent : std::uint8_t {
  none,
  /// It differs from them only in numbers on its launch lines, and each lies between those of two of them.
  between,
  same,
};

[[nodiscard]] core::Digest place_of(const core::JobFeatures& job);

class PastRuns {
 public:
  struct Run {
    core::Instant start;
    core::Instant end;
    core::Digest submission;
    core::Digest case_key;
    core::UserId user{};
    /// Of the case and its inputs, and of that without its numbers. Unknown unless the run completed.
    core::Digest work;
    core::Digest form;
    std::vector<double> numbers;
  };

  void add(const core::Outcome& outcome);
  void forget(core::UserId user);

  [[nodiscard]] const std::deque<Run>& beside(const core::JobFeatures& job) const;

  /// Whether a completed run differs from the job in its numbers alone, so that a new case may lie between.
  [[nodiscard]] bool leaves_room_between(const core::JobFeatures& job) const;
  /// Only runs that began at `since` or later count.
  [[nodiscard]] Precedent precedent_for(const core::JobFeatures& job, core::Instant since) const;

 private:
  std::unordered_map<core::Digest, std::deque<Run>> runs_;
};

}  // namespace skelcast::daemon
