#include "daemon/steering/promoter.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <charconv>

#include "core/hostlist.hpp"
#include "daemon/steering/broken_promotions.hpp"
#include "daemon/steering/gaps.hpp"

namespace skelcast::daemon {
namespace {

constexpr std::string_view kGuardPrefix = "skelcast_";

/// Should the daemon die, a guard delays the blocked job by this much at most, and then lapses.
constexpr std::chrono::seconds kGuardLength{10};

/// Slurm starts a promoted job within a second or two. One that it does not start is put back.
constexpr std::chrono::seconds kPromotionPatience{15};
constexpr std::chrono::minutes kRestAfterFailedPromotion{5};

constexpr std::size_t kMaxPromotionCandidates = 256;

std::string guard_name(core::JobId blocked) { return fmt::format("{}{}", kGuardPrefix, core::raw(blocked)); }

std::optional<core::JobId> guarded_job(std::string_view name) {
  if (!name.starts_with(kGuardPrefix)) return std::nullopt;
  std::uint32_t id = 0;
  const auto [end, error] = std::from_chars(name.data() + kGuardPrefix.size(), name.data() + name.size(), id);
  if (error != std::errc{} || end != name.data() + name.size()) return std::nullopt;
  return core::JobId{id};
}

const core::SlurmJob* find_job(const core::ClusterState& state, core::JobId id) {
  const auto found = std::ranges::find(state.jobs, id, &core::SlurmJob::id);
  return found == state.jobs.end() ? nullptr : &*found;
}

}  // namespace

Promoter::Promoter(Context& context, TrackedJobs& jobs, scheduling::OverrunLedger& overruns)
    : context_(context), jobs_(jobs), overruns_(overruns) {
  for (const auto& [user, time] : load_broken_promotions(context.cache))
    overruns_.record_broken_promotion(user, time);
}

void Promoter::advance(const NodeMap& nodes, const Planner& planner, std::vector<PlannedJob>& queue) {
  if (!std::exchange(has_adopted_, true)) adopt_reservations(nodes);
  const bool enabled = context_.settings().promotion && context_.settings().mode != core::Mode::off;
  if (!enabled || !context_.active()) guards_.clear();
  retire_finished(nodes);

  const std::vector<const PlannedJob*> blocked =
      enabled ? blocked_jobs(queue) : std::vector<const PlannedJob*>{};
  for (const PlannedJob* job : blocked) {
    NodeSet claimed_by_others = nodes.none();
    for (const PlannedJob* other : blocked) {
      if (other != job) claimed_by_others |= nodes.set_of(other->slurm->nodes);
    }
    for (const auto& [id, guard] : guards_) {
      if (id != job->slurm->id) claimed_by_others |= nodes.set_of(guard.nodes);
    }
    fill_gap(*job, claimed_by_others, nodes, queue);
  }
  match_reservations(nodes);
  set_levers(nodes, planner, queue);
}

void Promoter::adopt_reservations(const NodeMap& nodes) {
  for (const core::SlurmReservation& reservation : nodes.state().reservations) {
    const auto blocked = guarded_job(reservation.name);
    if (!blocked) continue;
    Guard& guard = guards_[*blocked] = {reservation.start, reservation.nodes};
    for (const core::SlurmJob& job : nodes.state().jobs) {
      if (job.state != core::JobState::running || !job.mark || !job.mark->promoted) continue;
      guard.promoted.push_back(
          {job.id, nodes.names_of(nodes.set_of(job.nodes)), job.start.value_or(nodes.state().now)});
      guard.nodes = nodes.names_of(nodes.set_of(guard.nodes) | nodes.set_of(job.nodes));
    }
  }
}

void Promoter::retire_finished(const NodeMap& nodes) {
  const core::Instant now = nodes.state().now;
  std::erase_if(resting_, [&](const auto& entry) { return entry.second < now; });
  for (auto& [blocked_id, guard] : guards_) {
    const core::SlurmJob* blocked = find_job(nodes.state(), blocked_id);
    const bool is_blocked = blocked != nullptr && blocked->state == core::JobState::pending;
    // Lifted ahead of time, so that the guard itself never stands in the blocked job's way.
    const bool is_due = now + context_.settings().interval >= guard.start;
    std::erase_if(guard.promoted, [&, start = guard.start](const Promoted& promoted) {
      const core::SlurmJob* job = find_job(nodes.state(), promoted.job);
      if (job == nullptr || job->state == core::JobState::ended || !is_blocked) return true;
      if (job->state == core::JobState::pending) {
        if (now <= promoted.since + kPromotionPatience && !is_due) return false;
        resting_[job->id] = now + kRestAfterFailedPromotion;
        return true;
      }
      if (now < start) return false;
      overruns_.record_broken_promotion(job->user, now);
      store_broken_promotion(context_.cache, {job->user, now});
      if (const auto tracked = jobs_.find(job->id); tracked != jobs_.end()) {
        tracked->second.journal(
            {now, core::ActionKind::promotion, true, "promoted", "overran",
             "it outlasted the gap and runs on; its owner's jobs get no bonus for a while"});
      }
      return true;
    });
  }
  std::erase_if(guards_, [](const auto& entry) { return entry.second.promoted.empty(); });
}

bool Promoter::may_promote(const PlannedJob& job, const core::SlurmJob& blocked, const NodeMap& nodes) const {
  const core::SlurmJob& slurm = *job.slurm;
  const auto is_promoted = [&](const auto& entry) {
    return std::ranges::find(entry.second.promoted, slurm.id, &Promoted::job) != entry.second.promoted.end();
  };
  // The same partitions mean the same priority tier, which no site factor can cross.
  return job.steerable() && slurm.id != blocked.id && slurm.partitions == blocked.partitions &&
         !job.standing.penalised && job.standing.runtime && (!slurm.array || slurm.array_task) &&
         !resting_.contains(slurm.id) && slurm::may_narrow(slurm) && !slurm::factor_set_by_hand(slurm) &&
         nodes.fit(slurm).certain && std::ranges::none_of(guards_, is_promoted);
}

void Promoter::fill_gap(const PlannedJob& blocked_job, const NodeSet& claimed_by_others, const NodeMap& nodes,
                        std::vector<PlannedJob>& queue) {
  const core::SlurmJob& blocked = *blocked_job.slurm;
  const core::Instant now = nodes.state().now;
  const auto existing = guards_.find(blocked.id);
  Guard guard = existing != guards_.end()
                    ? existing->second
                    : Guard{*blocked.start, nodes.names_of(nodes.set_of(blocked.nodes))};
  const NodeSet planned = nodes.set_of(guard.nodes);
  NodeSet lent = nodes.none();
  double risk_taken = 0;
  for (const Promoted& promoted : guard.promoted) {
    lent |= nodes.set_of(promoted.nodes);
    risk_taken += promoted.overrun_chance;
  }
  // The gap ends when the jobs in the way are expected to, which is often well before their limits.
  const std::optional<core::Instant> until = expected_start(planned, guard.start, lent, nodes, jobs_);
  if (!until) return;

  for (const MappedClass& mapped : nodes.classes()) {
    const NodeSet room =
        (planned & mapped.members & nodes.usable()) - lent - claimed_by_others - mapped.outliers;
    scheduling::Gap gap = gap_on(room, *until, nodes);
    if (gap.nodes.empty()) continue;
    gap.risk_taken = risk_taken;
    std::vector<scheduling::PromotionCandidate> candidates;
    for (const PlannedJob& job : queue) {
      if (!job.slurm->eligible || candidates.size() == kMaxPromotionCandidates) break;
      // Slurm's own backfill sees to a job whose limit ends before the planned start.
      if (!may_promote(job, blocked, nodes) || now + job.slurm->time_limit <= guard.start) continue;
      if (auto candidate = candidate_on(mapped, room, job, nodes))
        candidates.push_back(std::move(*candidate));
    }
    for (const scheduling::Promotion& promotion : scheduling::choose_promotions(gap, candidates)) {
      NodeSet chosen = nodes.none();
      for (const std::uint32_t index : promotion.nodes) chosen.set(index);
      PlannedJob& job =
          *std::ranges::find(queue, promotion.job, [](const auto& each) { return each.slurm->id; });
      // The prediction rests on the inputs, and a waiting job's may have been edited.
      job.tracked->wants_fingerprint = job.tracked->fingerprint_is_stale(now);
      if (job.tracked->wants_fingerprint) continue;
      job.promotion_reason = fmt::format(
          "it should end within {}, and {} can stand idle for {} until job {} starts",
          core::format_duration(promotion.upper_bound), core::compress_hostlist(nodes.names_of(chosen)),
          core::format_duration(gap.length), core::raw(blocked.id));
      if (!context_.active()) {
        job.tracked->journal({now, core::ActionKind::promotion, false, "", "promoted", job.promotion_reason});
        resting_[promotion.job] = guard.start;
        continue;
      }
      guard.promoted.push_back({promotion.job, nodes.names_of(chosen), now, promotion.overrun_chance});
      guards_[blocked.id] = guard;
      risk_taken += promotion.overrun_chance;
    }
  }
}

void Promoter::match_reservations(const NodeMap& nodes) {
  const core::ClusterState& state = nodes.state();
  std::map<std::string, const core::SlurmReservation*> unwanted;
  for (const core::SlurmReservation& reservation : state.reservations) {
    if (is_guard(reservation)) unwanted[reservation.name] = &reservation;
  }
  for (auto& [blocked, guard] : guards_) {
    NodeSet guarded = nodes.set_of(guard.nodes);
    // A node is open only until its promoted job starts. Were it left open, any job could have it as that
    // ends.
    for (const Promoted& promoted : guard.promoted) {
      const core::SlurmJob* job = find_job(state, promoted.job);
      if (job != nullptr && job->state == core::JobState::pending) guarded -= nodes.set_of(promoted.nodes);
    }
    if (guarded.none() || state.now + context_.settings().interval >= guard.start) continue;
    const core::SlurmReservation wanted{guard_name(blocked), nodes.names_of(guarded), guard.start,
                                        guard.start + kGuardLength};
    const auto present = unwanted.extract(wanted.name);
    if (present && nodes.set_of(present.mapped()->nodes) == guarded) continue;
    try {
      context_.slurm.reserve(wanted);
    } catch (const slurm::SlurmError& error) {
      spdlog::warn("{}; promoting nothing ahead of job {}", error.what(), core::raw(blocked));
      std::erase_if(guard.promoted, [&](const Promoted& promoted) {
        const core::SlurmJob* job = find_job(state, promoted.job);
        if (job != nullptr && job->state != core::JobState::pending) return false;
        resting_[promoted.job] = state.now + kRestAfterFailedPromotion;
        return true;
      });
      continue;
    }
    if (const auto tracked = jobs_.find(blocked); tracked != jobs_.end()) {
      tracked->second.journal({state.now, core::ActionKind::reservation, true,
                               present ? core::compress_hostlist(present.mapped()->nodes) : "",
                               core::compress_hostlist(wanted.nodes),
                               "protects its planned start at " + core::format_instant(guard.start)});
    }
  }
  for (const auto& [name, reservation] : unwanted) context_.slurm.release(name);
}

void Promoter::set_levers(const NodeMap& nodes, const Planner& planner,
                          std::vector<PlannedJob>& queue) const {
  if (guards_.empty()) return;
  std::uint32_t highest_priority = 0;
  for (const PlannedJob& job : queue) {
    const bool is_promoted = job.slurm->mark && job.slurm->mark->promoted;
    if (job.slurm->eligible && !is_promoted)
      highest_priority = std::max(highest_priority, job.slurm->priority);
  }
  for (const auto& [blocked, guard] : guards_) {
    for (const Promoted& promoted : guard.promoted) {
      const auto job =
          std::ranges::find(queue, promoted.job, [](const auto& each) { return each.slurm->id; });
      const NodeSet chosen = nodes.set_of(promoted.nodes);
      const MappedClass* node_class = nodes.class_of(chosen);
      if (job == queue.end() || node_class == nullptr) continue;
      const std::int64_t own_priority = std::int64_t{job->slurm->priority} - job->slurm->site_factor;
      job->standing.promotion = {static_cast<std::uint32_t>(std::max<std::int64_t>(own_priority, 0)),
                                 highest_priority};
      job->levers = {planner.site_factor(job->standing), true, node_class->description.id,
                     core::compress_hostlist(nodes.names_of(~chosen))};
    }
  }
}

}  // namespace skelcast::daemon
