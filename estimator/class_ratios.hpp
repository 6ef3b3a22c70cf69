// How a program's time differs between classes, by the probes of its other cases. Pure.
//
// History knows how long work takes, and a skeleton how that changes from class to class. It still knows when
// the input has changed, so one case's probes serve the next.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "core/job/outcome.hpp"

namespace skelcast::estimator {

struct ProbedCase {
  core::JobFeatures features;
  std::map<core::NodeClassId, core::Seconds> times;
  /// Of its launches' time.
  double communication_share = 0;
  /// An administrator has lent it to everybody.
  bool shared = false;
};

struct ClassRatios {
  ProbedCase nearest;
  double sigma = 0;
  /// So many cases of the job's size agree so well that another probe would teach nothing.
  bool are_settled = false;

  /// Nothing unless both classes were probed.
  [[nodiscard]] std::optional<double> between(std::optional<core::NodeClassId> from,
                                              core::NodeClassId to) const;
  /// From a time that belongs to no class.
  [[nodiscard]] std::optional<double> from_typical(core::NodeClassId to) const;
};

/// `cases` are of the job's program. Nothing unless one was probed on two classes.
[[nodiscard]] std::optional<ClassRatios> ratios_for(const core::JobFeatures& job,
                                                    std::span<const ProbedCase> cases);

}  // namespace skelcast::estimator
