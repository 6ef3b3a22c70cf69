// Replays the jobs that really ran at a site, with and without Skelcast, from what the daemon had predicted
// of them.
#pragma once

#include <span>

#include "core/settings.hpp"
#include "simulator/metrics.hpp"

namespace skelcast::simulator {

struct RanJob {
  /// Submitted when it became eligible.
  LoggedJob job;
  /// Empty when it spanned classes, or ran on none.
  std::optional<ClassIndex> ran_on;
  /// Where it ran, and on each class that it could have.
  std::optional<core::RuntimeDistribution> predicted;
  std::vector<std::optional<core::RuntimeDistribution>> by_class;
};

struct Site {
  std::uint32_t processors = 0;
  std::vector<std::uint32_t> class_processors;
  std::optional<core::PriorityWeights> priority;
  core::Settings settings;
};

/// Sums over a group of jobs.
struct WaitChange {
  std::size_t jobs = 0;
  core::Seconds without{0};
  /// By the jobs that start sooner with Skelcast, and by those that start later.
  core::Seconds saved{0};
  core::Seconds lost{0};
};

struct Gain {
  Metrics happened;
  Metrics without;
  Metrics with;
  WaitChange all;
  std::array<WaitChange, kSizeNames.size()> by_size;
  std::map<core::Digest, WaitChange> by_account;
  /// Otherwise too much work could be put on no class, so all nodes were one pool and placement played no
  /// part.
  bool has_classes = false;
  std::size_t left_out = 0;
};

/// On another class, a job takes its real time by the ratio of its predictions. Nothing when no job can be
/// replayed.
[[nodiscard]] std::optional<Gain> replay_gain(std::vector<RanJob> jobs, const Site& site);

}  // namespace skelcast::simulator
