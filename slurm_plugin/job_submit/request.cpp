#include "slurm_plugin/job_submit/request.hpp"

#include <fmt/format.h>
#include <slurm/slurmdb.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <span>

#include "slurm_plugin/controller/slurmctld.hpp"
#include "slurm_plugin/job_variables.hpp"

extern "C" {
extern void* acct_db_conn;

/// Answers from slurmctld's memory, and copies no strings.
int assoc_mgr_fill_in_user(void* connection, slurmdb_user_rec_t* user, int enforce,
                           slurmdb_user_rec_t** found, bool locked);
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

bool is_heterogeneous(const job_desc_msg_t& request) { return request.het_job_offset != NO_VAL; }

/// The key leaves out the rarer demands on a node, so the daemon has not checked that a class meets them.
bool has_unkeyed_demands(const job_desc_msg_t& request) {
  const auto or_one = [](std::uint16_t count) { return count == NO_VAL16 ? 1 : int{count}; };
  const bool more_cpus = or_one(request.pn_min_cpus) >
                         or_one(request.cpus_per_task) * std::max(or_one(request.ntasks_per_node), 1);
  const bool layout = or_one(request.sockets_per_node) > 1 || or_one(request.cores_per_socket) > 1 ||
                      or_one(request.threads_per_core) > 1 || request.core_spec != NO_VAL16;
  const bool disk = request.pn_min_tmp_disk != NO_VAL && request.pn_min_tmp_disk > 0;
  return more_cpus || layout || disk || request.contiguous == 1 || !text_of(request.batch_features).empty();
}

}  // namespace

bool is_in_scope(const job_desc_msg_t& request, const core::Settings& settings) {
  // Names are looked up only where the site has limited Skelcast by them.
  const std::string_view account = settings.accounts.empty() ? "" : account_of(request);
  const std::string_view user = settings.users.empty() ? "" : text_of(uid_to_string_cached(request.user_id));
  const char* partitions = text_of(request.partition).empty() ? default_part_name : request.partition;
  return settings.covers(text_of(partitions), account, user);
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
  return core::key_submission({.user = core::UserId{request.user_id},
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
                                         .reservation = text_of(request.reservation)}});
}

bool is_traceable(const job_desc_msg_t& request) {
  // A job without an environment is Slurm's to refuse, and adding ours would hide that.
  return request.script != nullptr && request.env_size > 0 && !is_heterogeneous(request) &&
         gres_of(request).empty() && text_of(request.container).empty();
}

bool is_steerable(const job_desc_msg_t& request, core::Instant now) {
  const bool held = request.priority == 0;
  const bool waits = held || request.begin_time > now.time_since_epoch().count() ||
                     !text_of(request.dependency).empty() || request.crontab_entry != nullptr;
  const bool several = is_heterogeneous(request) || !text_of(request.array_inx).empty();
  const bool chose_nodes = !text_of(request.req_nodes).empty() || !text_of(request.prefer).empty() ||
                           !text_of(request.reservation).empty() || !gres_of(request).empty();
  return !waits && !several && !chose_nodes && !has_unkeyed_demands(request);
}

bool changes_eligible_nodes(const job_desc_msg_t& request) {
  const std::array texts{request.features,    request.prefer,        request.req_nodes,   request.partition,
                         request.reservation, request.tres_per_node, request.tres_per_job};
  const bool names = std::ranges::any_of(texts, [](const char* text) { return text != nullptr; });
  const bool sizes = request.min_nodes != NO_VAL || request.min_cpus != NO_VAL ||
                     request.num_tasks != NO_VAL || request.cpus_per_task != NO_VAL16 ||
                     request.pn_min_cpus != NO_VAL16 || request.pn_min_memory != NO_VAL64;
  return request.exc_nodes == nullptr && (names || sizes);
}

std::optional<std::chrono::seconds> time_limit_of(const job_desc_msg_t& request) {
  if (request.time_limit == NO_VAL || request.time_limit == INFINITE) return std::nullopt;
  return std::chrono::minutes{request.time_limit};
}

std::optional<std::string> merge_hostlists(std::string_view first, std::string_view second) {
  auto* hosts = slurm_hostlist_create(fmt::format("{},{}", first, second).c_str());
  if (hosts == nullptr) return std::nullopt;
  slurm_hostlist_uniq(hosts);
  char* spelt = slurm_hostlist_ranged_string_xmalloc(hosts);
  slurm_hostlist_destroy(hosts);
  const auto release = [](char* text) { slurm_versions::free_strings(text); };
  const std::unique_ptr<char, decltype(release)> owner{spelt};
  return std::string{text_of(spelt)};
}

void set_job_variable(job_desc_msg_t& request, std::string_view name, std::string_view value) {
  const std::string assignment = fmt::format("{}={}", name, value);
  const std::string_view prefix = std::string_view{assignment}.substr(0, name.size() + 1);
  for (char*& entry : std::span{request.environment, request.env_size}) {
    if (entry != nullptr && std::strncmp(entry, prefix.data(), prefix.size()) == 0) {
      return assign_slurm_string(entry, assignment);
    }
  }
  // One more for the null that ends the list.
  slurm_xrecalloc(reinterpret_cast<void**>(&request.environment), request.env_size + 2, sizeof(char*), true,
                  false, __FILE__, __LINE__, __func__);
  request.environment[request.env_size++] = slurm_xstrdup(assignment.c_str());
}

}  // namespace skelcast::plugin
