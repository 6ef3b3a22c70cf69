// Skeletons from what the watcher saw: one without messages for all that lay outside MPI, and the kind of
// computing for each MPI launch.
#pragma once

#include <filesystem>
#include <optional>
#include <span>

#include "skeleton/skeleton.hpp"
#include "trace/event.hpp"
#include "trace/watch.hpp"

namespace skelcast::skeleton {

/// From the start of a launch's processes to its end.
struct LaunchSpan {
  trace::Time start;
  trace::Time end;
};

/// Throws when the trace of its rank 0 cannot be read.
[[nodiscard]] LaunchSpan span_of_launch(const std::filesystem::path& launch);

/// Of the MPI programs that ran during the launch. Empty when too little of them was sampled.
[[nodiscard]] trace::CodeMix mix_of_launch(std::span<const trace::Watch> watches, const LaunchSpan& launch);

/// Of the time outside `launches` on the host of the first watch, which the others there lie within. Nothing
/// when no watch has a period outside them.
[[nodiscard]] std::optional<Skeleton> build_outside(std::span<const trace::Watch> watches,
                                                    std::span<const LaunchSpan> launches);

}  // namespace skelcast::skeleton
