// job_submit/skelcast: marks each job in scope and asks for it to be traced. In active mode it puts off, for
// a moment, a job whose class matters, so that the daemon can check its inputs and place it before it starts.
//
// It runs under slurmctld's locks, so it reads only memory. It never prints to the user, and refuses only
// one thing: the probes' free QOS. Without a live snapshot it leaves every job as it came.

#include <slurm/slurm_errno.h>

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <utility>

#include "core/account.hpp"
#include "core/doorbell.hpp"
#include "core/job/eligibility.hpp"
#include "core/job/secret.hpp"
#include "core/trace_variables.hpp"
#include "slurm/versions.hpp"
#include "slurm_plugin/controller/job_records.hpp"
#include "slurm_plugin/controller/live_settings.hpp"
#include "slurm_plugin/controller/slurmctld.hpp"
#include "slurm_plugin/controller/snapshot_file.hpp"
#include "slurm_plugin/controller/ticker.hpp"
#include "slurm_plugin/exported.hpp"
#include "slurm_plugin/job_submit/request.hpp"
#include "slurm_plugin/job_variables.hpp"

SKELCAST_EXPORTED const char plugin_name[] = "Skelcast job submit plugin";
SKELCAST_EXPORTED const char plugin_type[] = "job_submit/skelcast";
SKELCAST_EXPORTED const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

namespace skelcast::plugin {
namespace {

class Gatekeeper {
 public:
  Gatekeeper() { settings_.refresh(); }

  /// This holds in every mode and without a daemon, because users keep the QOS either way.
  [[nodiscard]] bool refuses(const job_desc_msg_t& request, uid_t caller) {
    const auto settings = settings_.refresh();
    return caller != 0 && asks_for_qos(request, settings->probe_qos) &&
           name_of(caller) != settings->probe_user;
  }

  void admit(job_desc_msg_t& job) {
    const auto settings = settings_.refresh();
    const auto snapshot = live_snapshot();
    if (!snapshot) return;
    const core::KeyedSubmission keyed = key_request(job);
    core::JobRequest request = request_of(job, keyed.hazard, *settings);
    request.user_name = name_of(job.user_id);
    const core::Eligibility may = core::eligibility(request, *settings);
    if (!may.watch && !request.opted_out) return;

    core::JobMark mark{.role = core::JobRole::opted_out};
    if (may.watch)
      mark = {core::JobRole::user, keyed.key,
              keyed.context,       core::random_digest().low | 1U,
              request.signalled,   request.limit_is_default};
    if (may.place && could_start_now(job, core::now()) &&
        (std::ranges::binary_search(snapshot->worth_placing, keyed.key) || takes_new_case(job, *snapshot)))
      mark.deferred_until = defer(job, *settings);
    assign_slurm_string(job.admin_comment, core::with_mark(text_of(job.admin_comment),
                                                           core::toggle_mask(mark, snapshot->secret)));
    has_news_ = true;
    // A script without an environment is Slurm's to refuse, and adding ours would hide that.
    if (!may.measure || (request.batch && job.env_size == 0)) return;
    if (!may.trace) set_job_variable(job, kUntracedVariable, "1");
    if (const auto known = snapshot->markers.find(keyed.key);
        request.batch && known != snapshot->markers.end())
      set_job_variable(job, core::kMarkersVariable, std::to_string(known->second));
    set_job_variable(job, kWorkDirectoryVariable, std::string{text_of(job.work_dir)});
    set_job_variable(job, kSpoolVariable, settings->spool_dir.native());
    set_job_variable(job, kTokenVariable, core::trace_token(mark, snapshot->secret));
  }

  /// Slurm holds the job write lock, but has yet to authorise the caller.
  void amend([[maybe_unused]] job_desc_msg_t& update, [[maybe_unused]] job_record& record,
             [[maybe_unused]] uid_t caller) {
#ifdef SKELCAST_HAS_SLURM_SOURCE
    JobRecord job{record};
    core::JobMark mark = core::find_mark(job.admin_comment());
    // An update that brings a mark is the daemon's own.
    if (!job.is_pending() || !mark.wrote(job.excluded_nodes()) || update.admin_comment != nullptr) return;
    // A user's update wins over our placement. Left narrowed, the job might fit no node, or not its limit.
    if (changes_eligible_nodes(update)) return assign_slurm_string(update.exc_nodes, mark.user_exclusions);
    if (update.priority != INFINITE || update.exc_nodes != nullptr) return;
    if (caller != 0 && core::UserId{caller} != job.user())
      return assign_slurm_string(update.exc_nodes, mark.user_exclusions);
    // Its inputs may have been edited while it was held, so the daemon has to place it anew. Slurm takes no
    // AdminComment from a user's update, so the record itself is changed.
    job.set_excluded_nodes(mark.user_exclusions);
    mark.widen();
    mark.moves = 0;
    if (job.waits_for_release(core::now()) && update.begin_time == 0 && live_snapshot())
      mark.deferred_until = defer(update, *settings_.refresh());
    job.set_site_factor(job.site_factor(), core::with_mark(job.admin_comment(), mark));
#endif
  }

  void load() {
    const auto settings = settings_.last();
    if (std::exchange(named_in_, settings) != settings || core::now() >= next_naming_)
      look_up_users(*settings);
    if (has_news_.exchange(false)) core::ring_doorbell(settings->state_dir, core::Ring::submitted);
    const std::string problem = file_.refresh(settings->snapshot_file());
    if (!problem.empty()) slurm_info("skelcast: %s", problem.c_str());
  }

 private:
  /// A name service may be slow, so it is never asked under slurmctld's locks.
  void look_up_users(const core::Settings& settings) {
    std::map<core::UserId, std::string> names;
    std::vector<std::string> wanted = settings.users;
    wanted.insert(wanted.end(), settings.exclude_users.begin(), settings.exclude_users.end());
    wanted.push_back(settings.probe_user);
    std::vector<std::string> unresolved;
    for (const std::string& name : wanted) {
      if (const auto user = core::find_user(name))
        names[*user] = name;
      else
        unresolved.push_back(name);
    }
    next_naming_ = core::now() + std::chrono::minutes{1};
    const std::scoped_lock lock{names_mutex_};
    // While the name service is down, a user who is excluded stays so.
    for (const auto& [user, name] : names_) {
      if (std::ranges::count(unresolved, name) != 0) names.emplace(user, name);
    }
    names_.swap(names);
  }

  /// Empty for a user whom no setting names.
  [[nodiscard]] std::string name_of(uid_t user) const {
    const std::scoped_lock lock{names_mutex_};
    const auto found = names_.find(core::UserId{user});
    return found == names_.end() ? "" : found->second;
  }

  [[nodiscard]] std::shared_ptr<const core::Snapshot> live_snapshot() const {
    const auto snapshot = file_.latest();
    return snapshot && core::now() < snapshot->expires ? snapshot : nullptr;
  }

  /// Each costs the daemon two calls, so a sweep of thousands is put off only at first, and then now and
  /// again.
  [[nodiscard]] bool takes_new_case(const job_desc_msg_t& job, const core::Snapshot& snapshot) {
    constexpr std::chrono::milliseconds kGap{250};
    constexpr int kBurst = 16;
    const core::Digest place =
        core::place_key(core::UserId{job.user_id}, core::digest_of(text_of(job.work_dir)));
    if (!std::ranges::binary_search(snapshot.campaigns, place)) return false;
    const auto now = std::chrono::steady_clock::now();
    const auto turn = std::max(next_new_case_.load(), now);
    if (turn >= now + kBurst * kGap) return false;
    next_new_case_ = turn + kGap;
    return true;
  }

  /// The daemon lets the job begin as soon as it has placed it. Without a daemon, this lapses by itself.
  static core::Instant defer(job_desc_msg_t& job, const core::Settings& settings) {
    if (settings.mode != core::Mode::active) return {};
    const core::Instant until = core::now() + core::kDeferral;
    job.begin_time = core::unix_time(until);
    core::ring_doorbell(settings.state_dir, core::Ring::put_off);
    return until;
  }

  LiveSettings settings_{LiveSettings::Problems::logged};
  SnapshotFile file_;
  std::shared_ptr<const core::Settings> named_in_;
  core::Instant next_naming_;
  std::atomic<bool> has_news_ = false;
  std::atomic<std::chrono::steady_clock::time_point> next_new_case_;
  mutable std::mutex names_mutex_;
  std::map<core::UserId, std::string> names_;
};

std::shared_ptr<Gatekeeper> gatekeeper;
std::stop_source ticking{std::nostopstate};

}  // namespace
}  // namespace skelcast::plugin

SKELCAST_EXPORTED int init() {
  using namespace skelcast::plugin;
  behind_barrier("starting job_submit", [] {
    gatekeeper = std::make_shared<Gatekeeper>();
    ticking = start_ticking(kSnapshotPollPause, [kept = gatekeeper](const std::stop_token& /*stop*/) {
      behind_barrier("reading the snapshot", [&] { kept->load(); });
    });
  });
  return SLURM_SUCCESS;
}

SKELCAST_EXPORTED skelcast::slurm_versions::FiniResult fini() {
  skelcast::plugin::ticking.request_stop();
  skelcast::plugin::gatekeeper.reset();
  return skelcast::slurm_versions::FiniResult();
}

SKELCAST_EXPORTED int job_submit(job_desc_msg_t* request, std::uint32_t submitter, char** /*message*/) {
  using namespace skelcast::plugin;
  bool refused = false;
  behind_barrier("reading a submission", [&] {
    if (gatekeeper == nullptr) return;
    refused = gatekeeper->refuses(*request, submitter);
    if (!refused) gatekeeper->admit(*request);
  });
  return refused ? int{ESLURM_INVALID_QOS} : SLURM_SUCCESS;
}

SKELCAST_EXPORTED int job_modify(job_desc_msg_t* request, job_record* job,
                                 std::uint32_t caller SKELCAST_JOB_MODIFY_MESSAGE) {
  using namespace skelcast::plugin;
  bool refused = false;
  behind_barrier("reading an update", [&] {
    if (gatekeeper == nullptr) return;
    refused = gatekeeper->refuses(*request, caller);
    if (!refused && job != nullptr) gatekeeper->amend(*request, *job, caller);
  });
  return refused ? int{ESLURM_INVALID_QOS} : SLURM_SUCCESS;
}
