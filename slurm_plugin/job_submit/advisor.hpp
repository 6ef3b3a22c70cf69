// Answers job_submit's two questions from the latest snapshot, in memory: is the daemon alive, and what
// does it advise for this submission? Safe to call from several threads.
#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "core/snapshot.hpp"

namespace skelcast::plugin {

struct Enquiry {
  core::UserId user{};
  core::Digest submit_key;
  /// Unset when the job has none of its own.
  std::optional<std::chrono::seconds> time_limit;
  /// False for a job that cannot start at once, or whose user has chosen its nodes.
  bool may_steer = false;
  /// An older snapshot may name nodes that are gone, and Slurm would reject the job for those.
  core::Instant configured;
};

struct Advice {
  std::int32_t site_factor = 0;
  std::optional<core::NodeClassId> node_class;
  /// With a class: the hostlist of every node outside it.
  std::string other_nodes;
};

class Advisor {
 public:
  /// `snapshot.known` is sorted by key, as decode_snapshot gives it.
  void adopt(core::Snapshot snapshot, core::Instant written);

  [[nodiscard]] bool is_live(core::Instant now) const;

  /// Steering a job uses up the idle nodes that it needs, until the next snapshot. A burst of equal jobs
  /// therefore fills the fastest class and moves on to the next, where it would otherwise queue.
  [[nodiscard]] Advice advise(const Enquiry& enquiry);

 private:
  [[nodiscard]] const core::KnownWork* find_work(const Enquiry& enquiry) const;
  [[nodiscard]] core::ClassOffer* choose_class(const core::KnownWork& work, const Enquiry& enquiry);

  mutable std::mutex mutex_;
  core::Snapshot snapshot_;
  core::Instant written_;
};

}  // namespace skelcast::plugin
