// site_factor/skelcast: gives every waiting job the bonus that the daemon's snapshot lists for it, beside
// priority/multifactor's other factors, and takes the bonuses back when the snapshot expires.
//
// The work is done by a thread of the plugin's own and not in site_factor_p_update. Slurm calls that only
// every PriorityCalcPeriod, five minutes by default, and in 22.05 never unless there is a slurmdbd.

#include <cstdint>
#include <optional>
#include <utility>

#include "slurm/versions.hpp"
#include "slurm_plugin/controller/job_records.hpp"
#include "slurm_plugin/controller/live_settings.hpp"
#include "slurm_plugin/controller/slurmctld.hpp"
#include "slurm_plugin/controller/snapshot_file.hpp"
#include "slurm_plugin/controller/ticker.hpp"
#include "slurm_plugin/exported.hpp"
#include "slurm_plugin/site_factor/factor_table.hpp"

SKELCAST_EXPORTED const char plugin_name[] = "Skelcast site factor plugin";
SKELCAST_EXPORTED const char plugin_type[] = "site_factor/skelcast";
SKELCAST_EXPORTED const std::uint32_t plugin_version = SLURM_VERSION_NUMBER;

namespace skelcast::plugin {
namespace {

/// A job that was running when the bonuses lapsed still has its own, and may be requeued.
constexpr std::chrono::seconds kClearingPeriod{30};

class FactorKeeper {
 private:
  void tick() {
    with_configuration_lock([this] { settings_.refresh(); });
    const auto settings = settings_.last();
    auto loaded = file_.read_if_changed(settings->snapshot_file());
    if (loaded) {
      expires_ = loaded->snapshot.expires;
      table_ = FactorTable{std::move(loaded->snapshot.factors), loaded->written};
    }
    const bool live = settings->mode == core::Mode::active && core::now() < expires_;
    const bool was_otherwise = std::exchange(was_live_, live) != live;
    if (live && (loaded || was_otherwise)) apply(table_);
    if (!live && (was_otherwise || core::now() >= next_clearing_)) {
      apply(FactorTable{});
      next_clearing_ = core::now() + kClearingPeriod;
    }
  }

  static void apply(const FactorTable& table) {
    for_each_pending_job([&](JobRecord& job) {
      const auto change = table.change_for({.id = job.id(),
                                            .submitted = job.submitted(),
                                            .site_factor = job.site_factor(),
                                            .admin_comment = job.admin_comment()});
      if (change) job.set_site_factor(change->site_factor, change->admin_comment);
    });
  }

  LiveSettings settings_{LiveSettings::Problems::left_to_job_submit};
  SnapshotFile file_;
  FactorTable table_;
  core::Instant expires_;
  core::Instant next_clearing_;
  /// Unset at first, so that bonuses saved by an earlier slurmctld lapse too.
  std::optional<bool> was_live_;
  /// Last, so that the thread starts after the rest exists and ends before it goes.
  Ticker ticker_{kSnapshotPollPause, [this] { behind_barrier("setting site factors", [this] { tick(); }); }};
};

// Not a static object: if slurmctld exits without calling fini, nothing must wait for the thread.
FactorKeeper* keeper = nullptr;

}  // namespace
}  // namespace skelcast::plugin

SKELCAST_EXPORTED int init() {
  using namespace skelcast::plugin;
  behind_barrier("starting site_factor", [] { keeper = new FactorKeeper; });
  return SLURM_SUCCESS;
}

SKELCAST_EXPORTED skelcast::slurm_versions::FiniResult fini() {
  delete std::exchange(skelcast::plugin::keeper, nullptr);
  return skelcast::slurm_versions::FiniResult();
}

// A new job has its factor from job_submit, and an updated job keeps the one that it was given.
SKELCAST_EXPORTED void site_factor_p_set(job_record* /*job*/) {}

SKELCAST_EXPORTED void site_factor_p_update() {}

#if SKELCAST_SITE_FACTOR_RECONFIGURES
SKELCAST_EXPORTED void site_factor_p_reconfig() {}
#endif
