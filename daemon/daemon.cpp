#include "daemon/daemon.hpp"

#include <spdlog/spdlog.h>

#include "daemon/jobs/tracker.hpp"
#include "daemon/steering/journal.hpp"
#include "daemon/stored_state.hpp"

namespace skelcast::daemon {
namespace {

using Steady = std::chrono::steady_clock;

/// A user takes one at a time, so this many can have their files on a hung mount before anybody else waits.
constexpr unsigned kQuickThreads = 16;
constexpr unsigned kSlowThreads = 3;
constexpr std::chrono::hours kHousekeepingPeriod{1};
constexpr std::chrono::minutes kSpoolRetryPeriod{1};
constexpr std::chrono::minutes kSpoolPatience{3};

/// The pace while a probe, a survey or a promotion is under way, or a worker has news.
constexpr core::Seconds kBriskInterval{0.4};
/// However brisk, listings take up at most a tenth of the time, since slurmctld works for each of them.
constexpr int kPausePerPassTime = 10;
/// A burst of submissions brings a stream of news, which has no deadline. Each listing stalls them.
constexpr int kPausePerListingTimeForNews = 50;
constexpr int kPausePerPassTimeForNews = 2;
constexpr std::chrono::milliseconds kPatienceWithReadings{400};

/// One part's failure, such as a full disk, must not keep the others from their work.
template <class Step>
bool try_step(Context& context, std::string_view name, const Step& step) {
  try {
    step();
    context.troubles.erase(name);
    return true;
  } catch (const std::exception& error) {
    context.troubles[name] = error.what();
    return false;
  }
}

void count_processors_in_scope(const scheduling::NodeMap& nodes, const core::Settings& settings,
                               NodeReport& report) {
  scheduling::NodeSet in_scope = nodes.none();
  for (const core::SlurmPartition& partition : nodes.state().partitions) {
    if (settings.covers_partition(partition.name)) in_scope |= nodes.set_of(partition.nodes);
  }
  report.processors = nodes.processors_of(in_scope);
  for (std::size_t index = 0; index < report.classes.size(); ++index) {
    if (const scheduling::MappedClass* mapped = nodes.find(report.classes[index].id))
      report.class_processors[index] = nodes.processors_of(mapped->members & in_scope);
  }
}

}  // namespace

skeleton_cache::Limits cache_limits(const core::Settings& settings) {
  return {std::uint64_t{settings.cache_mib} << 20, std::uint64_t{settings.user_quota_mib} << 20,
          settings.retention};
}

Daemon::Daemon(const Surroundings& surroundings, core::SlurmConfiguration configuration, Threads threads)
    : quick_(threads == Threads::own ? kQuickThreads : 0,
             [this] {
               has_readings_ = true;
               wake(false);
             }),
      slow_(threads == Threads::own ? kSlowThreads : 0, [this] { wake(false); }),
      context_{surroundings, quick_, slow_, std::move(configuration), load_secret(surroundings.cache)},
      site_jobs_(context_),
      surveyor_(context_, site_jobs_),
      trial_(context_, site_jobs_),
      steering_(context_, jobs_),
      learner_(context_, jobs_, site_jobs_, steering_.snapshot()),
      long_queue_(context_, jobs_, steering_.snapshot()) {
  context_.health.started = context_.clock.now();
  spdlog::info("mode is {}", name_of(context_.settings().mode));
  publish_reports();
}

void Daemon::run(const std::stop_token& stop) {
  const std::filesystem::path state_dir = context_.settings().state_dir;
  while (!stop.stop_requested()) {
    const auto began = Steady::now();
    pass();
    if (context_.settings().state_dir != state_dir) return;
    wait_for_next_pass(stop, began);
  }
  const std::scoped_lock lock{state_mutex_};
  steering_.withdraw();
  save_records(context_, jobs_);
}

core::ClusterState Daemon::list_cluster() {
  std::optional<std::vector<core::JobId>> chosen;
  {
    const std::scoped_lock lock{state_mutex_};
    try_step(context_, "job index", [&] { chosen = long_queue_.choose(site_jobs_.ids()); });
  }
  return chosen ? context_.slurm.state_of(std::move(*chosen)) : context_.slurm.state();
}

void Daemon::pass() {
  const core::Seconds began = context_.clock.uptime();
  core::SlurmConfiguration configuration;
  core::ClusterState state;
  std::string trouble;
  try {
    configuration = context_.slurm.configuration();
    state = list_cluster();
  } catch (const std::exception& error) {
    trouble = error.what();
  }
  const core::Seconds listed = context_.clock.uptime();
  listing_is_short_ = state.jobs.size() < core::kLongQueue;

  const std::scoped_lock lock{state_mutex_};
  context_.troubles["Slurm"] = trouble;
  if (trouble.empty()) {
    const bool has_moved = configuration.skelcast.settings.state_dir != context_.settings().state_dir;
    try_step(context_, "reconfiguring", [&] { reconfigure(std::move(configuration)); });
    if (has_moved) return;
    try_step(context_, "pass", [&] { steer(std::move(state)); });
    try_step(context_, "saving", [&] { save_records(context_, jobs_); });
    long_queue_.set_aside();
    keep_house();
    keep_spool();
    ++context_.health.passes;
    context_.health.last_pass = state_.now;
    context_.health.penalties = learner_.overruns().penalties(state_.now);
    context_.health.last_pass_took = context_.clock.uptime() - began;
    context_.health.last_listing_took = listed - began;
  }
  publish_reports();
}

void Daemon::predict_without_listing() {
  const std::scoped_lock lock{state_mutex_};
  if (!nodes_ || !context_.troubles["Slurm"].empty()) return;
  advisor_.reset();
  nodes_.reset();
  quick_.finish_completed();
  try_step(context_, "learning", [&] {
    learner_.learn(nodes_.emplace(state_, surveyor_.classes()));
    long_queue_.add_to_counts();
  });
  try_step(context_, "saving", [&] { save_records(context_, jobs_); });
  publish_reports();
}

void Daemon::reconfigure(core::SlurmConfiguration configuration) {
  const core::Settings old =
      std::exchange(context_.configuration, std::move(configuration)).skelcast.settings;
  const core::Settings& settings = context_.settings();
  context_.troubles["settings"] =
      fmt::format("{}", fmt::join(context_.configuration.skelcast.problems, "; "));
  context_.troubles["service user"] =
      context_.configuration.probe_user || context_.off()
          ? ""
          : fmt::format("probes and surveys need the user {}, who must be neither root nor SlurmUser",
                        settings.probe_user);
  context_.troubles["federation"] =
      context_.configuration.is_held_back
          ? "this cluster is in a federation, so Skelcast stays in shadow mode and steers no job"
          : "";
  if (settings.mode != old.mode) spdlog::info("mode is {}", name_of(settings.mode));
  if (settings.spool_dir != old.spool_dir || settings.mode != old.mode)
    next_housekeeping_ = next_spool_keeping_ = std::nullopt;
  if (settings != old && context_.configuration.skelcast.problems.empty())
    context_.cache.set_limits(cache_limits(settings));
}

void Daemon::steer(core::ClusterState seen) {
  advisor_.reset();
  nodes_.reset();
  core::ClusterState& state = state_ = std::move(seen);
  long_queue_.take_up(state);
  context_.calls.refill(context_.settings(), context_.clock.uptime());
  has_readings_ = false;
  quick_.finish_completed();
  slow_.finish_completed();

  // Observe.
  try_step(context_, "own jobs", [&] { site_jobs_.follow(state); });
  try_step(context_, "surveying", [&] { surveyor_.tick(state); });
  const scheduling::NodeMap& nodes = nodes_.emplace(state, surveyor_.classes());
  try_step(context_, "trial", [&] { trial_.tick(nodes); });
  observe_jobs(context_, std::move(state.jobs), steering_.snapshot(), nodes, jobs_);

  scheduling::Probes probes;
  try_step(context_, "learning", [&] {
    learner_.learn(nodes);
    long_queue_.add_to_counts();
    probes = learner_.prober().missing(nodes);
  });
  // Probes would disturb what a survey measures.
  if (surveyor_.under_way() || site_jobs_.has_just_given_way()) probes.wanted.clear();

  const Queue queue =
      describe_queue(context_, {&jobs_}, learner_.overruns(), steering_.longest_wait(), nodes);
  const scheduling::Plan plan = scheduling::plan(nodes, queue.jobs, probes, queue.policy, state.now);

  steering_.apply(queue, plan, learner_.known_submissions(), nodes);
  is_in_a_hurry_ = !plan.guards.empty() || std::ranges::any_of(queue.tracked, [&](const TrackedJob* job) {
    return job->awaits_update();
  });
  try_step(context_, "probing", [&] {
    site_jobs_.give_way(plan.probes.give_way);
    learner_.prober().start(plan.probes, nodes);
  });
  settle_accounts(plan);
}

void Daemon::settle_accounts(const scheduling::Plan& plan) {
  const core::Instant now = state_.now;
  for (const core::JobId id : plan.overran) {
    const core::UserId user = jobs_.at(id).slurm.request.user;
    if (!journal_overrun(jobs_.at(id), jobs_, now)) continue;
    learner_.overruns().record_broken_promotion(user, now);
    store_broken_promotion(context_.cache, {user, now});
  }
  for (auto& [id, job] : jobs_) {
    note_end_of_blocking(job, jobs_);
    const bool has_ended = job.slurm.state == core::JobState::ended;
    if (!has_ended) job.is_settled = false;
    if (!has_ended || (job.may.watch && job.stage != Stage::done) || std::exchange(job.is_settled, true))
      continue;
    // One that was done before a restart has lost what it started with.
    if (job.slurm.nodes.empty() || (job.may.watch && !job.at_start) || context_.off()) continue;
    journal_end_of_promotion(job, jobs_, now);
    context_.health.coverage.count(job);
  }
}

void Daemon::keep_house() {
  // Limits that were not understood would erase what their author meant to keep.
  if (context_.clock.uptime() < next_housekeeping_ || !context_.configuration.skelcast.problems.empty())
    return;
  next_housekeeping_ = context_.clock.uptime() + kHousekeepingPeriod;
  slow_.run({}, [&cache = context_.cache, now = context_.clock.now()] { cache.collect_garbage(now); });
}

void Daemon::keep_spool() {
  const std::optional<core::UserId> keeper = context_.configuration.probe_user;
  if (keeping_spool_since_ && context_.clock.uptime() > *keeping_spool_since_ + kSpoolPatience)
    context_.troubles["spool"] = "the spool does not answer";
  if (context_.off()) context_.troubles.erase("spool");
  if (!keeper || context_.off() || keeping_spool_since_ || context_.clock.uptime() < next_spool_keeping_)
    return;
  keeping_spool_since_ = context_.clock.uptime();
  next_spool_keeping_ = context_.clock.uptime() + kHousekeepingPeriod;
  std::set<core::JobId> live;
  for (const auto& [id, job] : jobs_) live.insert(id);
  quick_.run(
      *keeper,
      [&worker = context_.worker, keeper, spool = context_.settings().spool_dir, live = std::move(live)] {
        worker.keep_spool(*keeper, spool, live);
        return true;
      },
      [this](const Attempt<bool>& kept) {
        keeping_spool_since_.reset();
        context_.troubles["spool"] = kept.error;
        if (!kept.value && next_spool_keeping_)
          next_spool_keeping_ = context_.clock.uptime() + kSpoolRetryPeriod;
      });
}

void Daemon::publish_reports() {
  Health& health = context_.health;
  std::string trouble;
  for (const auto& [part, cause] : context_.troubles)
    trouble += trouble.empty() || cause.empty() ? cause : "; " + cause;
  if (std::exchange(health.trouble, trouble) != trouble)
    trouble.empty() ? spdlog::info("working again") : spdlog::error("{}", trouble);
  health.configuration = context_.configuration.skelcast;
  health.jobs_are_private = context_.configuration.jobs_are_private;
  health.slurm_calls = context_.slurm.calls_made();
  NodeReport report{surveyor_.classes(), surveyor_.unclassified(), surveyor_.under_way(),
                    surveyor_.trouble()};
  report.class_processors.resize(report.classes.size());
  if (nodes_) count_processors_in_scope(*nodes_, context_.settings(), report);

  const std::scoped_lock lock{reports_mutex_};
  health_ = health;
  trial_report_ = trial_.report();
  is_brisk_ = report.surveying || trial_report_.under_way() || site_jobs_.any() || is_in_a_hurry_;
  node_report_ = std::move(report);
  // An ended job must be seen before Slurm forgets it.
  const core::Seconds listed_for = context_.configuration.min_job_age;
  interval_ = listed_for > core::Seconds{0} ? std::min(context_.settings().interval, listed_for / 3)
                                            : context_.settings().interval;
}

void Daemon::wait_for_next_pass(const std::stop_token& stop, Steady::time_point last_began) {
  std::unique_lock lock{reports_mutex_};
  const auto after = [&](core::Seconds pause) {
    return last_began + std::chrono::duration_cast<Steady::duration>(std::min(pause, interval_));
  };
  core::Seconds for_listing = kPausePerListingTimeForNews * health_.last_listing_took;
  // A short listing that takes long was waiting for slurmctld.
  if (listing_is_short_) for_listing = std::min(for_listing, interval_ / 4);
  const core::Seconds for_news =
      std::max(for_listing, kPausePerPassTimeForNews * (health_.last_pass_took - health_.last_listing_took));
  const core::Seconds when_brisk = std::min(kPausePerPassTime * health_.last_pass_took, for_news);
  const auto soonest = after(std::max(kBriskInterval, when_brisk));
  const auto can_predict = [this] { return has_readings_ && listing_is_short_ && !is_brisk_; };
  if (woken_.wait_until(lock, stop,
                        is_brisk_ ? soonest : std::max(soonest, Steady::now() + kPatienceWithReadings),
                        can_predict)) {
    lock.unlock();
    predict_without_listing();
    lock.lock();
  }
  woken_.wait_until(lock, stop, soonest, [] { return false; });
  woken_.wait_until(lock, stop, after(for_news), [this] { return is_brisk_; });
  woken_.wait_until(lock, stop, after(interval_), [this] { return has_news_ || is_brisk_; });
  has_news_ = false;
}

void Daemon::wake(bool urgently) {
  const std::scoped_lock lock{reports_mutex_};
  has_news_ = true;
  is_brisk_ |= urgently;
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

TrialReport Daemon::trial() const {
  const std::scoped_lock lock{reports_mutex_};
  return trial_report_;
}

auto Daemon::between_passes(const auto& step) {
  const std::scoped_lock turn{advice_turn_};
  std::this_thread::sleep_until(next_advice_);
  const std::scoped_lock lock{state_mutex_};
  const auto began = Steady::now();
  auto result = step();
  next_advice_ = Steady::now() + (Steady::now() - began);
  return result;
}

Advisor& Daemon::advisor() {
  if (context_.off()) throw std::runtime_error("Skelcast is off at this site");
  if (!nodes_) throw std::runtime_error("skelcastd has not seen the cluster yet; see skelcast status");
  if (const std::string& trouble = context_.troubles["Slurm"]; !trouble.empty())
    throw std::runtime_error("skelcastd cannot see the queue: " + trouble);
  return advisor_ ? *advisor_
                  : advisor_.emplace(context_, jobs_, long_queue_.jobs_set_aside(), learner_,
                                     steering_.longest_wait(), *nodes_);
}

std::vector<QueuedJob> Daemon::queue(std::optional<core::UserId> user) {
  return between_passes([&] { return advisor().queue(user); });
}

JobEstimate Daemon::estimate(const Proposal& proposal) {
  // Passes go on while a worker reads the user's files.
  TrackedJob job = between_passes([&] { return advisor().imagine(proposal); });
  const core::UserId user = proposal.request.user;
  Reading reading{std::make_shared<const worker::Recognised>(
      context_.worker.recognise(user, {{proposal.script, Recogniser::context_of(job)}}).front())};
  const worker::InputQuery query =
      between_passes([&] { return learner_.recogniser().query_for(job, reading.recognised->script); });
  reading.check = context_.worker.check_inputs(user, {query}).front();
  return between_passes([&] {
    learner_.recogniser().take(job, reading, context_.clock.now());
    return advisor().estimate(std::move(job));
  });
}

void Daemon::start_trial(std::string skeleton, std::uint32_t ranks) {
  const std::scoped_lock lock{state_mutex_};
  trial_.request(std::move(skeleton), ranks);
  surveyor_.retry_now();
  next_spool_keeping_.reset();
  publish_reports();
  wake(true);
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

void Daemon::history_changed(core::UserId user) {
  const std::scoped_lock lock{state_mutex_};
  learner_.relearn(user);
}

void Daemon::forget(core::UserId user) {
  const std::scoped_lock lock{state_mutex_};
  advisor_.reset();
  learner_.forget(user);
}

void Daemon::lift_penalty(core::UserId user) {
  const std::scoped_lock lock{state_mutex_};
  store_pardon(context_.cache, {user, context_.clock.now()});
  learner_.overruns().pardon(user, context_.clock.now());
  context_.health.penalties.erase(user);
  publish_reports();
}

void Daemon::skeletons_changed() {
  const std::scoped_lock lock{state_mutex_};
  learner_.predictor().evidence_changed(std::nullopt);
}

core::SkeletonSummary Daemon::inspect(core::UserId owner, std::string_view skeleton) {
  return context_.worker.inspect(owner, std::string{skeleton});
}

}  // namespace skelcast::daemon
