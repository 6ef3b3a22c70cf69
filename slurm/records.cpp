#include "slurm/records.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/hostlist.hpp"
#include "slurm/lists.hpp"
#include "slurm/versions.hpp"

namespace skelcast::slurm {
namespace {

std::string_view view_of(const char* text) { return text == nullptr ? "" : text; }
std::string text_of(const char* text) { return std::string{view_of(text)}; }

core::Instant instant_of(time_t time) { return core::Instant{std::chrono::seconds{time}}; }

core::JobState state_of(const slurm_job_info_t& job) {
  switch (job.job_state & JOB_STATE_BASE) {
    case JOB_PENDING:
      return core::JobState::pending;
    case JOB_RUNNING:
    case JOB_SUSPENDED:
      return core::JobState::running;
    default:
      // Its processes may still be writing their traces.
      return (job.job_state & JOB_COMPLETING) != 0 ? core::JobState::running : core::JobState::ended;
  }
}

core::Ending ending_of(const slurm_job_info_t& job) {
  switch (job.job_state & JOB_STATE_BASE) {
    case JOB_COMPLETE:
      return core::Ending::completed;
    case JOB_TIMEOUT:
      return core::Ending::timed_out;
    case JOB_CANCELLED:
    case JOB_PREEMPTED:
    case JOB_NODE_FAIL:
    case JOB_DEADLINE:
      return core::Ending::cancelled;
    default:
      return core::Ending::failed;
  }
}

bool waits_for_nodes(const slurm_job_info_t& job) {
  const auto reason = job.state_reason;
  return job.priority != 0 && (reason == WAIT_NO_REASON || reason == WAIT_PRIORITY ||
                               reason == WAIT_RESOURCES || reason == WAIT_NODE_NOT_AVAIL);
}

bool waits_for_its_owners_other_jobs(const slurm_job_info_t& job) {
  constexpr std::array kReasons{WAIT_ASSOC_MAX_JOBS,        WAIT_ASSOC_GRP_JOB,
                                WAIT_ASSOC_GRP_CPU,         WAIT_ASSOC_GRP_NODE,
                                WAIT_QOS_MAX_JOB_PER_USER,  WAIT_QOS_MAX_CPU_PER_USER,
                                WAIT_QOS_MAX_NODE_PER_USER, WAIT_QOS_MAX_JOB_PER_ACCT,
                                WAIT_QOS_MAX_CPU_PER_ACCT,  WAIT_QOS_MAX_NODE_PER_ACCT};
  return std::ranges::any_of(kReasons, [&](std::uint32_t reason) { return reason == job.state_reason; });
}

bool is_restricted(const partition_info_t& partition) {
  const auto is_open = [](const char* allowed) {
    return text_of(allowed).empty() || text_of(allowed) == "ALL";
  };
  return !is_open(partition.allow_accounts) || !is_open(partition.allow_groups) ||
         !is_open(partition.allow_qos) || !text_of(partition.deny_accounts).empty() ||
         !text_of(partition.deny_qos).empty() || !text_of(partition.qos_char).empty();
}

core::Seconds time_run(const slurm_job_info_t& job, core::Instant now) {
  const auto state = job.job_state & JOB_STATE_BASE;
  if (state == JOB_PENDING || job.nodes == nullptr || job.start_time == 0) return {};
  const core::Seconds before_suspension{job.pre_sus_time};
  if (state == JOB_SUSPENDED) return before_suspension;
  const core::Instant from = instant_of(job.suspend_time != 0 ? job.suspend_time : job.start_time);
  const core::Instant until = state == JOB_RUNNING ? now : instant_of(job.end_time);
  return before_suspension + std::max(until - from, std::chrono::seconds{0});
}

bool asks_for_gres(const slurm_job_info_t& job) {
  const auto requests = {job.tres_req_str, job.tres_per_job, job.tres_per_node, job.tres_per_socket,
                         job.tres_per_task};
  return std::ranges::any_of(
      requests, [](const char* tres) { return view_of(tres).find("gres") != std::string::npos; });
}

bool is_set(std::uint16_t field) { return field != 0 && field != NO_VAL16; }

/// One count of the requested TRES. The record's own counts turn into the allocation's at the start.
std::uint32_t requested(const slurm_job_info_t& job, std::string_view key, std::uint32_t count) {
  for (std::string_view rest = view_of(job.tres_req_str); !rest.empty();) {
    if (rest.starts_with(key)) std::from_chars(rest.data() + key.size(), rest.data() + rest.size(), count);
    rest.remove_prefix(std::min(rest.find(','), rest.size() - 1) + 1);
  }
  return std::max(count, 1U);
}

void read_request(const slurm_job_info_t& job, core::SlurmJob& into) {
  into.processors = requested(job, "cpu=", job.num_cpus);
  into.node_count = requested(job, "node=", job.num_nodes);
  into.max_nodes = into.state == core::JobState::pending ? job.max_nodes : job.num_nodes;
  if (is_set(job.cpus_per_task)) into.cpus_per_task = job.cpus_per_task;
  into.has_layout_demands = is_set(job.sockets_per_node) || is_set(job.cores_per_socket) ||
                            is_set(job.threads_per_core) || is_set(job.contiguous) ||
                            job.pn_min_tmp_disk != 0 || job.req_switch != 0;
  into.cpus_per_node = is_set(job.pn_min_cpus) ? job.pn_min_cpus : 1;
  if (job.pn_min_memory != NO_VAL64) {
    const bool per_cpu = (job.pn_min_memory & MEM_PER_CPU) != 0;
    (per_cpu ? into.memory_per_cpu_mib : into.memory_per_node_mib) = job.pn_min_memory & ~MEM_PER_CPU;
  }
  into.exclusive = job.shared == JOB_SHARED_NONE;
  into.constraint = text_of(job.features);
  into.required_nodes = text_of(job.req_nodes);
  into.excluded_nodes = text_of(job.exc_nodes);
  into.reservation = text_of(job.resv_name);
  if (job.time_limit != INFINITE && job.time_limit != NO_VAL) {
    into.time_limit = std::chrono::minutes{job.time_limit};
  }
  into.batch = job.batch_flag != 0;
  if (job.array_job_id != 0) into.array = core::JobId{job.array_job_id};
  if (into.array && job.array_task_id != NO_VAL) into.array_task = job.array_task_id;
  into.heterogeneous = job.het_job_id != 0;
  into.has_gres = asks_for_gres(job);
  into.has_container = !text_of(job.container).empty();
  into.has_time_min = job.time_min != 0 && job.time_min != NO_VAL;
}

}  // namespace

core::SlurmConfiguration from_slurm(const slurm_conf_t& conf) {
  return {
      .skelcast = core::parse_settings(text_of(conf.priority_params)),
      .slurm_user = core::UserId{conf.slurm_user_id},
      .age_weight = conf.priority_weight_age,
      .max_age = core::Seconds{conf.priority_max_age},
      .largest_other_weight =
          std::max({conf.priority_weight_assoc, conf.priority_weight_fs, conf.priority_weight_js,
                    conf.priority_weight_part, conf.priority_weight_qos}),
  };
}

core::SlurmJob from_slurm(const slurm_job_info_t& job, core::Instant now) {
  core::SlurmJob result{
      .id = core::JobId{slurm_versions::job_id_in(job)},
      .user = core::UserId{job.user_id},
      .group = job.group_id,
      .account = text_of(job.account),
      .name = text_of(job.name),
      .work_dir = text_of(job.work_dir),
      .partitions = text_of(job.partition),
      .admin_comment = text_of(job.admin_comment),
      .state = state_of(job),
      .ending = ending_of(job),
      .restarts = job.restart_cnt,
      .priority = job.priority,
      .site_factor = static_cast<std::int32_t>(job.site_factor - NICE_OFFSET),
      .submitted = instant_of(job.submit_time),
      .end = instant_of(job.end_time),
      .elapsed = time_run(job, now),
      .allocated_processors = job.num_cpus,
  };
  const bool pending = result.state == core::JobState::pending;
  result.mark = core::find_mark(result.admin_comment);
  result.eligible = pending && waits_for_nodes(job);
  result.at_limit = pending && waits_for_its_owners_other_jobs(job);
  result.nodes = text_of(pending ? job.sched_nodes : job.nodes);
  if (job.start_time != 0) result.start = instant_of(job.start_time);
  read_request(job, result);
  return result;
}

core::SlurmNode from_slurm(const node_info_t& node) {
  constexpr std::uint64_t kOutOfService =
      NODE_STATE_DRAIN | NODE_STATE_NO_RESPOND | NODE_STATE_FAIL | NODE_STATE_MAINT |
      NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP | NODE_STATE_POWERING_DOWN | NODE_STATE_POWER_DOWN |
      NODE_STATE_REBOOT_ISSUED | NODE_STATE_REBOOT_REQUESTED | NODE_STATE_INVALID_REG;
  const auto base = node.node_state & NODE_STATE_BASE;
  const bool in_service = base == NODE_STATE_IDLE || base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED;
  const bool usable = in_service && (node.node_state & kOutOfService) == 0;
  return {
      .name = text_of(node.name),
      .cpus = node.cpus_efctv,
      .allocated_cpus = slurm_versions::allocated_cpus_of(node),
      .memory_mib = node.real_memory - node.mem_spec_limit,
      .allocated_memory_mib = slurm_versions::allocated_memory_of(node),
      .features = comma_separated(text_of(node.features)),
      .usable = usable,
      .idle = usable && base == NODE_STATE_IDLE &&
              (node.node_state & (NODE_STATE_COMPLETING | NODE_STATE_RES)) == 0,
      .booted = instant_of(node.boot_time),
  };
}

core::SlurmPartition from_slurm(const partition_info_t& partition) {
  return {.name = text_of(partition.name),
          .nodes = core::expand_hostlist(text_of(partition.nodes)),
          .up = partition.state_up == PARTITION_UP,
          .max_time = std::chrono::minutes{partition.max_time == INFINITE ? 0 : partition.max_time},
          .max_nodes = partition.max_nodes == INFINITE ? 0 : partition.max_nodes,
          .min_nodes = partition.min_nodes,
          .restricted = is_restricted(partition)};
}

core::SlurmReservation from_slurm(const reserve_info_t& reservation) {
  return {.name = text_of(reservation.name),
          .nodes = core::expand_hostlist(text_of(reservation.node_list)),
          .start = instant_of(reservation.start_time),
          .end = instant_of(reservation.end_time)};
}

}  // namespace skelcast::slurm
