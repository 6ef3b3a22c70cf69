// Predicts the next run of one piece of work from its earlier runs.
#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "core/job/outcome.hpp"

namespace skelcast::estimator::history {

struct Repeat {
  core::Seconds elapsed{0};
  core::Ending ending = core::Ending::completed;
};

struct RepeatFit {
  core::RuntimeDistribution runtime;
  /// The completed runs that it rests on. Zero when every run timed out, and gave only a lower bound.
  std::size_t runs = 0;
  /// The latest runs agree with each other and not with the ones before, which were dropped.
  bool shifted = false;
};

/// Takes the newest run first. Returns nothing when all of them failed or were cancelled.
[[nodiscard]] std::optional<RepeatFit> fit_repeats(std::span<const Repeat> runs);

}  // namespace skelcast::estimator::history
