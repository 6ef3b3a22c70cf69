#include "slurm_plugin/site_factor/factor_table.hpp"

#include <algorithm>
#include <utility>

#include "core/job/mark.hpp"

namespace skelcast::plugin {
namespace {

/// The daemon reads the queue a little before it writes the snapshot.
constexpr std::chrono::seconds kPassAllowance{2};

}  // namespace

FactorTable::FactorTable(std::vector<core::JobFactor> factors, core::Instant written)
    : factors_(std::move(factors)), written_(written) {}

std::optional<FactorChange> FactorTable::change_for(const QueuedJob& job) const {
  const auto entry = std::ranges::lower_bound(factors_, job.id, {}, &core::JobFactor::job);
  const bool listed = entry != factors_.end() && entry->job == job.id;
  const std::int32_t wanted = listed ? entry->site_factor : 0;
  if (wanted == job.site_factor) return std::nullopt;

  // job_submit gave it a factor, and the daemon has not seen it yet.
  if (!listed && written_ && job.submitted + kPassAllowance >= *written_) return std::nullopt;

  auto mark = core::find_mark(job.admin_comment);
  if (!mark || mark->role != core::JobRole::user) return std::nullopt;
  const bool set_by_hand = mark->site_factor != job.site_factor;
  // A promotion is the daemon's to end, but its unbounded boost must not outlive the daemon.
  if (set_by_hand || (mark->promoted && written_)) return std::nullopt;

  mark->site_factor = wanted;
  return FactorChange{.site_factor = wanted, .admin_comment = core::with_mark(job.admin_comment, *mark)};
}

}  // namespace skelcast::plugin
