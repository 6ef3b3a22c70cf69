#include "slurm/client.hpp"

#include <fmt/format.h>
#include <slurm/slurm.h>
#include <slurm/slurm_errno.h>
#include <slurm/slurmdb.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <span>
#include <unordered_map>

#include "core/account.hpp"
#include "core/files.hpp"
#include "core/hostlist.hpp"
#include "slurm/conf_file.hpp"
#include "slurm/libslurm/chosen_jobs.hpp"
#include "slurm/libslurm/commands.hpp"
#include "slurm/libslurm/records.hpp"
#include "slurm/slurm_conf.hpp"
#include "slurm/versions.hpp"

namespace skelcast::slurm {
namespace {

/// Above anything that priority/multifactor hands out, and below Slurm's reserved values.
constexpr std::uint32_t kHeadOfQueue = 0xffff0000;
/// The most that `max_script_size` can be raised to.
constexpr std::size_t kLargestScript = std::size_t{512} << 20;

template <class Message>
using SlurmMessage = std::unique_ptr<Message, void (*)(Message*)>;

/// Owns a reply that lists jobs, nodes, partitions or reservations.
template <class Message, class Record>
class Listing {
 public:
  Listing(Message* message, Record* records, void (*free_message)(Message*))
      : message_(message, free_message), records_(records, message->record_count) {}
  Listing(const Listing&) = delete;
  Listing& operator=(const Listing&) = delete;
  ~Listing() {
    for (Record& record : records_) slurm_versions::free_forgotten(record);
  }

  [[nodiscard]] auto begin() const { return records_.begin(); }
  [[nodiscard]] auto end() const { return records_.end(); }

 private:
  SlurmMessage<Message> message_;
  std::span<Record> records_;
};

class LibslurmClient final : public Client {
 public:
  explicit LibslurmClient(std::string conf_file) : conf_file_(std::move(conf_file)) {}

  core::SlurmConfiguration configuration() override {
    slurm_conf_t* conf = nullptr;
    check(slurm_load_ctl_conf(0, &conf), "read Slurm's configuration");
    const SlurmMessage<slurm_conf_t> owner{conf, slurm_versions::kFreeConfiguration};
    core::SlurmConfiguration configuration = from_slurm(*conf);
    // slurmctld does not send this one to clients. Only priority/multifactor loads the plugin.
    configuration.has_site_factor_plugin =
        conf->priority_type != nullptr && std::string_view{conf->priority_type}.ends_with("multifactor") &&
        SlurmConf{conf_file_}.value("PrioritySiteFactorPlugin").ends_with("skelcast");
    const std::optional<core::UserId> user = core::find_user(configuration.skelcast.settings.probe_user);
    if (user != core::UserId{0} && user != configuration.slurm_user) configuration.probe_user = user;
    configuration.priority_preempts = conf->preempt_mode != PREEMPT_MODE_OFF && priority_preempts(*conf);
    const bool in_federation = is_in_a_federation();
    core::Mode& mode = configuration.skelcast.settings.mode;
    configuration.is_held_back = in_federation && mode == core::Mode::active;
    if (configuration.is_held_back) mode = core::Mode::shadow;
    const std::scoped_lock lock{mutex_};
    only_cluster_ = in_federation ? conf->cluster_name : "";
    saved_in_ = conf->state_save_location != nullptr ? conf->state_save_location : "";
    configuration.saved_scripts_are_readable = ::access((saved_in_ / "job_state").c_str(), R_OK) == 0;
    return configuration;
  }

  core::ClusterState state() override { return filled({.now = core::now()}); }

  core::ClusterState state_of(std::vector<core::JobId> jobs) override {
    return filled({.now = core::now(), .asked_for = std::move(jobs)});
  }

  std::optional<core::SlurmJob> job(core::JobId id) override {
    job_info_msg_t* message = nullptr;
    const int status =
        slurm_load_job(&message, slurm_versions::job_argument(core::raw(id)), SHOW_ALL | SHOW_LOCAL);
    if (status != SLURM_SUCCESS && errno == ESLURM_INVALID_JOB_ID) return std::nullopt;
    check(status, fmt::format("read job {}", core::raw(id)));
    for (const auto& record : Listing{message, message->job_array, slurm_free_job_info_msg}) {
      if (slurm_versions::job_id_in(record) == core::raw(id)) return named(from_slurm(record, core::now()));
    }
    return std::nullopt;
  }

  std::string script(core::JobId id) override {
    char* text = nullptr;
    std::size_t size = 0;
    FILE* stream = ::open_memstream(&text, &size);
    if (stream == nullptr) throw std::bad_alloc();
    const int status = slurm_job_batch_script(stream, slurm_versions::job_argument(core::raw(id)));
    const int cause = errno;
    std::fclose(stream);
    const std::unique_ptr<char, decltype(&std::free)> owner{text, std::free};
    errno = cause;
    check(status, fmt::format("read the script of job {}", core::raw(id)));
    return {text, size};
  }

  std::string saved_script(core::JobId id) override {
    std::unique_lock lock{mutex_};
    const auto file = saved_in_ / fmt::format("hash.{}/job.{}/script", core::raw(id) % 10, core::raw(id));
    lock.unlock();
    const std::string text = core::read_file(file, kLargestScript);
    return text.substr(0, text.find('\0'));
  }

  core::JobId submit(const SiteJob& job) override {
    ++calls_;
    std::unique_lock lock{mutex_};
    const Destination destination{conf_file_, only_cluster_};
    lock.unlock();
    const core::JobId id = sbatch(job, destination);
    job_desc_msg_t request;
    slurm_init_job_desc_msg(&request);
    slurm_versions::job_id_in(request) = core::raw(id);
    request.priority = job.heads_the_queue ? kHeadOfQueue : 1;
    // It may have started, or even ended, already.
    slurm_update_job(&request);
    return id;
  }

  void cancel(core::JobId id) override {
    const int status = slurm_kill_job(slurm_versions::job_argument(core::raw(id)), SIGKILL, 0);
    const bool already_gone = errno == ESLURM_ALREADY_DONE || errno == ESLURM_INVALID_JOB_ID;
    check(already_gone ? SLURM_SUCCESS : status, fmt::format("cancel job {}", core::raw(id)));
  }

  void change(const core::SlurmJob& job, const JobChange& change) override {
    job_desc_msg_t request = to_slurm(job, change);
    check(slurm_update_job(&request), fmt::format("update job {}", core::raw(job.id)));
  }

  void reserve(const core::SlurmReservation& reservation) override {
    const std::string nodes = core::compress_hostlist(reservation.nodes);
    const std::string root = "root";
    resv_desc_msg_t request;
    slurm_init_resv_desc_msg(&request);
    request.name = borrowed(reservation.name);
    request.node_list = borrowed(nodes);
    request.users = borrowed(root);
    request.start_time = reservation.start.time_since_epoch().count();
    request.end_time = reservation.end.time_since_epoch().count();
    request.flags = RESERVE_FLAG_IGN_JOBS;
    // Changed in place where it exists, so that its nodes are never unprotected in between.
    if (slurm_update_reservation(&request) == SLURM_SUCCESS) return check(SLURM_SUCCESS, "");
    const std::unique_ptr<char, decltype(&std::free)> name{slurm_create_reservation(&request), std::free};
    check(name ? SLURM_SUCCESS : SLURM_ERROR, "create reservation " + reservation.name);
  }

  void release(const std::string& reservation_name) override {
    reservation_name_msg_t request{borrowed(reservation_name)};
    // It may have run out since it was listed, or the site_factor plugin may have deleted it.
    const bool is_gone =
        slurm_delete_reservation(&request) == SLURM_SUCCESS || errno == ESLURM_RESERVATION_INVALID;
    check(is_gone ? SLURM_SUCCESS : SLURM_ERROR, "delete reservation " + reservation_name);
  }

  [[nodiscard]] std::uint64_t calls_made() const override { return calls_; }

 private:
  void check(int status, const std::string& attempt) {
    ++calls_;
    if (status != SLURM_SUCCESS)
      throw SlurmError(fmt::format("cannot {}: {}", attempt, slurm_strerror(errno)));
  }

  /// The cluster, a partition or a QOS may say so.
  bool priority_preempts(const slurm_conf_t& conf) {
    std::uint16_t modes = conf.preempt_mode;
    partition_info_msg_t* partitions = nullptr;
    check(slurm_load_partitions(0, &partitions, SHOW_ALL | SHOW_LOCAL), "list partitions");
    for (const auto& each : Listing{partitions, partitions->partition_array, slurm_free_partition_info_msg}) {
      if (each.preempt_mode != NO_VAL16) modes |= each.preempt_mode;
    }
    for (const std::uint16_t mode : qos_preempt_modes()) modes |= mode;
    return (modes & slurm_versions::kPreemptsByPriority) != 0;
  }

  std::vector<std::uint16_t> qos_preempt_modes() {
    assoc_mgr_info_request_msg_t request{.flags = ASSOC_MGR_INFO_FLAG_QOS};
    assoc_mgr_info_msg_t* reply = nullptr;
    check(slurm_load_assoc_mgr_info(&request, &reply), "list QOS");
    const SlurmMessage<assoc_mgr_info_msg_t> owner{reply, slurm_free_assoc_mgr_info_msg};
    std::vector<std::uint16_t> modes;
    if (reply->qos_list == nullptr) return modes;
    auto* each = slurm_list_iterator_create(reply->qos_list);
    while (const auto* qos = static_cast<slurmdb_qos_rec_t*>(slurm_list_next(each)))
      modes.push_back(qos->preempt_mode);
    slurm_list_iterator_destroy(each);
    return modes;
  }

  core::SlurmJob named(core::SlurmJob job) {
    const std::scoped_lock lock{mutex_};
    const auto [name, is_new] = names_.try_emplace(job.request.user);
    if (is_new) name->second = core::user_name(job.request.user);
    job.request.user_name = name->second;
    return job;
  }

  bool is_in_a_federation() {
    void* federation = nullptr;
    check(slurm_load_federation(&federation), "ask for the federation");
    const std::unique_ptr<void, decltype(&slurm_destroy_federation_rec)> owner{federation,
                                                                               slurm_destroy_federation_rec};
    return federation != nullptr && static_cast<slurmdb_federation_rec_t*>(federation)->name != nullptr;
  }

  core::ClusterState filled(core::ClusterState state) {
    // Jobs before nodes: a job that starts in between then looks like no idle node, not like one too many.
    load_jobs(state);
    load_nodes(state);
    load_partitions(state);
    load_reservations(state);
    return state;
  }

  void load_jobs(core::ClusterState& state) {
    job_info_msg_t* message = nullptr;
    check(state.asked_for ? load_chosen_jobs(*state.asked_for, &message)
                          : slurm_load_jobs(0, &message, SHOW_ALL | SHOW_LOCAL),
          "list jobs");
    state.jobs.reserve(message->record_count);
    for (const auto& record : Listing{message, message->job_array, slurm_free_job_info_msg}) {
      state.jobs.push_back(named(from_slurm(record, state.now)));
    }
  }

  void load_nodes(core::ClusterState& state) {
    node_info_msg_t* message = nullptr;
    check(slurm_load_node(0, &message, SHOW_ALL | SHOW_LOCAL), "list nodes");
    for (const auto& record : Listing{message, message->node_array, slurm_free_node_info_msg}) {
      if (record.name != nullptr) state.nodes.push_back(from_slurm(record));
    }
  }

  void load_partitions(core::ClusterState& state) {
    partition_info_msg_t* message = nullptr;
    check(slurm_load_partitions(0, &message, SHOW_ALL | SHOW_LOCAL), "list partitions");
    for (const auto& record : Listing{message, message->partition_array, slurm_free_partition_info_msg}) {
      state.partitions.push_back(from_slurm(record));
    }
  }

  void load_reservations(core::ClusterState& state) {
    reserve_info_msg_t* message = nullptr;
    check(slurm_load_reservations(0, &message), "list reservations");
    for (const auto& record : Listing{message, message->reservation_array, slurm_free_reservation_info_msg}) {
      state.reservations.push_back(from_slurm(record));
    }
  }

  std::string conf_file_;
  std::mutex mutex_;
  std::filesystem::path saved_in_;
  std::string only_cluster_;
  std::unordered_map<core::UserId, std::string> names_;
  std::atomic<std::uint64_t> calls_ = 0;
};

}  // namespace

std::unique_ptr<Client> connect() {
  const std::string conf_file = find_slurm_conf().value_or("/etc/slurm/slurm.conf");
  // Without the file, slurm_init would ask DNS for a controller and then end the process.
  if (!std::filesystem::exists(conf_file)) {
    throw SlurmError(fmt::format("{} does not exist: set SLURM_CONF to the cluster's slurm.conf", conf_file));
  }
  static std::once_flag initialised;
  std::call_once(initialised, [&] { slurm_init(conf_file.c_str()); });
  return std::make_unique<LibslurmClient>(conf_file);
}

}  // namespace skelcast::slurm
