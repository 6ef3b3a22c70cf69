#include "replayer/lap_timer.hpp"

#include <algorithm>
#include <array>
#include <climits>

#include "core/digest.hpp"
#include "core/this_process.hpp"
#include "replayer/clocks.hpp"

namespace skelcast::replayer {
namespace {

using core::Seconds;

std::optional<int> colour_of(const std::optional<CpuQuota>& quota) {
  if (!quota) return std::nullopt;
  return static_cast<int>(core::digest_of(core::host_name()).with(quota->group.native()).low % INT_MAX);
}

}  // namespace

LapTimer::LapTimer(const World& world, std::chrono::steady_clock::time_point process_start)
    : world_(world),
      process_start_(process_start),
      quota_(find_cpu_quota()),
      first_running_(thread_cpu_time()),
      first_queued_(run_queue_time()) {
  longest_period_ = Seconds(world_.reduced(quota_ ? Seconds(quota_->period).count() : 0, Reduction::max));
  any_quota_ = longest_period_ > Seconds(0);
  if (any_quota_) group_ = world_.split(colour_of(quota_));
  last_ = read();
}

LapTimer::Reading LapTimer::read() const {
  if (!quota_) return {.wall = std::chrono::steady_clock::now()};
  return {std::chrono::steady_clock::now(), process_cpu_time(), run_queue_time()};
}

LapTime LapTimer::lap() {
  // Waiting for the last rank uses up quota too, so it belongs to the lap.
  if (any_quota_) world_.barrier();
  const Reading end = read();
  const Seconds wall = end.wall - last_.wall;
  double rationed = 0;
  double unhindered = 0;
  if (quota_) {
    rationed = group_->reduced(Seconds(end.cpu - last_.cpu).count(), Reduction::sum) / quota_->cores;
    unhindered = group_->reduced(Seconds(wall - (end.queued - last_.queued)).count(), Reduction::min);
  }
  const Seconds now = end.wall - process_start_;
  std::array most{wall.count(), rationed, unhindered, now.count()};
  world_.reduce(most, Reduction::max);
  last_ = read();
  total_wall_ += Seconds(most[0]);
  total_rationed_ += Seconds(most[1]);
  return {.wall = Seconds(most[0]), .paced = Seconds(std::max(most[1], most[2])), .now = Seconds(most[3])};
}

void LapTimer::restart() {
  world_.barrier();
  last_ = read();
}

bool LapTimer::quota_sets_pace() const {
  // Up to a period of the wall time may be one stop, for CPU time that was used before the timing began.
  const Seconds stop = std::min(longest_period_, total_wall_ / 3);
  return any_quota_ && total_rationed_ >= 0.9 * (total_wall_ - stop);
}

double LapTimer::cpu_share() const {
  const Seconds running = thread_cpu_time() - first_running_;
  const Seconds queued = run_queue_time() - first_queued_;
  double share = running / std::max(running + queued, Seconds(1e-9));
  if (quota_) {
    const double allowed = std::min(1.0, quota_->cores / group_->reduced(1, Reduction::sum));
    share = allowed < 1 && quota_sets_pace() ? allowed : std::min(share, allowed);
  }
  return std::clamp(world_.reduced(share, Reduction::sum) / world_.ranks(), 1e-3, 1.0);
}

}  // namespace skelcast::replayer
