#include "replayer/lap_timer.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <exception>

#include "core/digest.hpp"
#include "replayer/clocks.hpp"

namespace skelcast::replayer {
namespace {

using core::Seconds;

template <std::size_t Count>
std::array<double, Count> reduced(std::array<double, Count> values, MPI_Op operation,
                                  MPI_Comm ranks = MPI_COMM_WORLD) {
  MPI_Allreduce(MPI_IN_PLACE, values.data(), Count, MPI_DOUBLE, operation, ranks);
  return values;
}

int colour_of(const std::optional<CpuQuota>& quota) {
  if (!quota) return MPI_UNDEFINED;
  std::array<char, HOST_NAME_MAX + 1> host{};
  ::gethostname(host.data(), HOST_NAME_MAX);
  return static_cast<int>(core::digest_of(host.data()).with(quota->group.native()).low % INT_MAX);
}

}  // namespace

LapTimer::LapTimer(std::chrono::steady_clock::time_point process_start)
    : process_start_(process_start),
      quota_(find_cpu_quota()),
      first_running_(thread_cpu_time()),
      first_queued_(run_queue_time()) {
  longest_period_ = Seconds(reduced<1>({quota_ ? Seconds(quota_->period).count() : 0}, MPI_MAX)[0]);
  any_quota_ = longest_period_ > Seconds(0);
  if (any_quota_) MPI_Comm_split(MPI_COMM_WORLD, colour_of(quota_), 0, &group_);
  last_ = read();
}

LapTimer::~LapTimer() {
  if (group_ != MPI_COMM_NULL && std::uncaught_exceptions() == 0) MPI_Comm_free(&group_);
}

LapTimer::Reading LapTimer::read() const {
  if (!quota_) return {.wall = std::chrono::steady_clock::now()};
  return {std::chrono::steady_clock::now(), process_cpu_time(), run_queue_time()};
}

LapTime LapTimer::lap() {
  // Waiting for the last rank uses up quota too, so it belongs to the lap.
  if (any_quota_) MPI_Barrier(MPI_COMM_WORLD);
  const Reading end = read();
  const Seconds wall = end.wall - last_.wall;
  double rationed = 0;
  double unhindered = 0;
  if (quota_) {
    rationed = reduced<1>({Seconds(end.cpu - last_.cpu).count()}, MPI_SUM, group_)[0] / quota_->cores;
    unhindered = reduced<1>({Seconds(wall - (end.queued - last_.queued)).count()}, MPI_MIN, group_)[0];
  }
  const Seconds now = end.wall - process_start_;
  const auto most = reduced<4>({wall.count(), rationed, unhindered, now.count()}, MPI_MAX);
  last_ = read();
  total_wall_ += Seconds(most[0]);
  total_rationed_ += Seconds(most[1]);
  return {.wall = Seconds(most[0]), .paced = Seconds(std::max(most[1], most[2])), .now = Seconds(most[3])};
}

void LapTimer::restart() {
  MPI_Barrier(MPI_COMM_WORLD);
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
    const double allowed = std::min(1.0, quota_->cores / reduced<1>({1}, MPI_SUM, group_)[0]);
    share = allowed < 1 && quota_sets_pace() ? allowed : std::min(share, allowed);
  }
  const auto [sum, ranks] = reduced<2>({share, 1}, MPI_SUM);
  return std::clamp(sum / ranks, 1e-3, 1.0);
}

}  // namespace skelcast::replayer
