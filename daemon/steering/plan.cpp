#include "daemon/steering/plan.hpp"

#include <algorithm>
#include <tuple>

#include "core/hostlist.hpp"

namespace skelcast::daemon {
namespace {

/// A newcomer's wait is forecast behind this much of the queue. Past it, every class is far from free.
constexpr std::size_t kJobsBookedForNewcomers = 1000;

/// Books the job where it is expected to run.
void book(std::span<const scheduling::ClassCapacity> classes, std::span<scheduling::ClassForecast> forecasts,
          const scheduling::PlacementRequest& request, const scheduling::Placement& placement) {
  const scheduling::ClassOption* soonest = nullptr;
  scheduling::ClassForecast* forecast = nullptr;
  core::Seconds shortest_wait = core::Seconds::max();
  for (const scheduling::ClassOption& option : request.options) {
    if (placement.node_class.value_or(option.id) != option.id) continue;
    auto& candidate =
        forecasts[std::ranges::find(classes, option.id, &scheduling::ClassCapacity::id) - classes.begin()];
    const auto wait = candidate.wait_for(option.processors, request.time_limit);
    if (wait && *wait < shortest_wait)
      std::tie(soonest, forecast, shortest_wait) = std::tuple{&option, &candidate, *wait};
  }
  if (soonest == nullptr) return;
  forecast->book(soonest->processors, request.time_limit,
                 scheduling::expected_remaining(soonest->runtime, core::Seconds{0}, request.time_limit));
}

}  // namespace

Planner::Planner(const Context& context, const NodeMap& nodes, TrackedJobs& jobs, const NodeSet& probing,
                 const scheduling::OverrunLedger& overruns)
    : context_(context), nodes_(nodes), jobs_(jobs), overruns_(overruns), outlook_(nodes, jobs, probing) {
  for (const MappedClass& mapped : nodes.classes()) {
    forecasts_.emplace_back(capacities_.emplace_back(outlook_.capacity_of(mapped)));
    nodes_outside_[mapped.description.id] = core::compress_hostlist(nodes.names_of(~mapped.members));
  }
}

scheduling::PlacementRequest Planner::request_for(const PlannedJob& job) const {
  const core::SlurmJob& slurm = *job.slurm;
  const Fit& fit = nodes_.fit(slurm);
  scheduling::PlacementRequest request{.job = slurm.id, .time_limit = slurm.time_limit};
  if (slurm::narrowed(slurm)) request.current = slurm.mark->placed_on;
  const std::vector<core::Seconds>& least_waits = outlook_.least_waits(slurm);
  for (const ClassFit& on : fit.classes) {
    scheduling::ClassOption& option = request.options.emplace_back(
        scheduling::ClassOption{on.id, on.processors, std::nullopt, least_waits[request.options.size()]});
    if (job.tracked == nullptr) continue;
    const auto& predictions = job.tracked->record.predictions;
    const auto found = std::ranges::find(predictions, std::optional{on.id}, &core::Prediction::node_class);
    if (found != predictions.end()) option.runtime = found->runtime;
  }
  return request;
}

std::int32_t Planner::site_factor(const scheduling::JobStanding& standing) const {
  const core::SlurmConfiguration& site = context_.configuration;
  return scheduling::decide_site_factor(standing, {site.age_weight, site.max_age, site.largest_other_weight},
                                        {.max_bonus = context_.settings().max_bonus});
}

void Planner::decide(PlannedJob& job) const {
  if (job.tracked == nullptr || !job.tracked->in_scope) return;
  const core::SlurmJob& slurm = *job.slurm;
  // A pending array is one record for all its tasks, which cannot be placed one by one.
  const bool may_place = context_.settings().placement && job.steerable() && nodes_.fit(slurm).certain &&
                         slurm::may_narrow(slurm) && (!slurm.array || slurm.array_task);
  if (may_place && job.placement.node_class) {
    job.levers.placed_on = job.placement.node_class;
    job.levers.other_nodes = nodes_outside_.at(*job.placement.node_class);
  }
  if (job.steerable()) job.standing.runtime = job.tracked->runtime(job.levers.placed_on);
  job.standing.time_limit = slurm.time_limit;
  job.standing.machine_share =
      static_cast<double>(slurm.processors) / std::max(nodes_.usable_processors(), 1U);
  job.standing.penalised = overruns_.penalised(slurm.user, nodes_.state().now);
  if (job.steerable() || job.standing.waited > core::Seconds{0})
    job.levers.site_factor = site_factor(job.standing);
}

std::vector<PlannedJob> Planner::plan_queue() {
  // Jobs are read in the order in which they lie in memory. In the queue's order nearly every read misses the
  // cache.
  std::vector<PlannedJob> listed;
  std::vector<scheduling::PlacementRequest> listed_requests;
  std::vector<std::tuple<bool, std::uint32_t, core::JobId, std::size_t>> order;
  listed.reserve(nodes_.state().jobs.size());
  listed_requests.reserve(nodes_.state().jobs.size());
  for (const core::SlurmJob& job : nodes_.state().jobs) {
    if (job.state != core::JobState::pending || job.is_skelcasts_own()) continue;
    const auto tracked = jobs_.find(job.id);
    order.emplace_back(!job.eligible, ~job.priority, job.id, listed.size());
    listed_requests.push_back(request_for(
        listed.emplace_back(PlannedJob{&job, tracked == jobs_.end() ? nullptr : &tracked->second})));
  }
  std::ranges::sort(order);

  std::vector<PlannedJob> queue;
  std::vector<scheduling::PlacementRequest> requests;
  queue.reserve(listed.size());
  requests.reserve(listed.size());
  for (const auto& [held, priority, id, index] : order) {
    queue.push_back(std::move(listed[index]));
    requests.push_back(std::move(listed_requests[index]));
  }
  const std::vector<scheduling::Placement> placements = scheduling::place_queue(capacities_, requests);
  for (std::size_t index = 0; index < queue.size(); ++index) {
    PlannedJob& job = queue[index];
    job.placement = placements[index];
    if (job.slurm->eligible) job.standing.waited = nodes_.state().now - job.slurm->submitted;
    decide(job);
    if (job.slurm->eligible && index < kJobsBookedForNewcomers) {
      book(capacities_, forecasts_, requests[index], job.placement);
    }
  }
  return queue;
}

PlannedJob Planner::plan_newcomer(TrackedJob& like) const {
  PlannedJob job{&like.slurm, &like};
  scheduling::PlacementRequest request = request_for(job);
  request.current.reset();
  // Each class reduced to the one fact that matters here: when the newcomer's share of it comes free.
  std::vector<scheduling::ClassCapacity> outlook;
  for (std::size_t index = 0; index < capacities_.size(); ++index) {
    const auto option =
        std::ranges::find(request.options, capacities_[index].id, &scheduling::ClassOption::id);
    if (option == request.options.end()) continue;
    const auto wait = forecasts_[index].wait_for(option->processors, request.time_limit);
    if (wait == core::Seconds{0}) outlook.push_back({option->id, option->processors});
    if (wait > core::Seconds{0}) outlook.push_back({option->id, 0, {{*wait, option->processors}}});
  }
  job.placement = scheduling::place_queue(outlook, {&request, 1}).front();
  decide(job);
  return job;
}

}  // namespace skelcast::daemon
