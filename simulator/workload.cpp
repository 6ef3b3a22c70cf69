// Filters, clips and orders a log's jobs.
#include "simulator/workload.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <stdexcept>
#include <unordered_map>
#include <utility>

#include "simulator/log/use.hpp"

namespace skelcast::simulator {
namespace {

void divide_machine(const JobLog& log, const MachineSize& size, Workload& workload) {
  // Every event visits every part.
  constexpr std::size_t kMaxParts = 256;
  for (const PartitionGroup& group : size.groups) {
    for (const std::string& name : group.names) {
      const core::Digest partition = core::digest_of(name);
      if (std::ranges::find(log.jobs, partition, &LoggedJob::partition) == log.jobs.end())
        throw std::runtime_error(
            fmt::format("the log has no job in a partition \"{}\"; check --partitions", name));
      if (!workload.part_of.emplace(partition, workload.parts.size()).second)
        throw std::runtime_error(fmt::format("--partitions names \"{}\" twice", name));
    }
    workload.parts.push_back({group.processors});
  }
  for (const LoggedJob& job : log.jobs) {
    if (workload.part_of.try_emplace(job.partition, workload.parts.size()).second)
      workload.parts.emplace_back();
  }
  if (workload.parts.size() > kMaxParts)
    throw std::runtime_error(
        fmt::format("the log has over {} partitions; dump some with sacct -r", kMaxParts));

  std::uint64_t processors = 0;
  for (ClassIndex index = 0; index < workload.parts.size(); ++index) {
    const auto peak_of = [&](std::uint32_t LoggedJob::*count) {
      return peak_use(log, [&](const LoggedJob& job) {
        return workload.part_of.at(job.partition) == index ? job.*count : 0;
      });
    };
    Resources& part = workload.parts[index];
    part = {part.processors > 0 ? part.processors : peak_of(&LoggedJob::processors),
            peak_of(&LoggedJob::gpus)};
    processors += part.processors;
    workload.gpus += part.gpus;
  }
  if (processors > std::numeric_limits<std::int32_t>::max())
    throw std::runtime_error("the partitions have over two billion processors together; check --partitions");
  workload.processors = static_cast<std::uint32_t>(processors);
}

void size_machine(const JobLog& log, const MachineSize& size, Workload& workload) {
  if (size.separate_partitions) return divide_machine(log, size, workload);
  const std::optional<std::uint32_t> stated = size.processors ? size.processors : log.processors;
  workload.processors = stated ? *stated : likely_processors(log);
  if (!stated) workload.peak_processors = peak_use(log, &LoggedJob::processors);
  workload.gpus = size.gpus ? *size.gpus : peak_use(log, &LoggedJob::gpus);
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

Workload prepare_workload(const JobLog& log, const MachineSize& size) {
  Workload workload;
  size_machine(log, size, workload);
  const auto limits = partition_limits(log);
  // In an SWF log that records limits, a job without one is a damaged row.
  const bool assumes_limits =
      log.format == JobLog::Format::table ||
      std::ranges::all_of(log.jobs, [](const LoggedJob& job) { return job.time_limit == Duration{0}; });
  workload.jobs.reserve(log.jobs.size());
  for (LoggedJob job : log.jobs) {
    if (job.time_limit == Duration{0} && assumes_limits) {
      job.time_limit = limits.at(job.partition);
      ++workload.limits_assumed;
    }
    job.elapsed = std::min(job.elapsed, job.time_limit);
    job.submitted += std::exchange(job.held, Duration{0});
    const Resources pool = workload.parts.empty() ? Resources{workload.processors, workload.gpus}
                                                  : workload.parts[workload.part_of.at(job.partition)];
    const bool fits = pool.holds({std::max(job.processors, job.allocated_processors), job.gpus});
    if (!fits) ++workload.too_wide;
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
