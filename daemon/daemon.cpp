#include "daemon/daemon.hpp"

#include <spdlog/spdlog.h>

#include "daemon/spool.hpp"
#include "worker/worker.hpp"

namespace skelcast::daemon {
namespace {

using Steady = std::chrono::steady_clock;

constexpr const char* kSurveyState = "survey";
constexpr unsigned kThreadsPerQueue = 2;
constexpr std::chrono::hours kHousekeepingPeriod{1};

/// The pace while a probe, a survey or a promotion is under way, or a worker has news.
constexpr core::Seconds kBriskInterval{0.5};
/// However brisk, passes take up at most a tenth of the time, since slurmctld works for each of them.
constexpr int kPausePerPassTime = 10;
/// A worker's news has no deadline, and a burst of submissions brings a stream of it. Each listing stalls
/// them.
constexpr int kPausePerPassTimeForNews = 50;

void log_problems(const core::SlurmConfiguration& configuration) {
  for (const std::string& problem : configuration.skelcast.problems) spdlog::error("slurm.conf: {}", problem);
  spdlog::info("mode is {}", name_of(configuration.skelcast.settings.mode));
}

/// One part's failure, such as a full disk, must not keep the others from their work.
template <class Step>
void try_step(std::string& trouble, const Step& step) {
  try {
    step();
  } catch (const std::exception& error) {
    if (trouble.empty()) trouble = error.what();
  }
}

}  // namespace

skeleton_cache::Limits cache_limits(const core::Settings& settings) {
  return {std::uint64_t{settings.cache_mib} << 20, std::uint64_t{settings.user_quota_mib} << 20,
          settings.retention};
}

Daemon::Daemon(slurm::SlurmClient& slurm, skeleton_cache::Cache& cache,
               core::SlurmConfiguration configuration)
    : quick_(kThreadsPerQueue, [this] { wake(); }),
      slow_(kThreadsPerQueue, [this] { wake(); }),
      context_{slurm, cache, quick_, slow_, std::move(configuration)},
      surveyor_(slurm, cache.find_state(kSurveyState)),
      tracker_(context_),
      prober_(context_, tracker_.jobs(), tracker_.forecaster()),
      steering_(context_, tracker_) {
  context_.health.started = core::now();
  log_problems(context_.configuration);
  publish_reports();
}

void Daemon::run(const std::stop_token& stop) {
  const std::filesystem::path state_dir = context_.settings().state_dir;
  while (!stop.stop_requested()) {
    const auto began = Steady::now();
    attempt_pass();
    if (context_.settings().state_dir != state_dir) return;
    wait_for_next_pass(stop, began);
  }
  const std::scoped_lock lock{state_mutex_};
  steering_.withdraw_snapshot();
  tracker_.save();
}

void Daemon::attempt_pass() {
  const auto began = Steady::now();
  std::string trouble;
  core::SlurmConfiguration configuration;
  core::ClusterState state;
  try_step(trouble, [&] {
    configuration = context_.slurm.configuration();
    state = context_.slurm.state();
  });
  const auto listed = Steady::now();

  const std::scoped_lock lock{state_mutex_};
  Health& health = context_.health;
  const std::string earlier_trouble = std::exchange(health.trouble, trouble);
  if (trouble.empty()) {
    const bool has_moved = configuration.skelcast.settings.state_dir != context_.settings().state_dir;
    try_step(health.trouble, [&] { reconfigure(std::move(configuration)); });
    if (has_moved) return;
    try_step(health.trouble, [&] { pass(state); });
    ++health.passes;
    health.last_pass = state.now;
    health.last_pass_took = Steady::now() - began;
    health.last_listing_took = listed - began;
  }
  if (health.trouble != earlier_trouble) {
    health.trouble.empty() ? spdlog::info("working again") : spdlog::error("{}", health.trouble);
  }
  publish_reports();
}

void Daemon::reconfigure(core::SlurmConfiguration configuration) {
  const core::ParsedSettings& old = context_.configuration.skelcast;
  const bool has_changed =
      configuration.skelcast.settings != old.settings || configuration.skelcast.problems != old.problems;
  context_.configuration = std::move(configuration);
  if (!has_changed) return;
  log_problems(context_.configuration);
  context_.cache.set_limits(cache_limits(context_.settings()));
}

void Daemon::pass(const core::ClusterState& state) {
  std::string& trouble = context_.health.trouble;
  const bool is_on = context_.settings().mode != core::Mode::off;
  context_.calls.refill(context_.settings(), Steady::now());
  quick_.finish_completed();
  slow_.finish_completed();

  if (is_on) {
    try_step(trouble, [&] {
      surveyor_.tick(state, context_.settings());
      if (const auto unsaved = surveyor_.take_unsaved_state())
        context_.cache.put_state(kSurveyState, *unsaved);
    });
  }
  const NodeMap nodes{state, surveyor_.classes()};
  for (const core::JobId id : tracker_.follow(nodes)) {
    const TrackedJob& job = tracker_.jobs().at(id);
    steering_.known().remember(job);
    if (const auto anatomy = tracker_.forecaster().anatomy_of(job))
      prober_.wishes().add(*anatomy, job.slurm, state.now);
  }
  try_step(trouble, [&] { steering_.steer(nodes, prober_.borrowed(nodes)); });
  try_step(trouble, [&] { prober_.advance(nodes, is_on && !surveyor_.under_way()); });
  tracker_.forecaster().end_pass();
  try_step(trouble, [&] { tracker_.save(); });
  keep_house(state);
}

void Daemon::keep_house(const core::ClusterState& state) {
  if (state.now < next_housekeeping_) return;
  next_housekeeping_ = state.now + kHousekeepingPeriod;
  spool::sweep(context_, state);
  slow_.run([&cache = context_.cache] { return cache.collect_garbage(core::now()); },
            [](const Attempt<std::size_t>& removed) {
              if (!removed.value) spdlog::error("{}", removed.error);
            });
}

void Daemon::publish_reports() {
  context_.health.configuration = context_.configuration.skelcast;
  context_.health.slurm_calls = context_.slurm.calls_made();
  const bool is_on = context_.settings().mode != core::Mode::off;
  NodeReport report{surveyor_.classes(), surveyor_.unclassified(), is_on && surveyor_.under_way()};
  const bool is_brisk = report.surveying || prober_.under_way() || steering_.is_promoting();

  const std::scoped_lock lock{reports_mutex_};
  health_ = context_.health;
  node_report_ = std::move(report);
  is_brisk_ = is_brisk;
}

void Daemon::wait_for_next_pass(const std::stop_token& stop, Steady::time_point last_began) {
  std::unique_lock lock{reports_mutex_};
  const core::Seconds interval = health_.configuration.settings.interval;
  const int pause_per_pass_time = is_brisk_ ? kPausePerPassTime : kPausePerPassTimeForNews;
  const core::Seconds least = std::max(kBriskInterval, pause_per_pass_time * health_.last_pass_took);
  const auto after = [&](core::Seconds pause) {
    return last_began + std::chrono::duration_cast<Steady::duration>(pause);
  };
  woken_.wait_until(lock, stop, after(std::min(least, interval)), [] { return false; });
  woken_.wait_until(lock, stop, after(interval), [this] { return has_news_ || is_brisk_; });
  has_news_ = false;
}

void Daemon::wake() {
  const std::scoped_lock lock{reports_mutex_};
  has_news_ = true;
  woken_.notify_all();
}

Health Daemon::health() const {
  const std::scoped_lock lock{reports_mutex_};
  return health_;
}

NodeReport Daemon::nodes() const {
  const std::scoped_lock lock{reports_mutex_};
  return node_report_;
}

void Daemon::survey_again(const std::vector<std::string>& nodes) {
  const std::scoped_lock lock{state_mutex_};
  surveyor_.survey_again(nodes);
  publish_reports();
}

void Daemon::pin(const std::vector<std::string>& nodes, const std::string& class_name) {
  const std::scoped_lock lock{state_mutex_};
  surveyor_.pin(nodes, class_name);
  publish_reports();
}

void Daemon::learn(std::span<const core::Outcome> outcomes) {
  const std::scoped_lock lock{state_mutex_};
  for (const core::Outcome& outcome : outcomes) tracker_.forecaster().observe(outcome);
}

void Daemon::forget(core::UserId user) {
  const std::scoped_lock lock{state_mutex_};
  tracker_.forget(user);
  prober_.wishes().forget(user);
  steering_.known().forget(user);
}

void Daemon::skeletons_changed(core::UserId user) {
  const std::scoped_lock lock{state_mutex_};
  tracker_.forecaster().evidence_changed(user);
}

core::SkeletonSummary Daemon::inspect(core::UserId owner, std::string_view skeleton) {
  return worker::inspect(owner, std::string{skeleton});
}

}  // namespace skelcast::daemon
