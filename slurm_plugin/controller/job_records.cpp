#include "slurm_plugin/controller/job_records.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>
#include <limits>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/digest.hpp"
#include "slurm/versions.hpp"

// These C headers join a string and a macro's argument without the space that C++ asks for.
#ifdef __clang__
#pragma clang diagnostic ignored "-Wreserved-user-defined-literal"
#endif
// Since 23.11 they also name a field after the C++ keyword.
#define operator operator_field
extern "C" {
#include "config.h"
#include "src/common/xmalloc.h"
#include "src/common/xstring.h"
#include "src/slurmctld/locks.h"
#include "src/slurmctld/reservation.h"
#include "src/slurmctld/slurmctld.h"
}
#undef operator

namespace skelcast::plugin {
namespace {

std::atomic<double> seconds_locked = 0;

class ControllerLock {
 public:
  explicit ControllerLock(slurmctld_lock_t levels) : levels_(levels) {
    lock_slurmctld(levels_);
    taken_ = std::chrono::steady_clock::now();
  }
  ControllerLock(const ControllerLock&) = delete;
  ControllerLock& operator=(const ControllerLock&) = delete;
  ~ControllerLock() {
    if (levels_.job != NO_LOCK)
      seconds_locked += core::Seconds{std::chrono::steady_clock::now() - taken_}.count();
    unlock_slurmctld(levels_);
  }

 private:
  slurmctld_lock_t levels_;
  std::chrono::steady_clock::time_point taken_;
};

/// 24.11 added an argument.
int find_nodes(auto* hostlist, bool best_effort, bitstr_t** nodes) {
  if constexpr (requires { node_name2bitmap(hostlist, best_effort, nodes); }) {
    return node_name2bitmap(hostlist, best_effort, nodes);
  } else {
    return node_name2bitmap(hostlist, best_effort, nodes, nullptr);
  }
}

template <class Item, class List>
void for_each_in(List* list, const auto& visit) {
  if (list == nullptr) return;
  const auto destroy = [](auto* iterator) { list_iterator_destroy(iterator); };
  using Iterator = std::remove_pointer_t<decltype(list_iterator_create(list))>;
  const std::unique_ptr<Iterator, decltype(destroy)> items{list_iterator_create(list)};
  while (void* next = list_next(items.get())) visit(*static_cast<Item*>(next));
}

std::int64_t without_offset(std::uint32_t value) { return std::int64_t{value} - std::int64_t{NICE_OFFSET}; }

// priority/multifactor adds the factor to a sum, so shifting gives what it will next work out itself.
// Calling it instead could deadlock: Slurm holds the plugins' locks while it waits for our thread to end.
void shift_priority(std::uint32_t& priority, const job_record_t& job, std::int32_t new_factor) {
  constexpr std::int64_t kLowest = 1;
  constexpr std::int64_t kHighest = std::numeric_limits<std::uint32_t>::max();
  // At the floor the sum has been cut off, and all that is known of it is the user's nice value.
  const std::int64_t other_factors = priority > kLowest
                                         ? std::int64_t{priority} - without_offset(job.site_factor)
                                         : -std::max<std::int64_t>(without_offset(job.details->nice), 0);
  priority = static_cast<std::uint32_t>(std::clamp(other_factors + new_factor, kLowest, kHighest));
}

core::IndexedJob line_for(const job_record_t& job, std::time_t now) {
  const auto* details = IS_JOB_PENDING((&job)) ? job.details : nullptr;
  const std::time_t begin = details != nullptr ? std::max(details->submit_time, details->begin_time) : 0;
  const bool is_ready = details != nullptr && job.priority != 0 && begin <= now &&
                        slurm_versions::waits_for_nodes(job.state_reason);
  // The first partition stands for the others, whose names would cost another miss in the cache.
  const auto partitions =
      static_cast<std::uint32_t>(reinterpret_cast<std::uintptr_t>(job.part_ptr) / alignof(std::max_align_t));
  const auto fields = std::to_array<std::uint64_t>(
      {job.job_state & (JOB_STATE_BASE | JOB_COMPLETING), job.restart_cnt, job.array_task_id, job.time_limit,
       job.qos_id, is_ready, job.priority == 0, details != nullptr ? details->min_cpus : 0,
       details != nullptr ? details->min_nodes : 0});
  return {core::JobId{job.job_id},
          static_cast<std::uint32_t>(
              core::digest_of({reinterpret_cast<const char*>(fields.data()), sizeof fields}).low),
          job.priority,
          static_cast<std::int32_t>(without_offset(job.site_factor)),
          partitions,
          details != nullptr,
          is_ready,
          is_ready ? static_cast<std::uint32_t>(now - begin) : 0};
}

}  // namespace

core::JobId JobRecord::id() const { return core::JobId{record_->job_id}; }

core::UserId JobRecord::user() const { return core::UserId{record_->user_id}; }

bool JobRecord::is_pending() const { return IS_JOB_PENDING(record_) && record_->details != nullptr; }

bool JobRecord::waits_for_release(core::Instant now) const {
  return record_->priority == 0 && record_->details->begin_time <= core::unix_time(now);
}

bool JobRecord::excludes_a_lost_node() const {
  bitstr_t* nodes = nullptr;
  const bool fails =
      record_->details->exc_nodes != nullptr && find_nodes(record_->details->exc_nodes, false, &nodes) != 0;
  FREE_NULL_BITMAP(nodes);
  return fails;
}

void JobRecord::set_excluded_nodes(const std::string& hostlist) {
  auto& details = *record_->details;
  xfree(details.exc_nodes);
  FREE_NULL_BITMAP(details.exc_node_bitmap);
  if (hostlist.empty()) return;
  details.exc_nodes = xstrdup(hostlist.c_str());
  find_nodes(details.exc_nodes, true, &details.exc_node_bitmap);
}

void JobRecord::pass_to_client(std::string_view name_prefix) {
  if (record_->details == nullptr) return;
  auto& details = *record_->details;
  std::uint32_t kept = 0;
  for (char*& entry : std::span{record_->spank_job_env, record_->spank_job_env_size}) {
    char* variable = std::exchange(entry, nullptr);
    if (variable != nullptr && std::string_view{variable}.starts_with(name_prefix)) {
      xrecalloc(details.env_sup, details.env_cnt + 1, sizeof(char*));
      details.env_sup[details.env_cnt++] = variable;
    } else {
      record_->spank_job_env[kept++] = variable;
    }
  }
  record_->spank_job_env_size = kept;
}

std::string_view JobRecord::admin_comment() const {
  return record_->admin_comment != nullptr ? record_->admin_comment : "";
}

std::string_view JobRecord::excluded_nodes() const {
  return record_->details->exc_nodes != nullptr ? record_->details->exc_nodes : "";
}

std::int32_t JobRecord::site_factor() const {
  return static_cast<std::int32_t>(without_offset(record_->site_factor));
}

void JobRecord::set_site_factor(std::int32_t factor, const std::string& admin_comment) {
  job_record_t& job = *record_;
  if (job.priority != 0 && job.direct_set_prio == 0) {
    shift_priority(job.priority, job, factor);
    std::uint32_t* priorities = slurm_versions::partition_priorities(job);
    if (priorities != nullptr && job.part_ptr_list != nullptr) {
      const auto partitions = static_cast<std::size_t>(list_count(job.part_ptr_list));
      for (std::uint32_t& priority : std::span{priorities, partitions}) shift_priority(priority, job, factor);
    }
  }
  job.site_factor = static_cast<std::uint32_t>(std::int64_t{NICE_OFFSET} + factor);
  if (job.prio_factors != nullptr) job.prio_factors->priority_site = job.site_factor;
  xfree(job.admin_comment);
  job.admin_comment = xstrdup(admin_comment.c_str());
  last_job_update = std::time(nullptr);
}

void with_configuration_lock(const std::function<void()>& work) {
  const ControllerLock lock{{.conf = READ_LOCK}};
  work();
}

void for_each_pending_job(const std::function<void(JobRecord&)>& visit) {
  const ControllerLock lock{{.job = WRITE_LOCK, .node = READ_LOCK, .part = READ_LOCK}};
  for_each_in<job_record_t>(job_list, [&](job_record_t& record) {
    if (JobRecord job{record}; job.is_pending()) visit(job);
  });
}

void for_each_pending_job(std::span<const core::JobId> among, const std::function<void(JobRecord&)>& visit) {
  if (among.empty()) return;
  const ControllerLock lock{{.job = WRITE_LOCK, .node = READ_LOCK, .part = READ_LOCK}};
  for (const core::JobId id : among) {
    job_record_t* record = job_list != nullptr ? find_job_record(core::raw(id)) : nullptr;
    if (record == nullptr) continue;
    if (JobRecord job{*record}; job.is_pending()) visit(job);
  }
}

std::vector<core::IndexedJob> index_long_queue(const std::stop_token& stop) {
  std::vector<core::IndexedJob> jobs;
  const ControllerLock lock{{.job = READ_LOCK}};
  const std::size_t count =
      !stop.stop_requested() && job_list != nullptr && backup_inx == 0 ? list_count(job_list) : 0;
  if (count < core::kLongQueue) return jobs;
  jobs.reserve(count);
  const std::time_t now = std::time(nullptr);
  for_each_in<job_record_t>(job_list, [&](const job_record_t& job) { jobs.push_back(line_for(job, now)); });
  return jobs;
}

core::Seconds time_locked() { return core::Seconds{seconds_locked.load()}; }

void delete_reservations(const std::function<bool(std::string_view name)>& unwanted) {
  const ControllerLock lock{{.conf = READ_LOCK, .job = WRITE_LOCK, .node = WRITE_LOCK, .part = READ_LOCK}};
  std::vector<std::string> names;
  for_each_in<slurmctld_resv_t>(resv_list, [&](const slurmctld_resv_t& reservation) {
    if (unwanted(reservation.name)) names.emplace_back(reservation.name);
  });
  for (std::string& name : names) {
    reservation_name_msg_t request{name.data()};
    delete_resv(&request);
  }
}

}  // namespace skelcast::plugin
