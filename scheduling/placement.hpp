// Chooses, for every waiting job, the node class on which it should finish first, waiting included.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/prediction.hpp"
#include "scheduling/capacity.hpp"

namespace skelcast::scheduling {

/// A class with enough nodes that meet the job's own constraints.
struct ClassOption {
  core::NodeClassId id{};
  /// What the job occupies there: every processor of its nodes, if it takes them whole.
  std::uint32_t processors = 0;
  /// Empty when the estimator abstains.
  std::optional<core::RuntimeDistribution> runtime;
  /// The least wait, where the job may not use all of the class: its own nodes may be the busy ones.
  core::Seconds not_before{0};
};

struct PlacementRequest {
  std::vector<ClassOption> options;
  /// Zero when the job has no limit.
  core::Seconds time_limit{0};
  /// The class that the job is narrowed to now.
  std::optional<core::NodeClassId> current;
  /// Otherwise it is only booked, where Slurm will start it.
  bool may_narrow = true;
  /// Otherwise it can only stay where it is, or be widened.
  bool may_move = true;
  /// It waits for nodes alone.
  bool ready = true;
  core::Seconds waited{0};
};

enum class PlacementReason : std::uint8_t {
  earliest_finish,
  avoids_overrun,
  avoids_waste,
  not_worth_moving,
  no_choice,
  too_little_evidence,
  classes_alike,
};

/// A phrase for `explain`.
[[nodiscard]] std::string_view describe(PlacementReason reason);

struct Placement {
  /// Empty for no narrowing: Slurm takes whichever nodes come free first.
  std::optional<core::NodeClassId> node_class;
  PlacementReason reason = PlacementReason::no_choice;
  /// The forecast wait on the class where the job is expected to run.
  core::Seconds wait{0};
};

struct PlacementPolicy {
  /// Runtimes are compared at this quantile, so that of two equal medians the surer one wins.
  double runtime_quantile = 0.7;
  /// Classes whose medians are within this share of each other are not worth telling apart.
  double alike_within = 0.1;
  /// A job leaves for another queue only where staying takes this much longer. Forecasts of waits swing with
  /// every submission. To idle nodes it always moves.
  double hysteresis = 1;
  /// Nor for less than a few of backfill's cycles, which no forecast resolves.
  core::Seconds least_gain = std::chrono::minutes{2};
  /// A class is avoided where the chance of reaching the time limit is this much above the safest class's.
  double overrun_risk = 0.1;
};

/// Whether a job with these predictions gains by being placed, even on an idle cluster. Gives the class then.
[[nodiscard]] std::optional<core::NodeClassId> preferred_class(std::span<const core::Prediction> predictions,
                                                               const PlacementPolicy& policy = {});

/// One answer for each request. Give the whole queue, highest priority first, also the jobs that cannot be
/// narrowed: each is booked where it should run, and later jobs see that load.
[[nodiscard]] std::vector<Placement> place_queue(std::span<const ClassCapacity> classes,
                                                 std::span<const PlacementRequest> queue,
                                                 const PlacementPolicy& policy = {});

}  // namespace skelcast::scheduling
