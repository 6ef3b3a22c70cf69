#include "scheduling/plan.hpp"

#include <algorithm>

#include "scheduling/availability.hpp"
#include "scheduling/gaps.hpp"
#include "scheduling/ranking.hpp"

namespace skelcast::scheduling {
namespace {

/// Further down the queue, what would be best for a job changes many times before it starts.
constexpr std::size_t kPlacedJobs = 128;

bool may_place(const WaitingJob& job) {
  return job.may->place && job.may_narrow && job.fit->certain && job.predictions.size() > 1;
}

PlacementRequest placement_request(const WaitingJob& job, const Availability& availability) {
  PlacementRequest request{.time_limit = job.request->time_limit,
                           .current = job.placed_on,
                           .may_narrow = may_place(job),
                           .may_move = job.moves < kMaxMoves,
                           .ready = job.ready,
                           .waited = job.waited};
  const std::vector<core::Seconds>& least_waits = availability.least_waits(*job.fit, request.time_limit);
  request.options.reserve(least_waits.size());
  for (const ClassFit& on : job.fit->classes) {
    ClassOption option{on.id, on.processors, std::nullopt, least_waits[request.options.size()]};
    const auto found =
        std::ranges::find(job.predictions, std::optional{on.id}, &core::Prediction::node_class);
    if (found != job.predictions.end()) option.runtime = found->runtime;
    request.options.push_back(option);
  }
  return request;
}

void place(const NodeMap& cluster, const Jobs& jobs, const Availability& availability, Plan& plan) {
  std::size_t booked = 0;
  for (std::size_t index = 0, placed = 0; index < jobs.waiting.size() && placed < kPlacedJobs; ++index) {
    if (!may_place(jobs.waiting[index])) continue;
    booked = index + 1;
    ++placed;
  }
  if (booked == 0) return;

  std::vector<ClassCapacity> classes;
  for (const MappedClass& mapped : cluster.classes()) classes.push_back(availability.capacity_of(mapped));
  std::vector<PlacementRequest> requests;
  for (const WaitingJob& job : std::span{jobs.waiting}.first(booked))
    requests.push_back(placement_request(job, availability));
  const std::vector<Placement> placements = place_queue(classes, requests);

  for (std::size_t index = 0; index < booked; ++index) {
    const WaitingJob& job = jobs.waiting[index];
    Decision& decision = plan.decisions[index];
    const auto& [node_class, reason, wait] = placements[index];
    const bool stays = node_class == job.placed_on && !job.promotion;
    decision.reason = reason;
    decision.rests_on_inputs = node_class && (stays || job.moves < kMaxMoves);
    if (!decision.rests_on_inputs || !job.inputs_checked) continue;
    decision.placed_on = node_class;
    decision.moves += stays ? 0 : 1;
  }
}

}  // namespace

Plan plan(const NodeMap& cluster, const Jobs& jobs, const Probes& probes, const Policy& policy,
          core::Instant now) {
  Plan plan{.probes = plan_probes(cluster, jobs, probes, now)};
  plan.decisions.reserve(jobs.waiting.size());
  for (const WaitingJob& job : jobs.waiting) plan.decisions.push_back({.moves = job.moves});
  const Availability availability{cluster, jobs.running, probes.under_way, now};
  place(cluster, jobs, availability, plan);
  rank_queue(cluster, jobs, policy, now, plan);
  fill_gaps(cluster, jobs, availability, policy, now, plan);
  return plan;
}

}  // namespace skelcast::scheduling
