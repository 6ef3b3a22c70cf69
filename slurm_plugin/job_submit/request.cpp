#include "slurm_plugin/job_submit/request.hpp"

#include <fmt/format.h>
#include <slurm/slurmdb.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "slurm_plugin/controller/slurmctld.hpp"
#include "slurm_plugin/job_variables.hpp"

extern "C" {
extern void* acct_db_conn;

/// These answer from slurmctld's memory, and copy no strings.
int assoc_mgr_fill_in_user(void* connection, slurmdb_user_rec_t* user, int enforce,
                           slurmdb_user_rec_t** found, bool locked);
int assoc_mgr_fill_in_assoc(void* connection, slurmdb_assoc_rec_t* association, int enforce,
                            slurmdb_assoc_rec_t** found, bool locked);
int assoc_mgr_fill_in_qos(void* connection, slurmdb_qos_rec_t* qos, int enforce, slurmdb_qos_rec_t** found,
                          bool locked);
void assoc_mgr_get_default_qos_info(slurmdb_assoc_rec_t* association, slurmdb_qos_rec_t* qos);
}

namespace skelcast::plugin {
namespace {

std::string_view account_of(const job_desc_msg_t& request) {
  if (request.account != nullptr) return request.account;
  slurmdb_user_rec_t user{};
  user.uid = request.user_id;
  const bool found = assoc_mgr_fill_in_user(acct_db_conn, &user, 0, nullptr, false) == SLURM_SUCCESS;
  return found ? text_of(user.default_acct) : "";
}

std::string_view qos_of(const job_desc_msg_t& request) {
  if (request.qos != nullptr) return request.qos;
  slurmdb_assoc_rec_t wanted{};
  wanted.uid = request.user_id;
  wanted.acct = request.account;
  wanted.partition = request.partition != nullptr ? request.partition : default_part_name;
  slurmdb_assoc_rec_t* association = nullptr;
  assoc_mgr_fill_in_assoc(acct_db_conn, &wanted, 0, &association, false);
  slurmdb_qos_rec_t qos{};
  assoc_mgr_get_default_qos_info(association, &qos);
  return assoc_mgr_fill_in_qos(acct_db_conn, &qos, 0, nullptr, false) == SLURM_SUCCESS ? text_of(qos.name)
                                                                                       : "";
}

std::span<const char* const> strings_of(char** strings, std::uint32_t count) {
  if (strings == nullptr) return {};
  return {strings, count};
}

/// The first of the fields that asks for a GRES. Later Slurms also put plain CPUs there.
std::string_view gres_of(const job_desc_msg_t& request) {
  const std::array fields{request.tres_per_job, request.tres_per_node, request.tres_per_socket,
                          request.tres_per_task};
  for (const char* field : fields) {
    if (text_of(field).find("gres") != std::string_view::npos) return field;
  }
  return {};
}

bool has_opted_out(const job_desc_msg_t& request) {
  return std::ranges::any_of(strings_of(request.spank_job_env, request.spank_job_env_size), [](auto entry) {
    // slurmctld puts this prefix on every name of the control environment.
    constexpr std::string_view kPrefix = "SPANK_";
    std::string_view assignment = text_of(entry);
    if (assignment.starts_with(kPrefix)) assignment.remove_prefix(kPrefix.size());
    const std::string_view name = kOptOutVariable;
    return assignment.starts_with(name) && assignment.substr(name.size()) == "=off";
  });
}

}  // namespace

core::JobRequest request_of(const job_desc_msg_t& job, core::PreloadHazard hazard,
                            const core::Settings& settings) {
  const auto is_set = [](std::uint16_t field) { return field != 0 && field < NO_VAL16; };
  core::JobRequest request{
      .user = core::UserId{job.user_id},
      .account =
          std::string{settings.accounts.empty() && settings.exclude_accounts.empty() ? "" : account_of(job)},
      .qos = std::string{settings.qos.empty() && settings.exclude_qos.empty() ? "" : qos_of(job)},
      .partitions = std::string{text_of(text_of(job.partition).empty() ? default_part_name : job.partition)},
      .batch = job.script != nullptr,
      .has_layout_demands = is_set(job.sockets_per_node) || is_set(job.cores_per_socket) ||
                            is_set(job.threads_per_core) || is_set(job.ntasks_per_core) ||
                            is_set(job.ntasks_per_socket) || is_set(job.contiguous),
      .required_nodes = std::string{text_of(job.req_nodes)},
      .reservation = std::string{text_of(job.reservation)},
      .prefers_features = !text_of(job.prefer).empty(),
      .limit_is_default = job.time_limit == NO_VAL,
      .has_time_min = job.time_min != 0 && job.time_min != NO_VAL,
      .signalled = job.warn_signal != 0,
      .array = !text_of(job.array_inx).empty(),
      .heterogeneous = job.het_job_offset != NO_VAL,
      .from_scrontab = job.crontab_entry != nullptr,
      .container = hazard == core::PreloadHazard::container || !text_of(job.container).empty(),
      .own_preload = hazard == core::PreloadHazard::own_preload || hazard == core::PreloadHazard::unread,
      .opted_out = has_opted_out(job)};
  core::add_gres(request.gres, gres_of(job));
  return request;
}

bool asks_for_qos(const job_desc_msg_t& request, std::string_view qos) {
  // Slurm ignores the case of a QOS, and since 24.11 takes a list of them.
  for (std::string_view list = text_of(request.qos); !list.empty() && !qos.empty();) {
    const std::string_view name = list.substr(0, list.find(','));
    if (name.size() == qos.size() && ::strncasecmp(name.data(), qos.data(), qos.size()) == 0) return true;
    list.remove_prefix(std::min(name.size() + 1, list.size()));
  }
  return false;
}

core::KeyedSubmission key_request(const job_desc_msg_t& request) {
  auto arguments = strings_of(request.argv, request.argc);
  // For srun and salloc, which bring no script, the first word is the program and so part of the work.
  if (request.script != nullptr && !arguments.empty()) arguments = arguments.subspan(1);
  return core::key_submission(
      {.user = core::UserId{request.user_id},
       .script = text_of(request.script),
       .arguments = arguments,
       .work_dir = text_of(request.work_dir),
       .environment = strings_of(request.environment, request.env_size),
       .shape = {.tasks = request.num_tasks,
                 .tasks_per_node = request.ntasks_per_node,
                 .min_nodes = request.min_nodes,
                 .max_nodes = request.max_nodes,
                 .cpus = request.min_cpus,
                 .cpus_per_task = request.cpus_per_task,
                 .memory = request.pn_min_memory,
                 .partition = text_of(request.partition),
                 .constraint = text_of(request.features),
                 .node_list = text_of(request.req_nodes),
                 .excluded_nodes = text_of(request.exc_nodes),
                 .gres = gres_of(request),
                 .reservation = text_of(request.reservation)},
       .command_line = request.script == nullptr ? text_of(request.submit_line) : ""});
}

bool could_start_now(const job_desc_msg_t& request, core::Instant now) {
  return request.priority != 0 && request.begin_time <= core::unix_time(now) && request.deadline == 0 &&
         text_of(request.dependency).empty();
}

bool changes_eligible_nodes(const job_desc_msg_t& request) {
  const std::array texts{request.features,    request.prefer,        request.req_nodes,   request.partition,
                         request.reservation, request.tres_per_node, request.tres_per_job};
  const bool names = std::ranges::any_of(texts, [](const char* text) { return text != nullptr; });
  const bool sizes = request.min_nodes != NO_VAL || request.min_cpus != NO_VAL ||
                     request.num_tasks != NO_VAL || request.cpus_per_task != NO_VAL16 ||
                     request.pn_min_cpus != NO_VAL16 || request.pn_min_memory != NO_VAL64 ||
                     request.time_limit != NO_VAL;
  return request.exc_nodes == nullptr && (names || sizes);
}

void set_job_variable(job_desc_msg_t& request, std::string_view name, std::string_view value) {
  const std::string assignment = fmt::format("{}={}", name, value);
  const std::string_view prefix = std::string_view{assignment}.substr(0, name.size() + 1);
  char**& entries = request.script != nullptr ? request.environment : request.spank_job_env;
  std::uint32_t& count = request.script != nullptr ? request.env_size : request.spank_job_env_size;
  for (char*& entry : std::span{entries, count}) {
    if (entry != nullptr && std::strncmp(entry, prefix.data(), prefix.size()) == 0) {
      return assign_slurm_string(entry, assignment);
    }
  }
  // One more for the null that ends the list.
  slurm_xrecalloc(reinterpret_cast<void**>(&entries), count + 2, sizeof(char*), true, false, __FILE__,
                  __LINE__, __func__);
  entries[count++] = slurm_xstrdup(assignment.c_str());
}

}  // namespace skelcast::plugin
