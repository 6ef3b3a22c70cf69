// Places a running launch in the course of its model, which gives its progress and the time that it has left.
// Pure.
#pragma once

#include <optional>

#include "core/time.hpp"
#include "trace/course.hpp"

namespace skelcast::estimator {

struct Progress {
  /// The share of the model's course that lies behind it.
  double done = 0;
  /// At its present pace. Once it has left the model, as long again as it has overrun that.
  core::Seconds remaining{0};
  /// Seconds of the model for each second of the run, since its pace last changed.
  double pace = 1;
  /// The CPU time that it has had since then in each second, over the model's on the same stretch.
  double cpu_share = 1;
  /// False once it has gone on well past the model's end.
  bool fits = true;
};

/// What was predicted of a run on its class, as multiples of the model's. Its own course soon outweighs both.
struct Slowdown {
  double wall_time = 1;
  double cpu_time = 1;
};

/// Nothing while it is too early to tell.
[[nodiscard]] std::optional<Progress> locate(const trace::Course& model, const trace::Course& run,
                                             Slowdown expected = {});

}  // namespace skelcast::estimator
