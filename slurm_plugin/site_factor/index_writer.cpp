#include "slurm_plugin/site_factor/index_writer.hpp"

#include <unistd.h>

#include <algorithm>
#include <utility>

#include "core/files.hpp"
#include "slurm_plugin/controller/job_records.hpp"

namespace skelcast::plugin {

void IndexWriter::tick(const core::Settings& settings, const std::stop_token& stop) {
  using Steady = std::chrono::steady_clock;
  if (Steady::now() < next_) return;
  const auto pause_for = [&](core::Seconds pause) {
    next_ = Steady::now() + std::chrono::ceil<Steady::duration>(pause);
  };
  pause_for(settings.interval);
  const std::filesystem::path file = settings.job_index_file();
  if (::access(file.parent_path().c_str(), W_OK) != 0) return;

  const core::Seconds locked_before = time_locked();
  core::JobIndex index{.jobs = index_long_queue(stop)};
  if (stop.stop_requested()) return;
  if (index.jobs.empty() && std::exchange(has_written_, false)) std::filesystem::remove(file);
  if (index.jobs.empty()) return;

  constexpr int kPausePerTimeLocked = 400;
  constexpr std::chrono::seconds kLongestPause{60};
  // slurmctld may be slow to give up its locks, and the daemon would then list every job.
  constexpr std::chrono::seconds kPatience{30};
  index.locked = time_locked();
  const auto pause =
      std::max(settings.interval,
               std::min<core::Seconds>(kPausePerTimeLocked * (index.locked - locked_before), kLongestPause));
  pause_for(pause);
  index.expires = core::now() + std::chrono::ceil<std::chrono::seconds>(2 * pause) + kPatience;
  std::ranges::sort(index.jobs, {}, &core::IndexedJob::job);
  core::replace_file(file, core::encode_job_index(index), 0600);
  has_written_ = true;
}

}  // namespace skelcast::plugin
