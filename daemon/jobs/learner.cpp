#include "daemon/jobs/learner.hpp"

#include <unordered_set>

#include "daemon/jobs/contracts.hpp"
#include "daemon/jobs/tracker.hpp"
#include "daemon/stored_state.hpp"
#include "scheduling/placement.hpp"

namespace skelcast::daemon {
namespace {

/// Keeps a pass short when the whole queue changes at once. The rest waits for the next pass.
constexpr int kMaxForecastsPerPass = 2500;
constexpr std::size_t kMaxRecentSubmissions = 2048;
constexpr std::size_t kMaxWorthPlacing = 100'000;
constexpr std::size_t kMaxFollowedSubmissions = 20'000;

}  // namespace

Learner::Learner(Context& context, TrackedJobs& jobs, SiteJobs& site_jobs, const core::Snapshot& last)
    : context_(context),
      jobs_(jobs),
      recogniser_(context, jobs),
      predictor_(context),
      harvester_(context, jobs, recogniser_, predictor_, std::bind_front(&Learner::take_harvest, this)),
      prober_(context, jobs, predictor_, site_jobs),
      worth_placing_(last.worth_placing.begin(), last.worth_placing.end()),
      markers_(last.markers) {
  for (const auto& [user, time] : load_pardons(context.cache)) overruns_.pardon(user, time);
  context.cache.for_each_outcome([this](const core::Outcome& outcome) { take_outcome(outcome); });
  for (const auto& [user, time] : load_broken_promotions(context.cache))
    overruns_.record_broken_promotion(user, time);
}

void Learner::take_outcome(const core::Outcome& outcome) {
  predictor_.observe(outcome);
  overruns_.observe(outcome);
  recogniser_.note_run(outcome);
}

void Learner::take_harvest(const TrackedJob& job, const core::Outcome& outcome, bool teaches) {
  teaches ? take_outcome(outcome) : recogniser_.note_run(outcome);
  const core::Digest& key = job.submitted_as.submit_key;
  if (markers_.size() >= kMaxFollowedSubmissions) markers_.clear();
  if (job.next_markers == 0) markers_.erase(key);
  if (job.next_markers != 0) markers_[key] = job.next_markers;
  if (!teaches || !job.record.features.work.case_key.known()) return;
  recent_.remove_if([&](const TrackedJob& each) { return each.submitted_as.submit_key == key; });
  recent_.push_front(job);
  recent_.front().inputs.is_of_a_campaign = recogniser_.past_runs().leaves_room_between(job.record.features);
  if (recent_.size() > kMaxRecentSubmissions) recent_.pop_back();
}

bool Learner::predict(TrackedJob& job, const scheduling::NodeMap& nodes) {
  recogniser_.name_program(job);
  if (!predictor_.refresh(job, nodes)) return false;
  if (!job.may.predict) return true;
  const JobSkeletons skeletons = predictor_.skeletons_of(job);
  if (job.record.programs.empty()) {
    for (const Launch& launch : skeletons.launches) job.note_program(launch.skeleton.summary.program);
  }
  if (predictor_.needs_probes(job, skeletons, nodes)) prober_.want(skeletons.launches, job);
  return true;
}

void Learner::learn(const scheduling::NodeMap& nodes) {
  recogniser_.advance(nodes.state());
  int forecasts = 0;
  Health& health = context_.health;
  health.pending_jobs = health.running_jobs = health.predicted_jobs = 0;
  for (auto& [id, job] : jobs_) {
    const bool has_ended = job.slurm.state == core::JobState::ended;
    if (job.may.watch && !has_ended)
      ++(job.slurm.state == core::JobState::pending ? health.pending_jobs : health.running_jobs);
    if (job.may.watch && !has_ended && !job.record.predictions.empty()) ++health.predicted_jobs;
    if (job.stage != Stage::known || !job.may.watch) continue;
    if (job.slurm.state == core::JobState::pending) {
      if (forecasts < kMaxForecastsPerPass && predict(job, nodes)) ++forecasts;
      continue;
    }
    if (job.inputs.is_being_read || (job.slurm.request.batch && job.inputs.last_read < job.inputs.due_since))
      continue;
    if (!job.at_start) {
      // What it was last predicted with stands, unless its inputs turn out to have been edited since.
      if (job.predicted_from == core::Digest{} || job.inputs.has_changed) predict(job, nodes);
      job.at_start = {job.record.predictions, job.record.evidence};
    }
    if (has_ended) harvester_.harvest(job, nodes);
  }
  for (TrackedJob& job : recent_) {
    judge_eligibility(job, context_.settings());
    if (forecasts < kMaxForecastsPerPass && predict(job, nodes)) ++forecasts;
  }
  note_worth_placing();
  predictor_.end_pass();
  check_contracts(context_, jobs_, predictor_, nodes);
}

void Learner::note_worth_placing() {
  campaigns_.clear();
  std::unordered_set<core::Digest> places;
  for (const TrackedJob& job : recent_) {
    const bool is_worth_it = job.may.place && job.record.features.work.checked &&
                             scheduling::preferred_class(job.record.predictions);
    if (!is_worth_it) worth_placing_.erase(job.submitted_as.submit_key);
    if (is_worth_it) worth_placing_.insert(job.submitted_as.submit_key);
    // A new case has a key that nobody has seen, so the last job in its directory speaks for it.
    const core::Digest place = place_of(job.record.features);
    if (places.insert(place).second && is_worth_it && job.inputs.is_of_a_campaign) campaigns_.insert(place);
  }
  if (worth_placing_.size() > kMaxWorthPlacing) worth_placing_.clear();
}

void Learner::relearn(core::UserId user) {
  predictor_.forget(user);
  context_.cache.for_each_outcome([this](const core::Outcome& outcome) { predictor_.observe(outcome); },
                                  {.user = user});
}

void Learner::forget(core::UserId user) {
  predictor_.forget(user);
  prober_.forget(user);
  recogniser_.forget(user);
  recent_.remove_if([&](const TrackedJob& job) {
    if (job.slurm.request.user != user) return false;
    worth_placing_.erase(job.submitted_as.submit_key);
    markers_.erase(job.submitted_as.submit_key);
    return true;
  });
  for (auto& [id, job] : jobs_) {
    if (job.slurm.request.user != user || job.slurm.state != core::JobState::ended) continue;
    job.stage = Stage::done;
    job.unsaved = false;
  }
}

}  // namespace skelcast::daemon
