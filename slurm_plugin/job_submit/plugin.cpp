// job_submit/skelcast: marks each job in scope, asks for it to be traced, and in active mode gives a job
// seen before its site factor and steers it to the class where it will finish first.
//
// It runs under slurmctld's locks, so it reads only memory. It never prints to the user, and refuses only
// one thing: the probes' free QOS. Without a live snapshot it leaves every job as it came.

#include <fmt/format.h>
#include <slurm/slurm_errno.h>
#include <sys/random.h>

#include <cstdint>
#include <utility>

#include "core/job/mark.hpp"
#include "slurm/versions.hpp"
#include "slurm_plugin/controller/job_records.hpp"
#include "slurm_plugin/controller/live_settings.hpp"
#include "slurm_plugin/controller/slurmctld.hpp"
#include "slurm_plugin/controller/snapshot_file.hpp"
#include "slurm_plugin/controller/ticker.hpp"
#include "slurm_plugin/exported.hpp"
#include "slurm_plugin/job_submit/advisor.hpp"
#include "slurm_plugin/job_submit/request.hpp"
#include "slurm_plugin/job_variables.hpp"

SKELCAST_EXPORTED const char plugin_name[] = "Skelcast job submit plugin";
SKELCAST_EXPORTED const char plugin_type[] = "job_submit/skelcast";
SKELCAST_EXPORTED const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

namespace skelcast::plugin {
namespace {

/// Only root can both submit and write AdminComment, so no user can pass a job off as one of these.
bool is_daemons_own(const job_desc_msg_t& request, uid_t submitter) {
  if (submitter != 0) return false;
  const auto mark = core::find_mark(text_of(request.admin_comment));
  return mark && (mark->role == core::JobRole::probe || mark->role == core::JobRole::survey);
}

void ask_for_tracing(job_desc_msg_t& request, const core::Settings& settings) {
  std::uint64_t token = 0;
  if (::getrandom(&token, sizeof(token), GRND_NONBLOCK) != sizeof(token)) return;
  set_job_variable(request, kSpoolVariable, settings.spool_dir.native());
  set_job_variable(request, kTokenVariable, fmt::format("{:016x}", token));
}

/// Records the advice in the mark, and gives the job's new exclusions if it is steered.
std::optional<std::string> follow_advice(const Advice& advice, const job_desc_msg_t& request,
                                         core::JobMark& mark) {
  // A factor from one of the site's other plugins counts as set by hand.
  if (request.site_factor == NO_VAL) mark.site_factor = advice.site_factor;
  if (!advice.node_class || advice.other_nodes.empty()) return std::nullopt;
  auto exclusions = text_of(request.exc_nodes).empty()
                        ? std::optional<std::string>{advice.other_nodes}
                        : merge_hostlists(request.exc_nodes, advice.other_nodes);
  if (!exclusions) return std::nullopt;
  mark.placed_on = advice.node_class;
  mark.user_exclusions = text_of(request.exc_nodes);
  mark.written_exclusions = core::digest_of(*exclusions);
  return exclusions;
}

/// A user's update wins over our placement. Left narrowed, the job might fit no node, and Slurm would hold
/// it. This edits only the request, which Slurm has yet to authorise.
void widen_with_update([[maybe_unused]] job_desc_msg_t& request, [[maybe_unused]] job_record& record) {
#ifdef SKELCAST_HAS_SLURM_SOURCE
  const JobRecord job{record};
  if (!job.is_pending() || !changes_eligible_nodes(request)) return;
  const auto mark = core::find_mark(job.admin_comment());
  if (mark && mark->placed_on && mark->written_exclusions == core::digest_of(job.excluded_nodes())) {
    assign_slurm_string(request.exc_nodes, mark->user_exclusions);
  }
#endif
}

class Gatekeeper {
 public:
  Gatekeeper() {
    settings_.refresh();
    ticker_.emplace(kSnapshotPollPause,
                    [this] { behind_barrier("reading the snapshot", [this] { load(); }); });
  }

  /// This holds in every mode and without a daemon, because users keep the QOS either way.
  [[nodiscard]] bool refuses(const job_desc_msg_t& request, uid_t caller) {
    return caller != 0 && asks_for_qos(request, settings_.refresh()->probe_qos);
  }

  void admit(job_desc_msg_t& request, uid_t submitter) {
    const auto settings = settings_.refresh();
    const core::Instant now = core::now();
    if (settings->mode == core::Mode::off || !advisor_.is_live(now)) return;
    if (is_daemons_own(request, submitter) || !is_in_scope(request, *settings)) return;
    if (has_opted_out(request)) {
      const core::JobMark mark{.role = core::JobRole::opted_out};
      assign_slurm_string(request.admin_comment, core::with_mark(text_of(request.admin_comment), mark));
    } else {
      take_on(request, *settings, now);
    }
  }

 private:
  void take_on(job_desc_msg_t& request, const core::Settings& settings, core::Instant now) {
    const core::KeyedSubmission keyed = key_request(request);
    core::JobMark mark{
        .submit_key = keyed.key, .context = keyed.context, .signalled = request.warn_signal != 0};
    std::optional<std::string> exclusions;
    if (settings.mode == core::Mode::active) {
      const Enquiry enquiry{.user = core::UserId{request.user_id},
                            .submit_key = keyed.key,
                            .time_limit = time_limit_of(request),
                            .may_steer = settings.placement && is_steerable(request, now),
                            .configured = core::Instant{std::chrono::seconds{slurm_conf.last_update}}};
      exclusions = follow_advice(advisor_.advise(enquiry), request, mark);
    }

    // The mark goes first, and nothing between it and the changes that it records can throw.
    assign_slurm_string(request.admin_comment, core::with_mark(text_of(request.admin_comment), mark));
    if (exclusions) assign_slurm_string(request.exc_nodes, *exclusions);
    if (mark.site_factor != 0)
      request.site_factor = NICE_OFFSET + static_cast<std::uint32_t>(mark.site_factor);

    if (settings.tracing && keyed.hazard == core::PreloadHazard::none && is_traceable(request)) {
      ask_for_tracing(request, settings);
    }
  }

  void load() {
    auto loaded = file_.read_if_changed(settings_.last()->snapshot_file());
    if (!loaded) return;
    if (!loaded->new_problem.empty()) slurm_info("skelcast: %s", loaded->new_problem.c_str());
    // Spelt here as slurmctld will store them, so that most submissions need no hostlist parsed.
    for (core::ClassOffer& offer : loaded->snapshot.classes) {
      offer.other_nodes = merge_hostlists("", offer.other_nodes).value_or("");
    }
    advisor_.adopt(std::move(loaded->snapshot), loaded->written);
  }

  LiveSettings settings_{LiveSettings::Problems::logged};
  Advisor advisor_;
  SnapshotFile file_;
  /// Last, so that the thread ends before what it uses goes.
  std::optional<Ticker> ticker_;
};

// Not a static object: if slurmctld exits without calling fini, nothing must wait for the thread.
Gatekeeper* gatekeeper = nullptr;

}  // namespace
}  // namespace skelcast::plugin

SKELCAST_EXPORTED int init() {
  using namespace skelcast::plugin;
  behind_barrier("starting job_submit", [] { gatekeeper = new Gatekeeper; });
  return SLURM_SUCCESS;
}

SKELCAST_EXPORTED skelcast::slurm_versions::FiniResult fini() {
  delete std::exchange(skelcast::plugin::gatekeeper, nullptr);
  return skelcast::slurm_versions::FiniResult();
}

SKELCAST_EXPORTED int job_submit(job_desc_msg_t* request, std::uint32_t submitter, char** /*message*/) {
  using namespace skelcast::plugin;
  bool refused = false;
  behind_barrier("reading a submission", [&] {
    if (gatekeeper == nullptr) return;
    refused = gatekeeper->refuses(*request, submitter);
    if (!refused) gatekeeper->admit(*request, submitter);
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
    if (!refused && job != nullptr) widen_with_update(*request, *job);
  });
  return refused ? int{ESLURM_INVALID_QOS} : SLURM_SUCCESS;
}
