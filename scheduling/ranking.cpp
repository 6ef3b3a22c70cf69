#include "scheduling/ranking.hpp"

#include <algorithm>
#include <cmath>

namespace skelcast::scheduling {
namespace {

using core::Seconds;

/// A season, so that a quiet month does not make the site forget how long its busy ones are.
constexpr Seconds kLongestWaitHalfLife = std::chrono::days{90};

/// A job is overdue before it would set a record, so that records do not creep upwards.
constexpr double kOverdueShareOfLongest = 0.95;
constexpr Seconds kSoonestOverdue = std::chrono::hours{2};
/// Where another weight outweighs age, the site means some jobs to wait for others.
constexpr Seconds kSoonestOverdueBesideOtherWeights = std::chrono::hours{6};
/// More than any job that is not overdue can have.
constexpr double kOverdueCredit = 1 + kMostWidthCredit;
/// Overdue jobs take turns, oldest first, on this share of the machine. A whole sweep falls due at once, and
/// would otherwise shut every short job out of backfill.
constexpr double kShareForOverdue = 1.0 / 32;
constexpr double kMostOverdueAtOnce = 16;

Seconds remembered(const LongestWait& record, core::Instant now) {
  return record.length * std::exp2(-std::max(0.0, (now - record.seen) / kLongestWaitHalfLife));
}

/// A job that no usable node suits waits for a repair, and not for its turn.
bool waits_its_turn(const WaitingJob& job) { return job.ready && job.fit->nodes.any(); }

/// In steps, since each change moves the factor of every job.
Seconds full_bonus_at(Seconds longest_wait, Seconds max_bonus) {
  constexpr Seconds kStep = std::chrono::hours{6};
  return std::min(max_bonus, std::max(core::kUsualFullBonus, kStep * std::ceil(longest_wait / kStep)));
}

double credit_for(const WaitingJob& job, Decision& decision) {
  JobStanding standing{.time_limit = job.request->time_limit,
                       .machine_share = job.fit->machine_share,
                       .penalised = job.penalised};
  const core::Prediction* prediction = core::prediction_on(job.predictions, decision.placed_on);
  if (prediction != nullptr && job.may->prioritise) {
    standing.runtime = prediction->runtime;
    decision.ranked_by = prediction->runtime.median;
  }
  return job.cache != nullptr ? job.cache->credit_of(standing) : credit_of(standing);
}

std::vector<const WaitingJob*> whose_turn(std::vector<const WaitingJob*> overdue) {
  std::ranges::sort(overdue, {}, [](const WaitingJob* job) { return std::pair{-job->waited, job->id}; });
  std::vector<const WaitingJob*> chosen;
  for (const WaitingJob* job : overdue) {
    double taken = 0;
    for (const WaitingJob* older : chosen) {
      if (older->fit->nodes.intersects(job->fit->nodes))
        taken += std::max(older->fit->machine_share, kShareForOverdue / kMostOverdueAtOnce);
    }
    if (taken < kShareForOverdue) chosen.push_back(job);
  }
  return chosen;
}

/// Null unless a wide job leads the queue for the overdue job's nodes.
const WaitingJob* wide_job_ahead_of(const WaitingJob& overdue, const Jobs& jobs,
                                    std::span<const double> credits) {
  for (std::size_t index = 0; &jobs.waiting[index] != &overdue; ++index) {
    const WaitingJob& job = jobs.waiting[index];
    if (job.ready && !job.promotion && job.fit->nodes.intersects(overdue.fit->nodes))
      return credits[index] > 1 ? &job : nullptr;
  }
  return nullptr;
}

}  // namespace

void rank_queue(const NodeMap& cluster, const Jobs& jobs, const Policy& policy, core::Instant now,
                Plan& plan) {
  plan.longest_wait = policy.longest_wait;
  Seconds longest = remembered(policy.longest_wait, now);
  // A job that Skelcast does not watch is ranked only while it competes for nodes with one that it does.
  NodeSet contested = cluster.none();
  for (const WaitingJob& job : jobs.waiting) {
    if (job.may->watch) contested |= job.fit->nodes;
    if (job.waited > longest && waits_its_turn(job)) plan.longest_wait = {longest = job.waited, now};
  }
  const Seconds full_bonus = full_bonus_at(longest, policy.max_bonus);
  const PointScale scale{policy.weights, full_bonus};
  const Seconds soonest =
      policy.weights.largest_other > policy.weights.age ? kSoonestOverdueBesideOtherWeights : kSoonestOverdue;
  // The upper limit keeps one freak wait from switching the rule off for months.
  const Seconds due = std::max(soonest, std::min(kOverdueShareOfLongest * longest, 2 * full_bonus));

  std::vector<double> credits(jobs.waiting.size());
  std::vector<const WaitingJob*> overdue;
  for (std::size_t index = 0; index < jobs.waiting.size(); ++index) {
    const WaitingJob& job = jobs.waiting[index];
    if (!job.may->watch && !(job.ready && job.fit->nodes.intersects(contested))) continue;
    credits[index] = credit_for(job, plan.decisions[index]);
    plan.decisions[index].site_factor = scale.site_factor(credits[index], job.waited);
    if (job.waited >= due && waits_its_turn(job)) overdue.push_back(&job);
  }
  if (full_bonus <= Seconds{0}) return;

  const auto raise = [&](const WaitingJob& job, double credit) -> Decision& {
    Decision& decision = plan.decisions[&job - jobs.waiting.data()];
    decision.site_factor = std::max(decision.site_factor, scale.site_factor(credit, job.waited));
    return decision;
  };
  for (const WaitingJob* job : whose_turn(std::move(overdue))) {
    raise(*job, kOverdueCredit).overdue = true;
    // Nodes have been drained for that job, so it keeps its lead. The overdue one is then next.
    constexpr double kLead = 0.1;
    if (const WaitingJob* wide = wide_job_ahead_of(*job, jobs, credits))
      raise(*wide, kOverdueCredit + kLead + std::max(0.0, (job->waited - wide->waited) / full_bonus));
  }
}

}  // namespace skelcast::scheduling
