#include "daemon/steering/queue.hpp"

#include <algorithm>
#include <tuple>

#include "core/hostlist.hpp"

namespace skelcast::daemon {
namespace {

bool is_ready(const TrackedJob& job, core::Instant now) {
  return job.slurm.waits_for == core::Wait::nodes && (job.slurm.begin <= now || job.is_deferred(now));
}

/// Inputs are read again at every pass or so. Some passes' grace keeps a slow reading from widening a job.
bool has_checked_inputs(const TrackedJob& job, core::Instant now, core::Seconds interval) {
  const core::Seconds grace{job.slurm.waits_for == core::Wait::release ? 120 : 5};
  const std::optional<core::Instant>& checked = job.record.features.work.checked;
  return checked && is_vouched_for(job) && job.inputs.last_read >= job.inputs.due_since &&
         now - *checked <= 2 * interval + grace;
}

}  // namespace

bool is_vouched_for(const TrackedJob& job) {
  const core::Seconds limit = job.slurm.request.time_limit;
  const auto fits = [&](const core::Prediction& each) {
    return limit == core::Seconds{0} || 2 * each.runtime.high() <= limit;
  };
  return job.inputs.precedent == Precedent::same ||
         (job.inputs.precedent == Precedent::between && std::ranges::all_of(job.record.predictions, fits));
}

scheduling::WaitingJob describe_waiting(const TrackedJob& job, const Context& context,
                                        const scheduling::NodeMap& nodes) {
  const core::SlurmJob& slurm = job.slurm;
  const core::Instant now = nodes.state().now;
  const bool ready = is_ready(job, now);
  // Only the plugins can have a held job's inputs checked as it is released, or end a promotion without us.
  const bool has_plugin = context.configuration.has_site_factor_plugin;
  const bool is_watched_until_start = ready || (slurm.waits_for == core::Wait::release && has_plugin);
  const bool has_odd_exclusions =
      !slurm.request.excluded_nodes.empty() && core::names_in(slurm.request.excluded_nodes).empty();
  return {.id = slurm.id,
          .request = &slurm.request,
          .may = &job.may,
          .fit = &nodes.fit(slurm.request),
          .predictions = job.record.predictions,
          .ready = ready,
          .waited = ready ? std::max<core::Seconds>(now - slurm.begin, core::Seconds{0}) : core::Seconds{0},
          .priority = slurm.priority,
          .site_factor = slurm.site_factor,
          .nodes = &nodes.set_of(slurm.nodes),
          .planned_start = slurm.start,
          .placed_on = context.active() ? slurm.mark.placed_on : job.intended.placed_on,
          .promotion = slurm.mark.promotion,
          .moves = context.active() ? slurm.mark.moves : job.intended.moves,
          .may_narrow = is_watched_until_start && !slurm.exclusions_set_by_hand() && !has_odd_exclusions,
          .may_boost = has_plugin && !context.configuration.priority_preempts && !slurm.factor_set_by_hand(),
          .inputs_checked = has_checked_inputs(job, now, context.settings().interval),
          .copies = slurm.copies};
}

Queue describe_queue(const Context& context, std::initializer_list<TrackedJobs*> all_jobs,
                     const scheduling::OverrunLedger& overruns, const scheduling::LongestWait& longest_wait,
                     const scheduling::NodeMap& nodes) {
  const core::SlurmConfiguration& site = context.configuration;
  const core::Instant now = nodes.state().now;
  Queue queue{.policy = {{site.age_weight, site.max_age, site.largest_other_weight},
                         site.priority_preempts ? core::Seconds{0} : context.settings().max_bonus,
                         context.settings().interval,
                         longest_wait}};
  std::vector<scheduling::WaitingJob> waiting;
  std::vector<std::tuple<bool, std::uint32_t, std::uint32_t, core::JobId, std::size_t, TrackedJob*>> order;
  const auto add = [&](TrackedJob& job) {
    const core::SlurmJob& slurm = job.slurm;
    if (slurm.state == core::JobState::running) {
      queue.jobs.running.push_back({slurm.id, &nodes.set_of(slurm.nodes), slurm.allocated_processors,
                                    slurm.elapsed, slurm.request.time_limit,
                                    job.runtime_on(job.record.ran_on), slurm.mark.promotion});
    }
    if (slurm.state != core::JobState::pending) return;
    scheduling::WaitingJob& described = waiting.emplace_back(describe_waiting(job, context, nodes));
    described.penalised = overruns.penalised(slurm.request.user, now);
    if (described.promotion)
      described.nodes =
          &queue.promoted_to.emplace_back(described.fit->nodes - nodes.set_of(slurm.excluded_nodes));
    order.emplace_back(!described.ready, ~described.fit->priority_tier, ~slurm.priority, slurm.id,
                       order.size(), &job);
  };
  for (TrackedJobs* jobs : all_jobs) {
    for (auto& [id, job] : *jobs) add(job);
  }
  std::ranges::sort(order);
  for (const auto& [is_held, tier, priority, id, index, job] : order) {
    queue.jobs.waiting.push_back(waiting[index]);
    queue.tracked.push_back(job);
  }
  return queue;
}

}  // namespace skelcast::daemon
