// The queue as plan() is told it. Everything pointed to must outlive the call.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/job/eligibility.hpp"
#include "core/job/mark.hpp"
#include "core/prediction.hpp"
#include "scheduling/node_map.hpp"
#include "scheduling/priority.hpp"

namespace skelcast::scheduling {

struct WaitingJob {
  core::JobId id{};
  const core::JobRequest* request = nullptr;
  const core::Eligibility* may = nullptr;
  const Fit* fit = nullptr;
  /// One for each class, or one of no class. None when the estimator abstains.
  std::span<const core::Prediction> predictions;

  /// It waits only for nodes or its turn.
  bool ready = true;
  core::Seconds waited{0};
  /// Slurm's, and the part of it that is the site factor.
  std::uint32_t priority = 0;
  std::int32_t site_factor = 0;
  /// Where and when backfill means to start it. For a promoted job, the nodes that it was promoted to.
  const NodeSet* nodes = nullptr;
  std::optional<core::Instant> planned_start;

  std::optional<core::NodeClassId> placed_on;
  std::optional<core::Promotion> promotion;
  /// How often it has been narrowed.
  std::uint32_t moves = 0;
  /// False when a person's own change stands in the way, or nobody could widen the job before it starts.
  bool may_narrow = true;
  bool may_boost = true;
  /// Its inputs have just been seen to be those that its predictions rest on.
  bool inputs_checked = true;
  /// See OverrunLedger.
  bool penalised = false;
  /// Optional. It changes no decision.
  CreditCache* cache = nullptr;
  /// The waiting tasks of an array.
  std::uint32_t copies = 1;
};

struct RunningJob {
  core::JobId id{};
  const NodeSet* nodes = nullptr;
  std::uint32_t processors = 0;
  core::Seconds elapsed{0};
  core::Seconds time_limit{0};
  std::optional<core::RuntimeDistribution> runtime;
  std::optional<core::Promotion> promotion;
};

struct Jobs {
  /// In the order in which Slurm would start them, with those that are not ready last.
  std::vector<WaitingJob> waiting;
  std::vector<RunningJob> running;
};

}  // namespace skelcast::scheduling
