// Translates between the simulated machine and the decisions that the daemon also calls.
#include "simulator/skelcast_policy.hpp"

#include <algorithm>
#include <boost/range/iterator_range_core.hpp>

#include "scheduling/placement.hpp"
#include "scheduling/promotion.hpp"

namespace skelcast::simulator {
namespace {

estimator::Estimate certain_estimate(core::Seconds runtime) {
  return {.answer = core::Prediction{.runtime = {runtime}}};
}

Forecast forecast_of(const estimator::Estimate& estimate, core::Seconds limit) {
  const core::Prediction* prediction = estimate.prediction();
  if (prediction == nullptr) return {limit, limit};
  return {std::min(prediction->runtime.median, limit), std::min(prediction->runtime.quantile(0.9), limit)};
}

auto visible_part(std::deque<WaitingJob>& queue) {
  return boost::make_iterator_range_n(queue.begin(), std::min(queue.size(), kBackfillDepth));
}

}  // namespace

SkelcastPolicy::SkelcastPolicy(const Workload& workload, const SkelcastOptions& options)
    : workload_(&workload), options_(options), beliefs_(workload.jobs.size()) {}

WaitingJob SkelcastPolicy::admit(JobIndex job, core::Instant now) {
  const LoggedJob& logged = workload_->jobs[job];
  beliefs_[job] = std::make_unique<Beliefs>();
  Beliefs& beliefs = *beliefs_[job];
  beliefs.latest = predict(job);
  for (const estimator::Estimate& estimate : beliefs.latest) {
    beliefs.at_submission.push_back(forecast_of(estimate, logged.time_limit));
  }
  if (!options_.bonus_at_submission) schedule_recalculation(now);
  return {.job = job,
          .processors = logged.processors,
          .rank = options_.bonus_at_submission ? rank_of(job, now) : now,
          .planned = logged.time_limit};
}

Forecast SkelcastPolicy::finish(JobIndex job, const Start& start, core::Instant now) {
  const LoggedJob& logged = workload_->jobs[job];
  const std::unique_ptr<Beliefs> beliefs = std::move(beliefs_[job]);
  estimator::Estimate& estimate = beliefs->latest[start.node_class];
  core::Outcome outcome{.features = features_of(logged, owner(job)),
                        .ended = now,
                        .elapsed = now - start.time,
                        .ending = logged.ending,
                        .predictions = std::move(estimate.sources)};
  if (auto* answer = std::get_if<core::Prediction>(&estimate.answer)) outcome.answer = std::move(*answer);
  estimator_.observe(outcome);
  overruns_.observe(outcome);
  users_with_news_.insert(owner(job));
  schedule_recalculation(now);
  return beliefs->at_submission[start.node_class];
}

void SkelcastPolicy::schedule(Machine& machine, core::Instant now) {
  if (next_recalculation_ && *next_recalculation_ <= now) recalculate(machine, now);
  if (options_.placement && workload_->classes > 1) place(machine, now);
  machine.schedule(now);
  if (!options_.promotion) return;
  for (ClassIndex node_class = 0; node_class < workload_->classes; ++node_class)
    promote(machine, node_class, now);
}

void SkelcastPolicy::note_broken_promotion(JobIndex job, core::Instant now) {
  overruns_.record_broken_promotion(owner(job), now);
  users_with_news_.insert(owner(job));
  schedule_recalculation(now);
}

std::optional<core::Instant> SkelcastPolicy::next_wakeup() const { return next_recalculation_; }

std::vector<estimator::Estimate> SkelcastPolicy::predict(JobIndex job) const {
  const LoggedJob& logged = workload_->jobs[job];
  std::vector<estimator::Estimate> estimates;
  for (ClassIndex node_class = 0; node_class < workload_->classes; ++node_class) {
    if (options_.predictor == Predictor::time_limit) {
      estimates.push_back(certain_estimate(logged.time_limit));
    } else if (options_.predictor == Predictor::true_runtime) {
      estimates.push_back(certain_estimate(workload_->elapsed_on(job, node_class)));
    } else {
      std::vector<core::Prediction> probes;
      if (!workload_->modelled.empty()) {
        const auto& probe = workload_->modelled_run(job, node_class).probe;
        if (probe) probes.push_back({.source = core::Source::probe, .runtime = *probe});
      }
      estimates.push_back(estimator_.estimate(features_of(logged, owner(job)), std::nullopt, probes));
    }
  }
  return estimates;
}

std::optional<core::RuntimeDistribution> SkelcastPolicy::runtime_on(JobIndex job,
                                                                    ClassIndex node_class) const {
  const core::Prediction* prediction = beliefs_[job]->latest[node_class].prediction();
  return prediction != nullptr ? std::optional(prediction->runtime) : std::nullopt;
}

/// Age counts alike for every job, so a bonus of an hour is the same as having come an hour earlier.
core::Instant SkelcastPolicy::rank_of(JobIndex job, core::Instant now) const {
  const LoggedJob& logged = workload_->jobs[job];
  if (!options_.priority) return logged.submitted;
  scheduling::JobStanding standing{
      .time_limit = logged.time_limit,
      .machine_share = 1.0 * logged.processors / workload_->processors / workload_->classes,
      .penalised = overruns_.penalised(owner(job), now)};
  core::Seconds bonus{0};
  for (ClassIndex node_class = 0; node_class < workload_->classes; ++node_class) {
    standing.runtime = runtime_on(job, node_class);
    bonus = std::max(bonus, scheduling::priority_bonus(standing, options_.priority_policy));
  }
  return logged.submitted - std::chrono::round<Duration>(bonus);
}

void SkelcastPolicy::schedule_recalculation(core::Instant now) {
  const Duration period = options_.priority_period;
  if (!next_recalculation_) next_recalculation_ = now + period - now.time_since_epoch() % period;
}

void SkelcastPolicy::recalculate(Machine& machine, core::Instant now) {
  for (WaitingJob& waiting : visible_part(machine.queue())) {
    const bool has_news = users_with_news_.contains(owner(waiting.job));
    const bool has_no_bonus = waiting.rank == workload_->jobs[waiting.job].submitted;
    if (has_news) beliefs_[waiting.job]->latest = predict(waiting.job);
    if (has_news || has_no_bonus) waiting.rank = rank_of(waiting.job, now);
  }
  machine.reorder();
  users_with_news_.clear();
  next_recalculation_.reset();
}

void SkelcastPolicy::place(Machine& machine, core::Instant now) const {
  if (machine.queue().empty()) return;
  std::vector<scheduling::ClassCapacity> classes;
  for (ClassIndex node_class = 0; node_class < workload_->classes; ++node_class) {
    const Pool& pool = machine.pool(node_class);
    scheduling::ClassCapacity& capacity =
        classes.emplace_back(scheduling::ClassCapacity{core::NodeClassId{node_class}, pool.free()});
    for (const RunningJob& running : pool.running()) {
      const core::Seconds remaining = scheduling::expected_remaining(
          runtime_on(running.job, node_class), now - running.started, running.limit_end - running.started);
      capacity.releases.push_back({remaining, running.processors});
    }
  }
  std::vector<scheduling::PlacementRequest> requests;
  for (const WaitingJob& waiting : visible_part(machine.queue())) {
    scheduling::PlacementRequest& request =
        requests.emplace_back(scheduling::PlacementRequest{.time_limit = waiting.planned});
    if (waiting.only_on) request.current = core::NodeClassId{*waiting.only_on};
    for (ClassIndex node_class = 0; node_class < workload_->classes; ++node_class) {
      request.options.push_back(
          {core::NodeClassId{node_class}, waiting.processors, runtime_on(waiting.job, node_class)});
    }
  }
  auto waiting = machine.queue().begin();
  for (const scheduling::Placement& placement : scheduling::place_queue(classes, requests)) {
    waiting->only_on = placement.node_class ? std::optional(core::raw(*placement.node_class)) : std::nullopt;
    ++waiting;
  }
}

void SkelcastPolicy::promote(Machine& machine, ClassIndex node_class, core::Instant now) {
  const Pool& pool = machine.pool(node_class);
  const std::optional<Reservation>& reservation = machine.reservation(node_class);
  if (!reservation || pool.free() == 0) return;

  const Duration length = reservation->start - now;
  std::vector<scheduling::PromotionCandidate> candidates;
  for (const WaitingJob& waiting : visible_part(machine.queue())) {
    if (waiting.processors > pool.free() || waiting.only_on.value_or(node_class) != node_class) continue;
    const auto runtime = runtime_on(waiting.job, node_class);
    if (!runtime || runtime->median > length || overruns_.penalised(owner(waiting.job), now)) continue;
    candidates.push_back({.job = core::JobId{waiting.job},
                          .runtime = *runtime,
                          .time_limit = waiting.planned,
                          .processors_per_node = waiting.processors});
  }
  if (candidates.empty()) return;

  scheduling::Gap gap{.nodes = {{.free_processors = pool.free()}}, .length = length};
  for (const RunningJob& running : pool.running()) {
    if (running.protects) gap.risk_taken += beliefs_[running.job]->overrun_chance;
  }
  for (const scheduling::Promotion& promotion : scheduling::choose_promotions(std::move(gap), candidates)) {
    beliefs_[core::raw(promotion.job)]->overrun_chance = promotion.overrun_chance;
    machine.promote(core::raw(promotion.job), node_class, now);
  }
}

}  // namespace skelcast::simulator
