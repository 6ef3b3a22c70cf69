// A skeleton's pictures, as SVG elements. They hold no text from the traced job.
#pragma once

#include <string>

#include "skeleton/skeleton.hpp"

namespace skelcast::skeleton::description {

/// Where in the run the windows were taken, and how much of it each stands for.
[[nodiscard]] std::string sample_chart(const Skeleton& skeleton);

/// The windows side by side, with a row for each rank: its computation, messages, collectives and I/O.
[[nodiscard]] std::string timeline_chart(const Skeleton& skeleton);

/// Bytes from each rank to each other, estimated for the whole run. Wide runs are shown in blocks of ranks.
[[nodiscard]] std::string matrix_chart(const Skeleton& skeleton);

}  // namespace skelcast::skeleton::description
