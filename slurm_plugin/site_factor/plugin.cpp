// site_factor/skelcast: gives every waiting job the bonus that the daemon's snapshot lists for it, beside
// priority/multifactor's other factors, and takes every change back when the snapshot expires. It also tells
// the daemon what has changed in a long queue.
//
// The work is done by a thread of the plugin's own and not in site_factor_p_update. Slurm calls that only
// every PriorityCalcPeriod, five minutes by default, and in 22.05 never unless there is a slurmdbd.

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "core/job/own_names.hpp"
#include "slurm/versions.hpp"
#include "slurm_plugin/controller/job_records.hpp"
#include "slurm_plugin/controller/live_settings.hpp"
#include "slurm_plugin/controller/slurmctld.hpp"
#include "slurm_plugin/controller/snapshot_file.hpp"
#include "slurm_plugin/controller/ticker.hpp"
#include "slurm_plugin/exported.hpp"
#include "slurm_plugin/job_variables.hpp"
#include "slurm_plugin/site_factor/index_writer.hpp"
#include "slurm_plugin/site_factor/job_change.hpp"

SKELCAST_EXPORTED const char plugin_name[] = "Skelcast site factor plugin";
SKELCAST_EXPORTED const char plugin_type[] = "site_factor/skelcast";
SKELCAST_EXPORTED const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

namespace skelcast::plugin {
namespace {

/// A job that was running when the bonuses lapsed still has its own, and may be requeued.
constexpr std::chrono::seconds kClearingPeriod{30};
constexpr std::chrono::seconds kFirstReading{3};

class FactorKeeper {
 public:
  FactorKeeper() { settings_.refresh(); }

  /// On a thread of its own, so that changes lapse even while the disk hangs.
  void load() { file_.refresh(settings_.last()->snapshot_file()); }

  void write_index(const std::stop_token& stop) { index_.tick(*settings_.last(), stop); }

  void tick(const std::stop_token& stop) {
    std::time_t configured = 0;
    with_configuration_lock([&] {
      if (!stop.stop_requested()) settings_.refresh();
      configured = slurm_conf.last_update;
    });
    const auto settings = settings_.last();
    const auto latest = file_.latest();
    const auto earlier = snapshot_;
    const bool loaded = latest && std::exchange(snapshot_, latest) != latest;
    // Until the file has had a chance to be read, nothing has lapsed.
    if (!was_live_ && !loaded && core::now() < started_ + kFirstReading) return;
    const bool live = settings->mode == core::Mode::active && core::now() < snapshot_->expires;
    const bool was_otherwise = std::exchange(was_live_, live) != live;
    const bool reconfigured = std::exchange(configured_, configured) != configured;
    if (!was_otherwise && !reconfigured && (live ? !loaded : core::now() < next_clearing_)) return;

    const auto visit = [&](JobRecord& job) {
      if (stop.stop_requested()) return;
      const Standing standing = !live                                        ? Standing::lapsed
                                : reconfigured && job.excludes_a_lost_node() ? Standing::names_a_lost_node
                                                                             : Standing::live;
      const auto change = change_for({job.id(), job.site_factor(), job.excluded_nodes(), job.admin_comment()},
                                     *snapshot_, standing);
      if (change && change->excluded_nodes) job.set_excluded_nodes(*change->excluded_nodes);
      if (change) job.set_site_factor(change->site_factor, change->admin_comment);
    };
    if (live && !was_otherwise && !reconfigured && snapshot_->jobs.size() >= core::kLongQueue)
      return for_each_pending_job(jobs_changed_between(*earlier, *snapshot_), visit);
    for_each_pending_job(visit);
    if (live) return;
    delete_reservations(
        [&](std::string_view name) { return !stop.stop_requested() && core::is_guard(name); });
    next_clearing_ = core::now() + kClearingPeriod;
  }

 private:
  LiveSettings settings_{LiveSettings::Problems::left_to_job_submit};
  SnapshotFile file_;
  IndexWriter index_;
  std::shared_ptr<const core::Snapshot> snapshot_ = std::make_shared<core::Snapshot>();
  core::Instant started_ = core::now();
  core::Instant next_clearing_;
  std::time_t configured_ = 0;
  /// Unset at first, so that bonuses saved by an earlier slurmctld lapse too.
  std::optional<bool> was_live_;
};

std::stop_source ticking{std::nostopstate};
std::stop_source reading{std::nostopstate};
std::stop_source indexing{std::nostopstate};

}  // namespace
}  // namespace skelcast::plugin

SKELCAST_EXPORTED int init() {
  using namespace skelcast::plugin;
  behind_barrier("starting site_factor", [] {
    const auto keeper = std::make_shared<FactorKeeper>();
    reading = start_ticking(kSnapshotPollPause, [keeper](const std::stop_token& /*stop*/) {
      behind_barrier("reading the snapshot", [&] { keeper->load(); });
    });
    indexing = start_ticking(kSnapshotPollPause, [keeper](const std::stop_token& stop) {
      behind_barrier("writing the job index", [&] { keeper->write_index(stop); });
    });
    ticking = start_ticking(kSnapshotPollPause, [keeper](const std::stop_token& stop) {
      behind_barrier("setting site factors", [&] { keeper->tick(stop); });
    });
  });
  return SLURM_SUCCESS;
}

SKELCAST_EXPORTED skelcast::slurm_versions::FiniResult fini() {
  skelcast::plugin::ticking.request_stop();
  skelcast::plugin::reading.request_stop();
  skelcast::plugin::indexing.request_stop();
  return skelcast::slurm_versions::FiniResult();
}

// A new job has its factor from the next snapshot, and an updated job keeps the one that it was given. But
// this is the only hook between the making of a job's record and its start.
SKELCAST_EXPORTED void site_factor_p_set(job_record* job) {
  skelcast::plugin::JobRecord{*job}.pass_to_client(skelcast::plugin::kJobVariablePrefix);
}

SKELCAST_EXPORTED void site_factor_p_update() {}

#if SKELCAST_SITE_FACTOR_RECONFIGURES
SKELCAST_EXPORTED void site_factor_p_reconfig() {}
#endif
