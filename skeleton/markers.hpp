// Chooses the few markers that show a run's loops and phases. Later runs count those alone.
#pragma once

#include "trace/course.hpp"

namespace skelcast::skeleton {

/// Keeps enough markers that three move between any two milestones, wherever as many do.
[[nodiscard]] trace::Course with_telling_markers(trace::Course course);

[[nodiscard]] core::Markers markers_of(const trace::Course& course);

}  // namespace skelcast::skeleton
