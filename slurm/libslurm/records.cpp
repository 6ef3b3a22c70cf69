#include "slurm/libslurm/records.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <charconv>

#include "core/hostlist.hpp"
#include "core/job/label.hpp"

namespace skelcast::slurm {
namespace {

std::string_view view_of(const char* text) { return text == nullptr ? "" : text; }
std::string text_of(const char* text) { return std::string{view_of(text)}; }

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

core::Wait wait_of(const slurm_job_info_t& job) {
  const auto reason = job.state_reason;
  if (reason == FAIL_BAD_CONSTRAINTS) return core::Wait::suitable_nodes;
  if (job.priority == 0) return core::Wait::release;
  return slurm_versions::waits_for_nodes(reason) ? core::Wait::nodes : core::Wait::other;
}

/// A limit that holds a job back has only a code. libslurm can name it, by a function that its header leaves
/// out and that was renamed.
std::string reason_of(const slurm_job_info_t& job) {
  using Namer = const char* (*)(job_state_reason);
  static const auto kNamer = [] {
    void* found = ::dlsym(RTLD_DEFAULT, "slurm_job_state_reason_string");
    return reinterpret_cast<Namer>(found != nullptr ? found
                                                    : ::dlsym(RTLD_DEFAULT, "slurm_job_reason_string"));
  }();
  const bool has_only_a_code = job.state_desc == nullptr && job.state_reason != WAIT_NO_REASON;
  return text_of(has_only_a_code && kNamer != nullptr
                     ? kNamer(static_cast<job_state_reason>(job.state_reason))
                     : job.state_desc);
}

bool is_restricted(const partition_info_t& partition) {
  const auto is_open = [](const char* allowed) {
    return text_of(allowed).empty() || text_of(allowed) == "ALL";
  };
  return !is_open(partition.allow_accounts) || !is_open(partition.allow_groups) ||
         !is_open(partition.allow_qos) || !is_open(partition.allow_alloc_nodes) ||
         !text_of(partition.deny_accounts).empty() || !text_of(partition.deny_qos).empty() ||
         !text_of(partition.qos_char).empty() ||
         (partition.flags & (PART_FLAG_HIDDEN | PART_FLAG_ROOT_ONLY)) != 0;
}

core::Seconds time_run(const slurm_job_info_t& job, core::Instant now) {
  const auto state = job.job_state & JOB_STATE_BASE;
  if (state == JOB_PENDING || job.nodes == nullptr || job.start_time == 0) return {};
  const core::Seconds before_suspension{job.pre_sus_time};
  if (state == JOB_SUSPENDED) return before_suspension;
  const core::Instant from = core::instant_at(job.suspend_time != 0 ? job.suspend_time : job.start_time);
  const core::Instant until = state == JOB_RUNNING ? now : core::instant_at(job.end_time);
  return before_suspension + std::max(until - from, std::chrono::seconds{0});
}

core::MemoryLimit memory_limit_of(std::uint64_t field) {
  if (field >= NO_VAL64) return {};
  return {field & ~MEM_PER_CPU, (field & MEM_PER_CPU) != 0};
}

bool is_set(std::uint16_t field) { return field != 0 && field < NO_VAL16; }

/// One count of the requested TRES. The record's own counts turn into the allocation's at the start.
std::uint32_t requested(const slurm_job_info_t& job, std::string_view key, std::uint32_t count) {
  for (std::string_view rest = view_of(job.tres_req_str); !rest.empty();) {
    if (rest.starts_with(key)) std::from_chars(rest.data() + key.size(), rest.data() + rest.size(), count);
    rest.remove_prefix(std::min(rest.find(','), rest.size() - 1) + 1);
  }
  return std::max(count, 1U);
}

std::string label_of(const slurm_job_info_t& job) {
  if (job.het_job_id != 0) return std::to_string(job.het_job_id) + "+" + std::to_string(job.het_job_offset);
  if (job.array_job_id == 0) return "";
  return std::to_string(job.array_job_id) + "_" +
         (job.array_task_id != NO_VAL ? std::to_string(job.array_task_id)
                                      : "[" + text_of(job.array_task_str) + "]");
}

core::JobRequest request_of(const slurm_job_info_t& job) {
  const bool per_cpu = (job.pn_min_memory & MEM_PER_CPU) != 0;
  const std::uint64_t memory = job.pn_min_memory == NO_VAL64 ? 0 : job.pn_min_memory & ~MEM_PER_CPU;
  // Backfill gives a year to a job that has no limit.
  const std::chrono::minutes limit{job.time_limit};
  core::JobRequest request{
      .user = core::UserId{job.user_id},
      .account = text_of(job.account),
      .qos = text_of(job.qos),
      .partitions = text_of(job.partition),
      .batch = job.batch_flag != 0,
      .processors = requested(job, "cpu=", job.num_cpus),
      .nodes = requested(job, "node=", job.num_nodes),
      // Slurm forgets the range at the start.
      .max_nodes = state_of(job) == core::JobState::pending ? job.max_nodes : job.num_nodes,
      .cpus_per_task = is_set(job.cpus_per_task) ? job.cpus_per_task : 1U,
      .cpus_per_node = is_set(job.pn_min_cpus) ? job.pn_min_cpus : 1U,
      .memory_per_node_mib = per_cpu ? 0 : memory,
      .memory_per_cpu_mib = per_cpu ? memory : 0,
      .exclusive = job.shared == JOB_SHARED_NONE,
      .has_layout_demands = is_set(job.sockets_per_node) || is_set(job.cores_per_socket) ||
                            is_set(job.threads_per_core) || is_set(job.ntasks_per_core) ||
                            is_set(job.ntasks_per_socket) || is_set(job.core_spec) ||
                            is_set(job.contiguous) || job.pn_min_tmp_disk != 0 || job.req_switch != 0 ||
                            job.batch_features != nullptr,
      .constraint = text_of(job.features),
      .required_nodes = text_of(job.req_nodes),
      .reservation = text_of(job.resv_name),
      .prefers_features = !view_of(job.prefer).empty(),
      .time_limit = limit < std::chrono::days{365} ? limit : std::chrono::minutes{0},
      .has_time_min = job.time_min != 0 && job.time_min != NO_VAL,
      .array = job.array_job_id != 0,
      .heterogeneous = job.het_job_id != 0,
      .from_scrontab = (job.bitflags & CRON_JOB) != 0,
      .container = !view_of(job.container).empty()};
  if (request.array && job.array_task_id != NO_VAL) request.array_task = job.array_task_id;
  core::add_gres(request.gres, view_of(job.tres_per_job));
  core::add_gres(request.gres, view_of(job.tres_per_node), request.nodes);
  core::add_gres(request.gres, view_of(job.tres_per_socket), request.nodes);
  core::add_gres(request.gres, view_of(job.tres_per_task), request.processors / request.cpus_per_task);
  return request;
}

}  // namespace

core::SlurmConfiguration from_slurm(const slurm_conf_t& conf) {
  return {
      .skelcast = core::parse_settings(text_of(conf.priority_params)),
      .slurm_user = core::UserId{conf.slurm_user_id},
      .tiers_preempt = view_of(conf.preempt_type).ends_with("partition_prio"),
      .jobs_are_private = (conf.private_data & PRIVATE_DATA_JOBS) != 0,
      .min_job_age = core::Seconds{conf.min_job_age},
      .age_weight = conf.priority_weight_age,
      .max_age = core::Seconds{conf.priority_max_age},
      .largest_other_weight =
          std::max({conf.priority_weight_assoc, conf.priority_weight_fs, conf.priority_weight_js,
                    conf.priority_weight_part, conf.priority_weight_qos}),
      .memory_limit = memory_limit_of(conf.max_mem_per_cpu),
  };
}

core::SlurmJob from_slurm(const slurm_job_info_t& job, core::Instant now, bool updates_recount_tasks) {
  const core::JobState state = state_of(job);
  core::SlurmJob result{
      .id = core::JobId{slurm_versions::job_id_in(job)},
      .request = request_of(job),
      .name = text_of(job.name),
      .work_dir = text_of(job.work_dir),
      .label = label_of(job),
      .copies = std::max(core::count_tasks(view_of(job.array_task_str)), 1U),
      .admin_comment = text_of(job.admin_comment),
      .site_factor = static_cast<std::int32_t>(job.site_factor - NICE_OFFSET),
      .excluded_nodes = text_of(job.exc_nodes),
      .state = state,
      .waits_for = wait_of(job),
      .reason = reason_of(job),
      .ending = ending_of(job),
      .restarts = job.restart_cnt,
      .priority = job.priority,
      .submitted = core::instant_at(job.submit_time),
      .begin = core::instant_at(std::max({job.submit_time, job.eligible_time, job.accrue_time})),
      .end = core::instant_at(job.end_time),
      .elapsed = time_run(job, now),
      .is_halted = (job.job_state & JOB_STATE_BASE) != JOB_RUNNING,
      .nodes = text_of(state == core::JobState::pending ? job.sched_nodes : job.nodes),
      .allocated_processors = job.num_cpus,
  };
  result.set_mark(core::find_mark(result.admin_comment));
  if (job.array_job_id != 0) result.array_id = core::JobId{job.array_job_id};
  if (job.start_time != 0) result.start = core::instant_at(job.start_time);
  if (updates_recount_tasks && (job.bitflags & JOB_NTASKS_SET) != 0 &&
      (is_set(job.ntasks_per_node) || is_set(job.ntasks_per_tres)))
    result.tasks_to_repeat = job.num_tasks;
  return result;
}

core::SlurmNode from_slurm(const node_info_t& node) {
  constexpr std::uint64_t kOutOfService = NODE_STATE_DRAIN | NODE_STATE_FAIL | NODE_STATE_MAINT |
                                          NODE_STATE_REBOOT_ISSUED | NODE_STATE_REBOOT_REQUESTED |
                                          NODE_STATE_INVALID_REG;
  constexpr std::uint64_t kAsleep =
      NODE_STATE_POWERED_DOWN | NODE_STATE_POWERING_UP | NODE_STATE_POWERING_DOWN | NODE_STATE_POWER_DOWN;
  const auto base = node.node_state & NODE_STATE_BASE;
  const bool in_service = base == NODE_STATE_IDLE || base == NODE_STATE_ALLOCATED || base == NODE_STATE_MIXED;
  const bool asleep = (node.node_state & kAsleep) != 0;
  const bool usable = in_service && (node.node_state & kOutOfService) == 0 &&
                      (asleep || (node.node_state & NODE_STATE_NO_RESPOND) == 0);
  core::Gres gres;
  core::add_gres(gres, view_of(node.gres));
  return {
      .name = text_of(node.name),
      .cpus = node.cpus_efctv,
      .allocated_cpus = slurm_versions::allocated_cpus_of(node),
      .memory_mib = node.real_memory - node.mem_spec_limit,
      .allocated_memory_mib = slurm_versions::allocated_memory_of(node),
      .features = core::comma_separated(text_of(node.features)),
      .gres = std::move(gres),
      .usable = usable,
      .idle = usable && !asleep && base == NODE_STATE_IDLE &&
              (node.node_state & (NODE_STATE_COMPLETING | NODE_STATE_RES)) == 0,
      .asleep = asleep,
      .dynamic = (node.node_state & (NODE_STATE_DYNAMIC_NORM | NODE_STATE_DYNAMIC_FUTURE)) != 0,
      .booted = core::instant_at(node.boot_time),
  };
}

core::SlurmPartition from_slurm(const partition_info_t& partition) {
  const std::uint32_t usual_minutes =
      partition.default_time == NO_VAL ? partition.max_time : partition.default_time;
  return {.name = text_of(partition.name),
          .nodes = core::expand_hostlist(text_of(partition.nodes)),
          .up = partition.state_up == PARTITION_UP,
          .priority_tier = partition.priority_tier,
          .max_time = std::chrono::minutes{partition.max_time == INFINITE ? 0 : partition.max_time},
          .max_nodes = partition.max_nodes == INFINITE ? 0 : partition.max_nodes,
          .min_nodes = partition.min_nodes,
          .limits_cpus_per_node = partition.max_cpus_per_node != INFINITE,
          .restricted = is_restricted(partition),
          .memory_limit = memory_limit_of(partition.max_mem_per_cpu),
          .is_default = (partition.flags & PART_FLAG_DEFAULT) != 0,
          .default_time = std::chrono::minutes{usual_minutes == INFINITE ? 0 : usual_minutes}};
}

core::SlurmReservation from_slurm(const reserve_info_t& reservation) {
  return {.name = text_of(reservation.name),
          .nodes = core::expand_hostlist(text_of(reservation.node_list)),
          .start = core::instant_at(reservation.start_time),
          .end = core::instant_at(reservation.end_time)};
}

job_desc_msg_t to_slurm(const core::SlurmJob& job, const JobChange& change) {
  job_desc_msg_t request;
  slurm_init_job_desc_msg(&request);
  slurm_versions::job_id_in(request) = core::raw(job.id);
  request.admin_comment = borrowed(change.admin_comment);
  if (change.site_factor) request.site_factor = NICE_OFFSET + static_cast<std::uint32_t>(*change.site_factor);
  if (change.excluded_nodes) request.exc_nodes = borrowed(*change.excluded_nodes);
  if (change.begins_now) request.begin_time = core::unix_time(core::now());
  request.num_tasks = job.tasks_to_repeat.value_or(NO_VAL);
  return request;
}

}  // namespace skelcast::slurm
