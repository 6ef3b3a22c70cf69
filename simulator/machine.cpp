// EASY backfill over one or more pools.
#include "simulator/machine.hpp"

#include <algorithm>
#include <utility>

namespace skelcast::simulator {
namespace {

bool ranks_before(const WaitingJob& one, const WaitingJob& other) {
  return std::pair(-one.priority(), one.job) < std::pair(-other.priority(), other.job);
}

}  // namespace

Machine::Machine(const Workload& workload, BackfillOrder order)
    : workload_(&workload),
      order_(order),
      multifactor_(workload),
      starts_(workload.jobs.size()),
      started_(workload.jobs.size()) {
  for (const Resources size : workload.pools()) pools_.emplace_back(size);
  reservations_.resize(pools_.size());
}

void Machine::submit(WaitingJob job) {
  job.needs = workload_->needs_of(job.job);
  job.home = workload_->home_of(job.job);
  job.own_priority = multifactor_.priority_of(job.job);
  queue_.insert(std::ranges::upper_bound(queue_, job, ranks_before), job);
}

void Machine::recalculate(core::Instant now) {
  if (!multifactor_.recalculate(now)) return;
  for (WaitingJob& job : queue_) job.own_priority = multifactor_.priority_of(job.job);
  reorder();
}

bool Machine::may_use(const WaitingJob& job, ClassIndex node_class) const {
  return job.only_on.value_or(job.home.value_or(node_class)) == node_class &&
         workload_->allows(job.job, node_class);
}

bool Machine::has_room_for(const WaitingJob& job) const {
  for (ClassIndex node_class = 0; node_class < pools_.size(); ++node_class) {
    if (job.home.value_or(node_class) == node_class && pools_[node_class].free().holds(job.needs))
      return true;
  }
  return false;
}

bool Machine::has_room_for_any() const {
  return std::ranges::any_of(queue_, [this](const WaitingJob& job) { return has_room_for(job); });
}

void Machine::reorder() {
  if (!std::ranges::is_sorted(queue_, ranks_before)) std::ranges::sort(queue_, ranks_before);
}

std::optional<core::Instant> Machine::next_event() const {
  if (endings_.empty()) return std::nullopt;
  core::Instant next = endings_.top().first;
  for (const Pool& pool : pools_) {
    if (!pool.running().empty()) next = std::min(next, pool.running().front().planned_end);
  }
  return next;
}

std::optional<JobIndex> Machine::finish_one(core::Instant now) {
  if (endings_.empty() || endings_.top().first > now) return std::nullopt;
  const JobIndex job = endings_.top().second;
  endings_.pop();
  pools_[starts_[job].node_class].finish(job);
  multifactor_.finish(job, now);
  return job;
}

std::size_t Machine::expire(core::Instant now) {
  std::size_t promoted = 0;
  for (Pool& pool : pools_) {
    for (const RunningJob& job : pool.expire(now)) promoted += job.protects ? 1 : 0;
  }
  return promoted;
}

void Machine::schedule(core::Instant now) {
  std::ranges::fill(reservations_, std::nullopt);
  std::size_t open_classes = pools_.size();
  std::size_t position = 0;
  std::size_t last = std::min(queue_.size(), kBackfillDepth);
  for (; position < last && open_classes > 0; ++position) {
    if (try_start(queue_[position], now)) {
      last = std::min(queue_.size(), last + 1);
    } else if (try_reserve(queue_[position])) {
      --open_classes;
    }
  }
  backfill(position, last, now);

  const auto looked_at = queue_.begin() + static_cast<std::ptrdiff_t>(last);
  const auto has_started = [this](const WaitingJob& job) { return started_[job.job]; };
  queue_.erase(std::remove_if(queue_.begin(), looked_at, has_started), looked_at);
}

void Machine::backfill(std::size_t first, std::size_t last, core::Instant now) {
  std::uint32_t most_free = 0;
  for (const Pool& pool : pools_) most_free = std::max(most_free, pool.free().processors);
  if (most_free == 0) return;
  candidates_.clear();
  for (std::size_t position = first; position < last; ++position) {
    if (queue_[position].needs.processors <= most_free) candidates_.push_back(&queue_[position]);
  }
  if (order_ == BackfillOrder::shortest_first) {
    std::ranges::sort(candidates_, {},
                      [](const WaitingJob* job) { return std::pair(job->planned, job->job); });
  }
  for (const WaitingJob* job : candidates_) try_start(*job, now);
}

bool Machine::try_start(const WaitingJob& job, core::Instant now) {
  for (ClassIndex node_class = 0; node_class < pools_.size(); ++node_class) {
    if (!may_use(job, node_class) || !pools_[node_class].free().holds(job.needs)) continue;
    std::optional<Reservation>& reservation = reservations_[node_class];
    if (reservation && now + job.planned > reservation->start) {
      if (!reservation->spare.holds(job.needs)) continue;
      reservation->spare = reservation->spare - job.needs;
    }
    run(job, node_class, now, nullptr);
    return true;
  }
  return false;
}

/// On the class, of those without a reservation, where the job can start first.
bool Machine::try_reserve(const WaitingJob& job) {
  std::optional<Reservation> earliest;
  ClassIndex chosen = 0;
  for (ClassIndex node_class = 0; node_class < pools_.size(); ++node_class) {
    if (!may_use(job, node_class) || reservations_[node_class]) continue;
    pools_[node_class].lift_protection_unless_for(job.job);
    const Reservation reservation = pools_[node_class].reserve(job.job, job.needs);
    if (earliest && earliest->start <= reservation.start) continue;
    earliest = reservation;
    chosen = node_class;
  }
  if (earliest) reservations_[chosen] = earliest;
  return earliest.has_value();
}

void Machine::promote(JobIndex job, const core::Promotion& promotion, core::Instant now) {
  const auto waiting = std::ranges::find(queue_, job, &WaitingJob::job);
  run(*waiting, waiting->only_on.value(), now, &promotion);
  queue_.erase(waiting);
}

void Machine::run(const WaitingJob& job, ClassIndex node_class, core::Instant now,
                  const core::Promotion* promotion) {
  RunningJob running{.job = job.job,
                     .takes = job.needs,
                     .started = now,
                     .planned_end = now + job.planned,
                     .limit_end = now + workload_->jobs[job.job].time_limit};
  if (promotion != nullptr) {
    running.planned_end = promotion->until;
    running.protects = core::raw(promotion->ahead_of);
  }
  pools_[node_class].start(running);
  multifactor_.start(job.job, now);
  endings_.emplace(now + workload_->elapsed_on(job.job, node_class), job.job);
  starts_[job.job] = {now, node_class, promotion != nullptr};
  started_[job.job] = true;
}

}  // namespace skelcast::simulator
