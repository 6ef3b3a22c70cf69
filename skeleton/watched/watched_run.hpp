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

/// Gives a launch's skeleton its waits for storage, and the mix of the MPI programs that ran in it, if enough
/// of them was sampled.
void add_watched(std::span<const trace::Watch> watches, const LaunchSpan& launch, Skeleton& skeleton);

/// Of the time outside `launches` on the host of the first watch. Nothing
/// when no watch has a period outside them.
[[nodiscard]] std::optional<Skeleton> build_outside(std::span<const trace::Watch> watches,
                                                    std::span<const LaunchSpan> launches);

/// Of all steps on the host of the first watch, as far as every step that still runs has reported.
[[nodiscard]] trace::Course course_of(std::span<const trace::Watch> watches);

}  // namespace skelcast::skeleton
