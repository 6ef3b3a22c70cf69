#include "simulator/skelcast_policy.hpp"

#include <algorithm>

#include "estimator/safe_limit.hpp"

namespace skelcast::simulator {
namespace {

core::NodeClassId id_of(ClassIndex node_class) { return core::NodeClassId{node_class + 1}; }

core::Gres gres_of(Resources size) { return size.gpus > 0 ? core::Gres{{"gpu", size.gpus}} : core::Gres{}; }

}  // namespace

core::ClusterState cluster_of(const Workload& workload) {
  core::ClusterState state;
  const std::vector<Resources> pools = workload.pools();
  for (const core::NodeClass& node_class : classes_of(workload)) {
    const Resources size = pools[state.nodes.size()];
    state.nodes.push_back(
        {.name = node_class.name, .cpus = size.processors, .gres = gres_of(size), .usable = true});
    if (state.partitions.empty() || !workload.parts.empty())
      state.partitions.push_back({.name = node_class.name, .up = true});
    state.partitions.back().nodes.push_back(node_class.name);
  }
  return state;
}

std::vector<core::NodeClass> classes_of(const Workload& workload) {
  std::vector<core::NodeClass> classes;
  for (ClassIndex index = 0; index < workload.pools().size(); ++index) {
    const std::string name = "pool" + std::to_string(index);
    classes.push_back({.id = id_of(index), .name = name, .nodes = {name}});
  }
  return classes;
}

SkelcastPolicy::SkelcastPolicy(const Workload& workload, SkelcastOptions options)
    : workload_(&workload),
      options_(std::move(options)),
      state_(cluster_of(workload)),
      cluster_(state_, classes_of(workload)),
      known_(workload.jobs.size()),
      policy_{workload.priority ? workload.priority->site : kPointASecond, options_.settings.max_bonus} {}

WaitingJob SkelcastPolicy::admit(JobIndex job, core::Instant now) {
  last_arrival_ = now;
  const LoggedJob& logged = workload_->jobs[job];
  Known& known = *(known_[job] = std::make_unique<Known>());
  known.request = {.user = core::UserId{logged.user},
                   .partitions = state_.partitions[workload_->home_of(job).value_or(0)].name,
                   .processors = logged.processors,
                   .time_limit = logged.time_limit,
                   .opted_out = logged.opted_out};
  known.request.gres = gres_of(workload_->needs_of(job));
  for (ClassIndex node_class = 0; node_class < workload_->classes; ++node_class) {
    std::string& excluded = known.request.excluded_nodes;
    if (!workload_->allows(job, node_class))
      excluded += (excluded.empty() ? "" : ",") + state_.nodes[node_class].name;
  }
  known.may = core::eligibility(known.request, options_.settings);
  known.fit = &cluster_.fit(known.request);
  if (logged.user >= ended_.size()) ended_.resize(logged.user + 1);
  known.forecast_after = ended_[logged.user];
  predict(job, known);
  for (ClassIndex node_class = 0; node_class < workload_->classes; ++node_class) {
    const core::Seconds limit = logged.time_limit;
    const core::Prediction* answer = core::prediction_on(known.forecast.answers, id_of(node_class));
    const core::RuntimeDistribution runtime =
        answer != nullptr ? answer->runtime : core::RuntimeDistribution{limit};
    known.at_submission.push_back({std::min(runtime.median, limit), std::min(runtime.quantile(0.9), limit),
                                   std::min(estimator::safe_limit(runtime), limit)});
  }
  return {.job = job, .planned = logged.time_limit};
}

Forecast SkelcastPolicy::finish(JobIndex job, const Start& start, core::Instant now) {
  const std::unique_ptr<Known> known = std::move(known_[job]);
  if (known->may.predict) {
    core::Outcome outcome{.features = workload_->features(job),
                          .node_class = id_of(start.node_class),
                          .ended = now,
                          .elapsed = now - start.time,
                          .ending = workload_->jobs[job].ending};
    known->forecast.add_to(outcome);
    estimator_.observe(outcome);
    overruns_.observe(outcome);
    ++ended_[core::raw(known->request.user)];
  }
  return known->at_submission[workload_->parts.empty() ? start.node_class : 0];
}

void SkelcastPolicy::predict(JobIndex job, Known& known) const {
  known.forecast = {};
  const ClassIndex first = workload_->home_of(job).value_or(0);
  for (ClassIndex index = first; index < first + workload_->classes && known.may.predict; ++index) {
    if (options_.predictor == Predictor::recorded) {
      if (const auto& runtime = workload_->modelled_run(job, index).probe)
        known.forecast.answers.push_back({.node_class = id_of(index), .runtime = *runtime});
      continue;
    }
    if (options_.predictor != Predictor::estimator) {
      const bool by_limit = options_.predictor == Predictor::time_limit;
      const Duration time = by_limit ? workload_->jobs[job].time_limit : workload_->elapsed_on(job, index);
      known.forecast.answers.push_back({.node_class = id_of(index), .runtime = {time}});
      continue;
    }
    std::vector<core::Prediction> probes;
    const auto probe = workload_->modelled.empty() ? std::nullopt : workload_->modelled_run(job, index).probe;
    if (probe) probes.push_back({.source = core::Source::probe, .runtime = *probe});
    known.forecast.add(estimator_.estimate(workload_->features(job), id_of(index), probes), id_of(index));
  }
}

void SkelcastPolicy::schedule(Machine& machine, core::Instant now) {
  start_jobs(machine, now);
  if (!options_.after_arrival || last_arrival_ != now || machine.queue().empty()) return;
  plan_and_apply(machine, now, false);
  observe(machine, now, true);
  options_.after_arrival(cluster_, jobs_, now);
}

/// Slurm acts on the first plan. Only then is it known who is blocked, and so whether there is a gap.
void SkelcastPolicy::start_jobs(Machine& machine, core::Instant now) {
  if (machine.queue().empty()) return;
  const bool must_plan = options_.plans_at_every_event || has_promoted_jobs(machine);
  if (!must_plan && !machine.has_room_for_any()) return;
  plan_and_apply(machine, now, false);
  machine.schedule(now);
  if (options_.plans_at_every_event || may_fill_a_gap(machine, now)) plan_and_apply(machine, now, true);
}

/// Their overruns must be seen when they happen.
bool SkelcastPolicy::has_promoted_jobs(const Machine& machine) const {
  for (ClassIndex pool = 0; pool < machine.pools(); ++pool) {
    const auto is_promoted = [&](const RunningJob& job) { return machine.starts()[job.job].promoted; };
    if (std::ranges::any_of(machine.pool(pool).running(), is_promoted)) return true;
  }
  return false;
}

/// Only what any promotion needs. The plan decides.
bool SkelcastPolicy::may_fill_a_gap(const Machine& machine, core::Instant now) const {
  for (ClassIndex pool = 0; pool < machine.pools() && options_.settings.promotion; ++pool) {
    const std::optional<Reservation>& reservation = machine.reservation(pool);
    const auto fits = [&](const WaitingJob& job) {
      if (!machine.pool(pool).free().holds(job.needs)) return false;
      const core::Prediction* answer = core::prediction_on(known_[job.job]->forecast.answers, id_of(pool));
      return answer != nullptr && answer->runtime.median <= reservation->start - now &&
             answer->runtime.quantile(0.9) <= reservation->start - now;
    };
    if (reservation && std::ranges::any_of(machine.queue(), fits)) return true;
  }
  return false;
}

void SkelcastPolicy::observe(Machine& machine, core::Instant now, bool backfill_has_run) {
  jobs_.waiting.clear();
  jobs_.running.clear();
  for (const WaitingJob& waiting : machine.queue()) {
    if (jobs_.waiting.size() == kBackfillDepth) break;
    Known& known = *known_[waiting.job];
    const std::uint32_t ended = ended_[core::raw(known.request.user)];
    if (std::exchange(known.forecast_after, ended) != ended) predict(waiting.job, known);
    jobs_.waiting.push_back(
        {.id = core::JobId{waiting.job},
         .request = &known.request,
         .may = &known.may,
         .fit = known.fit,
         .predictions = known.forecast.answers,
         .waited = now - workload_->jobs[waiting.job].submitted,
         .placed_on = waiting.only_on ? std::optional{id_of(*waiting.only_on)} : std::nullopt,
         .moves = known.moves,
         // Slurm fills freed processors long before a daemon could see them.
         .may_boost = backfill_has_run,
         .inputs_checked = workload_->jobs[waiting.job].inputs_checked,
         .penalised = overruns_.penalised(known.request.user, now),
         .cache = &known.credit});
  }
  for (ClassIndex node_class = 0; node_class < machine.pools(); ++node_class) {
    const Pool& pool = machine.pool(node_class);
    const scheduling::NodeSet& nodes = cluster_.classes()[node_class].members;
    state_.nodes[node_class].allocated_cpus = state_.nodes[node_class].cpus - pool.free().processors;
    for (const RunningJob& running : pool.running()) {
      const Known& known = *known_[running.job];
      const core::Prediction* answer = core::prediction_on(known.forecast.answers, id_of(node_class));
      jobs_.running.push_back({core::JobId{running.job}, &nodes, running.takes.processors,
                               now - running.started, known.request.time_limit,
                               answer != nullptr ? std::optional{answer->runtime} : std::nullopt,
                               known.promotion});
    }
    const std::optional<Reservation>& reservation = machine.reservation(node_class);
    if (!reservation || !backfill_has_run) continue;
    const auto blocked =
        std::ranges::find(jobs_.waiting, core::JobId{reservation->job}, &scheduling::WaitingJob::id);
    if (blocked == jobs_.waiting.end()) continue;
    blocked->nodes = &nodes;
    blocked->planned_start = reservation->start;
  }
}

void SkelcastPolicy::plan_and_apply(Machine& machine, core::Instant now, bool backfill_has_run) {
  observe(machine, now, backfill_has_run);
  const scheduling::Plan plan = scheduling::plan(cluster_, jobs_, {}, policy_, now);
  policy_.longest_wait = plan.longest_wait;
  for (const core::JobId job : plan.overran) {
    Known& known = *known_[core::raw(job)];
    if (!std::exchange(known.overran, true)) overruns_.record_broken_promotion(known.request.user, now);
  }
  std::vector<JobIndex> promoted;
  auto waiting = machine.queue().begin();
  for (const scheduling::Decision& decision : plan.decisions) {
    const core::Instant submitted = workload_->jobs[waiting->job].submitted;
    known_[waiting->job]->moves = decision.moves;
    known_[waiting->job]->promotion = decision.promotion;
    waiting->only_on = decision.placed_on ? std::optional{core::raw(*decision.placed_on) - 1} : std::nullopt;
    if (now >= submitted + options_.bonus_delay) waiting->site_factor = decision.site_factor;
    if (decision.promotion) promoted.push_back(waiting->job);
    ++waiting;
  }
  for (const JobIndex job : promoted) machine.promote(job, *known_[job]->promotion, now);
  machine.reorder();
}

}  // namespace skelcast::simulator
