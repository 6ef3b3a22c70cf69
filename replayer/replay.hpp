// One replay from start to end: set-up, calibration, and laps until the time is spent.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>

#include "core/time.hpp"
#include "replayer/result_writer.hpp"
#include "replayer/watchdog.hpp"
#include "replayer/world.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

struct ReplayOptions {
  std::filesystem::path scratch;
  std::uint64_t scratch_bytes = 0;
  std::optional<core::Seconds> budget;
  core::Seconds deadline{0};
  std::chrono::steady_clock::time_point process_start;
  core::Seconds startup{0};
};

/// Collective over the world, which must have the skeleton's number of ranks. Leaves the times in `writer`.
void replay(const World& world, const skeleton::Skeleton& skeleton, const ReplayOptions& options,
            Watchdog& watchdog, ResultWriter& writer);

}  // namespace skelcast::replayer
