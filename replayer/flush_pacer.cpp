#include "replayer/flush_pacer.hpp"

#include <algorithm>

#include "replayer/rank_operations.hpp"

namespace skelcast::replayer {
namespace {

bool flushes(const skeleton::Window& window, const skeleton::Skeleton& skeleton) {
  bool found = false;
  for_each_of<skeleton::FileAccess>(window, [&](const skeleton::FileAccess& access) {
    found |= access.action == skeleton::FileAction::sync ||
             (access.action == skeleton::FileAction::write && skeleton.files[access.file].synchronous);
  });
  return found;
}

}  // namespace

FlushPacer::FlushPacer(const skeleton::Skeleton& skeleton) {
  double times_flushed = 0;
  core::Seconds otherwise{0};
  for (const skeleton::Window& window : skeleton.windows) {
    flushes_.push_back(flushes(window, skeleton));
    if (flushes_.back()) {
      times_flushed += window.weight;
    } else {
      otherwise += window.weight * window.traced_duration;
    }
  }
  if (times_flushed > 0) usual_pause_ = otherwise / times_flushed;
}

core::Seconds FlushPacer::rest_before(std::uint32_t window, core::Seconds now) const {
  return flushes_[window] ? std::max(rested_at_ - now, core::Seconds(0)) : core::Seconds(0);
}

void FlushPacer::record(std::uint32_t window, core::Seconds took, core::Seconds now) {
  // Linux forgets a throttle's debt within two slices of 100 ms, and a quick flush has left none.
  constexpr core::Seconds kLongestRest{0.2};
  if (flushes_[window]) rested_at_ = now + std::min({usual_pause_, 2 * took, kLongestRest});
}

}  // namespace skelcast::replayer
