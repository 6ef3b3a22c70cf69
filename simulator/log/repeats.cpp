#include "simulator/log/repeats.hpp"

#include <fmt/format.h>

namespace skelcast::simulator::log {

void Repeats::note(const LoggedJob& job, std::string_view cluster, std::string_view id, std::size_t dump) {
  Seen& seen = seen_.emplace_back(Seen::never);
  if (id.empty()) return;
  // Slurm reuses job ids, and a requeued job keeps its own, so an id alone does not tell one run.
  const core::Digest submission =
      core::digest_of(fmt::format("{} {} {} {}", job.user, core::unix_time(job.submitted), cluster, id));
  const Run run{job.started, job.started + job.elapsed};
  const auto [same, is_new] =
      dump_of_run_.try_emplace(submission.with(core::unix_time(run.started)).with(job.elapsed.count()), dump);
  if (!is_new) {
    seen = same->second == dump ? Seen::in_this_dump : Seen::in_an_earlier_dump;
    return;
  }
  const auto [first, is_first] = first_run_of_submission_.try_emplace(submission, run);
  if (!is_first && run.started < first->second.ended && first->second.started < run.ended)
    ids_are_shared_ = true;
}

std::size_t Repeats::remove_from(std::vector<LoggedJob>& jobs) const {
  std::size_t kept = 0;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (seen_[index] == Seen::never || (seen_[index] == Seen::in_this_dump && ids_are_shared_))
      jobs[kept++] = jobs[index];
  }
  jobs.resize(kept);
  return seen_.size() - kept;
}

}  // namespace skelcast::simulator::log
