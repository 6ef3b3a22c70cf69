#include "tracer/watcher/watcher.hpp"

#include <algorithm>
#include <system_error>

#include "core/this_process.hpp"
#include "core/time.hpp"
#include "tracer/watcher/profile.hpp"
#include "tracer/watcher/timeline.hpp"

namespace skelcast::watcher {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

/// Often at first, so that a short run has a shape too, and never for over a five-hundredth of a core.
nanoseconds pause_after_look(nanoseconds now, nanoseconds cost) {
  return std::max(std::clamp<nanoseconds>(now / 64, 50ms, 1s), std::min<nanoseconds>(500 * cost, now / 4));
}

}  // namespace

Watcher::Watcher(pid_t parent, unsigned cpus, std::chrono::milliseconds shortest_period)
    : cpus_(cpus), processes_(parent) {
  try {
    sampler_ = std::make_unique<Sampler>(parent, cpus, shortest_period);
  } catch (const std::system_error& error) {
    not_sampled_ = error.what();
  }
  start_ = std::chrono::system_clock::now();
  steady_start_ = std::chrono::steady_clock::now();
}

trace::Watch Watcher::watch_until(int end, const std::function<void(const trace::Watch&)>& at_each_look) && {
  Profile profile;
  Timeline timeline;
  Usage usage;
  trace::Watch watch{
      .host = core::host_name(), .start = start_, .not_sampled = not_sampled_, .is_partial = true};
  std::uint64_t most_resident = 0;
  std::vector<pollfd> awaited = sampler_ ? sampler_->descriptors() : std::vector<pollfd>{};
  awaited.insert(awaited.begin(), {.fd = end, .events = POLLIN});
  const auto elapsed = [&] { return std::chrono::steady_clock::now() - steady_start_; };

  for (nanoseconds next_look = pause_after_look(0ns, 0ns); awaited.front().revents == 0;) {
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(std::max(next_look - elapsed(), 0ns));
    ::poll(awaited.data(), awaited.size(), static_cast<int>(wait.count()));
    const nanoseconds now = elapsed();
    if (sampler_) profile.take_from(*sampler_, now);
    constexpr double kMostShareForForks = 0.005;
    const bool parent_is_gone = (awaited.back().revents & POLLHUP) != 0;
    if (sampler_ && (parent_is_gone || sampler_->seconds_spent_on_forks() >
                                           kMostShareForForks * cpus_ * core::Seconds{now + 10s}.count())) {
      sampler_.reset();
      awaited.resize(1);
    }
    if (now < next_look && awaited.front().revents == 0) continue;

    const nanoseconds before = core::read_clock(CLOCK_THREAD_CPUTIME_ID);
    const Usage earlier = std::exchange(usage, processes_.measure());
    // The last look finds nothing running, though something was until then.
    if (awaited.front().revents != 0) usage.running_threads = earlier.running_threads;
    timeline.add(now, usage, profile.take_code_counts());
    watch.periods = timeline.periods();
    at_each_look(watch);
    most_resident = std::max(most_resident, usage.resident_bytes);
    next_look = now + pause_after_look(now, core::read_clock(CLOCK_THREAD_CPUTIME_ID) - before);
  }
  sampler_.reset();

  watch.is_partial = false;
  const double system_share =
      usage.system_time / std::max(core::Seconds{watch.cpu_time()}, core::Seconds{1e-9});
  watch.programs = profile.programs(watch.cpu_time(), std::min(system_share, 1.0), most_resident);
  if (watch.programs.empty())
    watch.programs.push_back({processes_.busiest(), false, watch.cpu_time(), 0ns, elapsed()});
  return watch;
}

}  // namespace skelcast::watcher
