#include "scheduling/queue_forecast.hpp"

#include <algorithm>

#include "core/digest.hpp"
#include "core/job/own_names.hpp"
#include "scheduling/availability.hpp"
#include "scheduling/backfill_run.hpp"
#include "scheduling/capacity.hpp"
#include "scheduling/unknown_job.hpp"

namespace skelcast::scheduling {
namespace {

using core::Seconds;

/// A prime, so that any stride visits every run.
constexpr std::uint64_t kRuns = 11;
/// Slurm's backfill gives as much to a job without a limit.
constexpr Seconds kNoLimit = std::chrono::days{365};

/// Each job takes each eleventh of its distribution once, in an order of its own that every pass repeats.
double share_in_run(core::JobId job, std::uint32_t copy, std::uint64_t run) {
  const core::Digest chance = core::Digest{core::raw(job), copy}.with(kRuns);
  const std::uint64_t stride = 1 + chance.high % (kRuns - 1);
  return (static_cast<double>((stride * run + chance.low % kRuns) % kRuns) + 0.5) / kRuns;
}

core::RuntimeDistribution guess_from(Seconds limit) {
  return {limit > Seconds{0} ? kUsualShareOfLimit * limit : kUnknownRuntime, kSigmaOfUnknown,
          kSigmaOfUnknown};
}

Seconds limit_or_year(Seconds limit) { return limit > Seconds{0} ? limit : kNoLimit; }

core::RuntimeDistribution runtime_on(const WaitingJob& job, std::optional<core::NodeClassId> node_class) {
  const core::Prediction* prediction = core::prediction_on(job.predictions, node_class);
  return prediction != nullptr ? prediction->runtime : guess_from(job.request->time_limit);
}

Seconds left_of(const RunningJob& job, double share) {
  return remaining_at(job.runtime.value_or(guess_from(job.time_limit)), share, job.elapsed, job.time_limit);
}

BackfillRun::Shares shares_of(const RunningJob& job, const Pools& pools) {
  BackfillRun::Shares shares;
  for (std::size_t index = 0; index < pools.all().size(); ++index) {
    if (const std::uint32_t held = processors_among(job, pools.all()[index].nodes))
      shares.emplace_back(index, held);
  }
  return shares;
}

BackfillRun::Job as_backfill_sees(const WaitingJob& job, const NodeMap& cluster, const Pools& pools,
                                  bool is_steered) {
  const core::JobRequest& request = *job.request;
  BackfillRun::Job seen{pools.among(job.fit->nodes), std::max(request.processors, request.nodes),
                        limit_or_year(request.time_limit), limit_or_year(request.time_limit), job.copies};
  if (const MappedClass* placed = is_steered ? cluster.find(job.placed_on) : nullptr)
    seen.pools &= pools.among(placed->members);
  if (request.exclusive && !job.fit->classes.empty()) seen.processors = job.fit->classes.front().processors;
  if (is_steered && job.may->promote && job.may_boost && job.inputs_checked && !job.penalised &&
      !job.predictions.empty())
    seen.gap = std::min(seen.limit, runtime_on(job, job.placed_on).high());
  return seen;
}

/// Nothing unless every run reached it.
std::optional<TimeRange> range_of(std::vector<Seconds> times) {
  if (times.size() < kRuns) return std::nullopt;
  std::ranges::sort(times);
  return TimeRange{times[1], times[kRuns / 2], times[kRuns - 2]};
}

/// The runs see neither later submissions nor how the order changes, and on production logs held under half
/// of the real starts.
JobForecast with_unseen_changes(JobForecast forecast) {
  constexpr double kWidening = 1.7;
  if (!forecast.start) return forecast;
  const Seconds sooner = forecast.start->early * (1 - 1 / kWidening);
  const Seconds later = forecast.start->late * (kWidening - 1);
  for (std::optional<TimeRange>* range : {&forecast.start, &forecast.end}) {
    if (*range) **range = {(*range)->early - sooner, (*range)->expected, (*range)->late + later};
  }
  return forecast;
}

}  // namespace

std::vector<JobForecast> forecast_queue(const NodeMap& cluster, const Jobs& jobs,
                                        const ForecastOptions& options) {
  const core::Instant now = cluster.state().now;
  std::list<std::pair<NodeSet, const core::SlurmReservation*>> reserved;
  std::vector<const NodeSet*> borders;
  for (const core::SlurmReservation& reservation : cluster.state().reservations) {
    if (!core::is_guard(reservation.name) && reservation.end > now)
      borders.push_back(&reserved.emplace_back(cluster.set_of(reservation.nodes), &reservation).first);
  }
  for (const WaitingJob& job : jobs.waiting) borders.push_back(&job.fit->nodes);
  const Pools pools{cluster, borders};

  std::vector<BackfillRun::Closure> closures;
  closures.reserve(reserved.size());
  for (const auto& [nodes, reservation] : reserved)
    closures.push_back({pools.among(nodes), reservation->start - now, reservation->end - now});
  std::vector<BackfillRun::Shares> held;
  held.reserve(jobs.running.size());
  for (const RunningJob& job : jobs.running) held.push_back(shares_of(job, pools));

  const BackfillRun idle{pools, {}};
  std::vector<BackfillRun::Job> queue;
  std::vector<std::size_t> position_of;
  std::optional<std::size_t> awaited;
  for (std::size_t position = 0; position < jobs.waiting.size(); ++position) {
    const WaitingJob& job = jobs.waiting[position];
    const BackfillRun::Job seen = as_backfill_sees(job, cluster, pools, options.is_steered);
    if (!job.ready || !job.request->reservation.empty() || idle.free_in(seen.pools) < seen.processors)
      continue;
    if (position == options.awaited) awaited = queue.size();
    queue.push_back(seen);
    position_of.push_back(position);
  }

  std::vector<std::vector<Seconds>> starts(queue.size());
  std::vector<std::vector<Seconds>> ends(queue.size());
  for (std::uint64_t run = 0; run < kRuns; ++run) {
    BackfillRun backfill{pools, closures};
    for (std::size_t index = 0; index < held.size(); ++index) {
      const RunningJob& job = jobs.running[index];
      backfill.occupy(held[index], left_of(job, share_in_run(job.id, 0, run)),
                      limit_or_year(job.time_limit) - job.elapsed);
    }
    std::vector<Seconds> last_runtime(queue.size());
    const auto runtime_of = [&](std::size_t index, std::uint32_t copy, std::optional<core::NodeClassId> on) {
      const WaitingJob& job = jobs.waiting[position_of[index]];
      return last_runtime[index] =
                 std::min(runtime_on(job, on).quantile(share_in_run(job.id, copy, run)), queue[index].limit);
    };
    const std::vector<BackfillRun::Starts> played = std::move(backfill).run(queue, runtime_of, awaited);
    for (std::size_t index = 0; index < queue.size(); ++index) {
      const auto& [first, last] = played[index];
      if (first) starts[index].push_back(*first);
      if (last) ends[index].push_back(*last + last_runtime[index]);
    }
  }

  std::vector<JobForecast> forecasts(jobs.waiting.size());
  for (std::size_t index = 0; index < queue.size(); ++index)
    forecasts[position_of[index]] =
        with_unseen_changes({range_of(std::move(starts[index])), range_of(std::move(ends[index]))});
  return forecasts;
}

std::optional<TimeRange> time_left(const RunningJob& job) {
  if (!job.runtime) return std::nullopt;
  return TimeRange{left_of(job, 0.1), left_of(job, 0.5), left_of(job, 0.9)};
}

}  // namespace skelcast::scheduling
