// Filters, clips and orders a log's jobs.
#include "simulator/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>
#include <unordered_map>

namespace skelcast::simulator {
namespace {

std::uint32_t peak_processors(const JobLog& log) {
  std::vector<std::pair<core::Instant, std::int64_t>> changes;
  std::int64_t peak = 0;
  for (const LoggedJob& job : log.jobs) {
    changes.emplace_back(job.started, job.processors);
    changes.emplace_back(job.started + job.elapsed, -std::int64_t{job.processors});
    peak = std::max<std::int64_t>(peak, job.processors);
  }
  std::ranges::sort(changes);
  std::int64_t busy = 0;
  for (const auto& [time, change] : changes) {
    busy += change;
    peak = std::max(peak, busy);
  }
  return static_cast<std::uint32_t>(std::min<std::int64_t>(peak, std::numeric_limits<std::int32_t>::max()));
}

std::unordered_map<core::Digest, Duration> partition_limits(const JobLog& log) {
  std::unordered_map<core::Digest, Duration> limits;
  for (const LoggedJob& job : log.jobs) {
    Duration& limit = limits[job.partition];
    limit = std::max({limit, job.time_limit, job.elapsed});
  }
  return limits;
}

}  // namespace

Workload prepare_workload(const JobLog& log, std::optional<std::uint32_t> processors) {
  if (!processors) processors = log.processors;
  Workload workload{.processors = processors ? *processors : peak_processors(log)};
  const auto limits = partition_limits(log);
  workload.jobs.reserve(log.jobs.size());
  for (LoggedJob job : log.jobs) {
    if (job.time_limit == Duration{0} && log.format == JobLog::Format::table) {
      job.time_limit = limits.at(job.partition);
      ++workload.limits_assumed;
    }
    job.elapsed = std::min(job.elapsed, job.time_limit);
    const bool fits = std::max(job.processors, job.allocated_processors) <= workload.processors;
    if (fits && job.elapsed > Duration{0}) workload.jobs.push_back(job);
  }
  workload.dropped = log.jobs.size() - workload.jobs.size();
  if (workload.jobs.empty()) {
    throw std::runtime_error(fmt::format(
        "none of the log's {} jobs has a runtime and a time limit and fits {} processors; check --processors",
        log.jobs.size(), workload.processors));
  }
  std::ranges::stable_sort(workload.jobs, {}, &LoggedJob::submitted);
  return workload;
}

Workload shaken(Workload workload, std::uint64_t seed) {
  constexpr std::int64_t kLargestMove = 60;
  // The engine's output is the same in every standard library, which that of a distribution is not.
  std::mt19937_64 random(seed);
  for (LoggedJob& job : workload.jobs) {
    if (random() % 10 != 0) continue;
    job.submitted += Duration{static_cast<std::int64_t>(random() % (2 * kLargestMove + 1)) - kLargestMove};
  }
  std::ranges::stable_sort(workload.jobs, {}, &LoggedJob::submitted);
  return workload;
}

Workload with_opted_out(Workload workload, double share) {
  std::mt19937_64 random;
  for (LoggedJob& job : workload.jobs)
    job.opted_out = std::ldexp(static_cast<double>(random() >> 11U), -53) < share;
  return workload;
}

}  // namespace skelcast::simulator
