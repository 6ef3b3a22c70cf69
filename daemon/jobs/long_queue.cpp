#include "daemon/jobs/long_queue.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/files.hpp"

namespace skelcast::daemon {
namespace {

/// Shared out between the partitions. Slurm's backfill looks at 500 jobs by default.
constexpr std::size_t kHeadOfQueue = 512;
constexpr std::size_t kLeastHeadOfPartition = 32;
/// They may be overdue.
constexpr std::size_t kOldest = 64;
/// These take up new evidence, and whatever changed that the index does not show.
constexpr std::size_t kInTurn = 256;
/// At a site with no more running jobs than this, an end is seen before the index shows it.
constexpr std::size_t kRunningInTurn = 512;
/// Beside the running jobs. Past that, few new or changed ones are taken up until these have been dealt with.
constexpr std::size_t kMostWaitingInAPass = 2560;
constexpr std::size_t kLeastTakenUp = 128;

bool needs_attention(const TrackedJob& job) {
  const core::SlurmJob& slurm = job.slurm;
  const bool is_unsaved = job.unsaved && job.may.watch;
  if (slurm.state != core::JobState::pending) return !job.is_settled || is_unsaved;
  const bool is_unpredicted =
      job.may.watch && (job.stage == Stage::unread || job.predicted_from == core::Digest{});
  return is_unsaved || is_unpredicted || job.inputs.is_being_read || job.inputs.is_wanted ||
         slurm.narrowed() || slurm.mark.promotion || job.awaits_update();
}

/// The cache has the words, the next listing has the texts, and the script can be read again.
void shed_weight(TrackedJob& job) {
  const auto release = [](auto&... parts) { (std::remove_reference_t<decltype(parts)>{}.swap(parts), ...); };
  for (core::Prediction& prediction : job.record.predictions) release(prediction.basis);
  release(job.record.evidence, job.record.actions, job.slurm.admin_comment, job.slurm.work_dir,
          job.recognised);
}

void add_foremost(std::vector<const core::IndexedJob*>& jobs, std::size_t count,
                  std::uint32_t core::IndexedJob::*measure, std::vector<core::JobId>& chosen) {
  const auto end = jobs.begin() + static_cast<std::ptrdiff_t>(std::min(count, jobs.size()));
  std::ranges::nth_element(jobs, end, {}, [&](const core::IndexedJob* job) {
    return std::pair{~(job->*measure), job->job};
  });
  std::ranges::transform(jobs.begin(), end, std::back_inserter(chosen), &core::IndexedJob::job);
}

}  // namespace

LongQueue::LongQueue(Context& context, TrackedJobs& jobs, const core::Snapshot& last)
    : context_(context), jobs_(jobs) {
  for (const core::SteeredJob& entry : last.jobs)
    (entry.has_only_a_factor() ? changed_ : urgent_).insert(entry.job);
}

bool LongQueue::read_index() {
  const std::filesystem::path file = context_.settings().job_index_file();
  const uid_t writer = ::geteuid() == 0 ? core::raw(context_.configuration.slurm_user) : ::geteuid();
  if (::mkdir(file.parent_path().c_str(), 0700) == 0 || errno == EEXIST)
    std::ignore = ::lchown(file.parent_path().c_str(), writer, static_cast<gid_t>(-1));
  std::error_code absent;
  const auto written = std::filesystem::last_write_time(file, absent);
  if (absent || !context_.configuration.has_site_factor_plugin) return false;
  if (std::exchange(index_written_, written) != written)
    take_index(core::decode_job_index(core::read_owned_file(file, writer, core::kMaxJobIndexBytes)));
  if (context_.clock.now() < index_.expires) return true;
  std::filesystem::remove(file);
  return false;
}

bool LongQueue::is_known(const core::IndexedJob& line) const {
  const auto found = aside_.find(line.job);
  if (found == aside_.end()) {
    const auto listed = jobs_.find(line.job);
    return line.is_pending && listed != jobs_.end() && listed->second.slurm.state == core::JobState::pending;
  }
  const core::SlurmJob& job = found->second.slurm;
  return line.is_pending == (job.state == core::JobState::pending) &&
         line.is_ready == (job.waits_for == core::Wait::nodes && line.is_pending);
}

void LongQueue::take_index(core::JobIndex next) {
  auto before = index_.jobs.begin();
  const auto pass_those_gone = [&](auto is_gone) {
    for (; before != index_.jobs.end() && is_gone(before->job); ++before) changed_.insert(before->job);
  };
  for (const core::IndexedJob& job : next.jobs) {
    pass_those_gone([&](core::JobId id) { return id < job.job; });
    const bool was_there = before != index_.jobs.end() && before->job == job.job;
    if (was_there ? before->stamp != job.stamp : !is_known(job))
      (job.is_pending ? changed_ : urgent_).insert(job.job);
    if (was_there) ++before;
  }
  pass_those_gone([](core::JobId /*id*/) { return true; });
  index_ = std::move(next);
  context_.health.plugin_lock_time = index_.locked;
  // Once ids have come round again, new jobs are found by the next index.
  if (!index_.jobs.empty()) newest_ = std::max(newest_, index_.jobs.back().job);
  choose_head();
}

void LongQueue::choose_head() {
  std::vector<const core::IndexedJob*> ready;
  std::map<std::uint32_t, std::vector<const core::IndexedJob*>> by_partition;
  for (const core::IndexedJob& job : index_.jobs) {
    if (job.is_ready) by_partition[job.partitions].push_back(ready.emplace_back(&job));
  }
  head_.clear();
  add_foremost(ready, kOldest, &core::IndexedJob::waited, head_);
  for (auto& [partitions, jobs] : by_partition)
    add_foremost(jobs, std::max(kHeadOfQueue / by_partition.size(), kLeastHeadOfPartition),
                 &core::IndexedJob::priority, head_);
  std::ranges::sort(head_);
}

/// Each has its turn well before Slurm would forget it, however late the index is.
std::size_t LongQueue::share_of_running(std::size_t running) const {
  const core::Seconds remembered = context_.configuration.min_job_age;
  const double share =
      remembered > core::Seconds{0} ? std::min(2 * context_.settings().interval / remembered, 1.0) : 0;
  return std::max(kRunningInTurn, static_cast<std::size_t>(std::ceil(share * static_cast<double>(running))));
}

std::optional<std::vector<core::JobId>> LongQueue::choose(std::vector<core::JobId> own) {
  is_long_ = false;
  if (!read_index()) return std::nullopt;
  is_long_ = true;
  std::vector<core::JobId> chosen = std::move(own);
  std::size_t waiting = 0;
  std::vector<core::JobId> running;
  for (auto& [id, job] : jobs_) {
    const std::optional<core::Promotion>& promotion = job.slurm.mark.promotion;
    const bool can_wait = !std::exchange(job.is_to_be_listed, false) && !promotion;
    (job.slurm.state == core::JobState::running && can_wait ? running : chosen).push_back(id);
    if (promotion) chosen.push_back(promotion->ahead_of);
    waiting += job.slurm.state == core::JobState::pending ? 1 : 0;
  }
  std::ranges::rotate(running, std::ranges::upper_bound(running, last_running_in_turn_));
  running.resize(std::min(running.size(), share_of_running(running.size())));
  if (!running.empty()) last_running_in_turn_ = running.back();
  chosen.insert(chosen.end(), running.begin(), running.end());
  chosen.insert(chosen.end(), urgent_.begin(), urgent_.end());
  chosen.insert(chosen.end(), head_.begin(), head_.end());
  const std::size_t room =
      std::max((kMostWaitingInAPass - std::min(waiting, kMostWaitingInAPass)) / 2, kLeastTakenUp);
  // Ids are given out in order, so new jobs are asked for before any index has them.
  for (std::uint32_t step = 1; step <= room; ++step) chosen.push_back(core::JobId{core::raw(newest_) + step});
  auto next = aside_.upper_bound(last_in_turn_);
  for (std::size_t count = 0; count < kInTurn && next != aside_.end(); ++count, ++next)
    chosen.push_back(next->first);
  last_in_turn_ = next == aside_.end() ? core::JobId{} : chosen.back();
  std::copy_n(changed_.begin(), std::min(room, changed_.size()), std::back_inserter(chosen));
  std::ranges::sort(chosen);
  chosen.erase(std::ranges::unique(chosen).begin(), chosen.end());
  return chosen;
}

void LongQueue::count(const TrackedJob& job, int sign) {
  if (!job.may.watch || job.slurm.state != core::JobState::pending) return;
  waiting_aside_ += sign;
  predicted_aside_ += job.record.predictions.empty() ? 0 : sign;
}

void LongQueue::take_up(const core::ClusterState& state) {
  const auto bring_back = [&](core::JobId id) {
    changed_.erase(id);
    urgent_.erase(id);
    auto node = aside_.extract(id);
    if (!node) return;
    TrackedJob& job = node.mapped();
    count(job, -1);
    if (auto stored = job.may.watch ? context_.cache.find_job(id) : std::nullopt) {
      job.record.predictions = std::move(stored->predictions);
      job.record.evidence = std::move(stored->evidence);
      job.record.actions = std::move(stored->actions);
    }
    jobs_.insert(std::move(node));
  };
  // A listed job's own record then replaces this reckoning.
  const core::Seconds passed = state.now - std::exchange(last_listing_, state.now);
  for (auto& [id, job] : jobs_) {
    if (job.slurm.state == core::JobState::running && !job.slurm.is_halted) job.slurm.elapsed += passed;
  }
  if (state.asked_for) std::ranges::for_each(*state.asked_for, bring_back);
  for (const core::SlurmJob& job : state.jobs) newest_ = std::max(newest_, job.id);
  if (state.asked_for) return;
  while (!aside_.empty()) bring_back(aside_.begin()->first);
  changed_.clear();
  urgent_.clear();
  // Any change since the last index has now been seen, and may have been undone by the next.
  index_ = {};
  index_written_ = {};
}

void LongQueue::set_aside() {
  for (auto entry = jobs_.begin(); is_long_ && entry != jobs_.end();) {
    auto& [id, job] = *entry++;
    if (needs_attention(job) || std::ranges::binary_search(head_, id)) continue;
    shed_weight(job);
    count(job, 1);
    aside_.insert(jobs_.extract(id));
  }
}

void LongQueue::add_to_counts() {
  context_.health.pending_jobs += waiting_aside_;
  context_.health.predicted_jobs += predicted_aside_;
}

TrackedJobs& LongQueue::jobs_set_aside() {
  if (is_long_ && aside_.size() + jobs_.size() + kMostWaitingInAPass < index_.jobs.size())
    throw std::runtime_error("skelcastd is still reading the queue; try again in a few minutes");
  auto line = index_.jobs.begin();
  for (auto& [id, job] : aside_) {
    while (line != index_.jobs.end() && line->job < id) ++line;
    if (line == index_.jobs.end() || line->job != id) continue;
    job.slurm.priority = line->priority;
    job.slurm.site_factor = job.slurm.mark.site_factor = line->site_factor;
  }
  return aside_;
}

}  // namespace skelcast::daemon
