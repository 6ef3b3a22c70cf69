// slurmctld's own job records and locks. Their layout is private to each Slurm version, so this is the one
// part of Skelcast that needs Slurm's source tree.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.hpp"
#include "core/job_index.hpp"
#include "core/time.hpp"

struct job_record;

namespace skelcast::plugin {

/// Valid while the lock under which it was found is held.
class JobRecord {
 public:
  explicit JobRecord(job_record& record) : record_(&record) {}

  [[nodiscard]] core::JobId id() const;
  [[nodiscard]] core::UserId user() const;
  [[nodiscard]] bool is_pending() const;
  /// Held, with no begin time of its own still to come.
  [[nodiscard]] bool waits_for_release(core::Instant now) const;
  [[nodiscard]] std::string_view admin_comment() const;
  [[nodiscard]] std::string_view excluded_nodes() const;
  [[nodiscard]] bool excludes_a_lost_node() const;
  /// Without NICE_OFFSET.
  [[nodiscard]] std::int32_t site_factor() const;

  /// Moves the job's priority by as much as its factor, unless it is held or its priority was set by hand.
  void set_site_factor(std::int32_t factor, const std::string& admin_comment);
  void set_excluded_nodes(const std::string& hostlist);
  /// Moves variables from the control environment to the one that srun and salloc get with their allocation,
  /// as burst buffer plugins set theirs.
  void pass_to_client(std::string_view name_prefix);

 private:
  job_record* record_;
};

/// These are for a thread that holds none of slurmctld's locks.
void with_configuration_lock(const std::function<void()>& work);
void for_each_pending_job(const std::function<void(JobRecord&)>& visit);
void for_each_pending_job(std::span<const core::JobId> among, const std::function<void(JobRecord&)>& visit);
/// In no order. None for a short queue, and on a backup controller, whose records may be stale.
[[nodiscard]] std::vector<core::IndexedJob> index_long_queue(const std::stop_token& stop);
void delete_reservations(const std::function<bool(std::string_view name)>& unwanted);

/// For how long those have held the lock on jobs.
[[nodiscard]] core::Seconds time_locked();

}  // namespace skelcast::plugin
