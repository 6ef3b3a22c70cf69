#include "daemon/jobs/harvester.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "daemon/jobs/provenance.hpp"
#include "daemon/jobs/tracker.hpp"
#include "estimator/run_time.hpp"

namespace skelcast::daemon {
namespace {

/// A run this many times outside its skeleton's interval shows that the work has changed.
constexpr double kStrayFactor = 1.5;
/// Traces are written on the nodes, and reach the spool after their job has ended.
constexpr std::chrono::seconds kTraceDelay{2};

core::Outcome outcome_of(const TrackedJob& job) {
  core::Outcome outcome{.job = job.slurm.id,
                        .features = job.record.features,
                        .node_class = job.record.ran_on,
                        .ended = job.slurm.end,
                        .elapsed = job.slurm.elapsed,
                        .ending = job.slurm.ending};
  // A requeued job may have gone on from a checkpoint, so its last leg is only a lower bound.
  if (job.slurm.restarts > 0 && outcome.ending == core::Ending::completed)
    outcome.ending = core::Ending::cancelled;
  if (job.at_start) job.at_start->add_to(outcome);
  return outcome;
}

/// A monitored launch leaves no skeleton, so MPI is traced until a rerun has borne its model out.
core::Markers markers_for_next_run(std::span<const core::SkeletonSummary> models, bool have_held) {
  core::Markers markers = 0;
  for (const core::SkeletonSummary& model : models) {
    if (model.uses_mpi && (!have_held || model.markers == 0)) return 0;
    if (model.uses_mpi || models.size() == 1) markers |= model.markers;
  }
  return markers;
}

/// A monitored launch is taken to have spent its time as its model did, if it lasted about as long.
std::optional<core::TimeParts> parts_of(const worker::Built& built,
                                        std::span<const core::SkeletonSummary> models) {
  core::TimeParts sum;
  for (std::size_t index = 0; index < models.size(); ++index) {
    const auto& [run, bytes] = built.skeletons[index];
    if (bytes.empty() && std::chrono::abs(run.traced - models[index].traced) > 0.1 * run.traced)
      return std::nullopt;
    const core::TimeParts& parts = bytes.empty() ? models[index].parts : run.parts;
    sum = {sum.compute + parts.compute, sum.communication + parts.communication, sum.io + parts.io};
  }
  return sum;
}

}  // namespace

void Harvester::harvest(TrackedJob& job, const scheduling::NodeMap& nodes) {
  const scheduling::MappedClass* mapped = nodes.find(job.record.ran_on);
  const Origin origin{traced_at(nodes.set_of(job.slurm.nodes), nodes),
                      mapped != nullptr ? std::optional{mapped->description} : std::nullopt,
                      job.contract.has_left_model};
  if (!job.may.measure || job.slurm.nodes.empty()) return conclude(job, origin, {});
  if (job.built) return conclude(job, origin, *job.built);
  if (nodes.state().now < job.slurm.end + kTraceDelay) return;

  job.stage = Stage::harvesting;
  worker::TracedRun run = traced_run(job, context_);
  // Nothing in a watch shows that the run was cut short.
  run.least_work =
      job.slurm.ending == core::Ending::completed ? context_.settings().probe_min_work : core::Seconds::max();
  worker::Worker& worker = context_.worker;
  context_.slow.run(
      run.owner,
      [&worker, run, ran_its_course = job.ran_its_course()] {
        return ran_its_course ? worker.build(run) : worker::Built{};
      },
      [this, &worker, id = job.slurm.id, origin, run](const Attempt<worker::Built>& built) {
        const auto found = jobs_.find(id);
        if (found == jobs_.end() || found->second.stage != Stage::harvesting) return;
        take_built(found->second, origin, built.value.value_or(worker::Built{.refusals = {built.error}}));
        context_.slow.run(run.owner, [&worker, run] { worker.remove(run.owner, run.directory); });
      });
}

void Harvester::take_built(TrackedJob& job, const Origin& origin, worker::Built built) {
  if (!job.inputs.may_hold_outputs || built.files.written.empty() || built.input_was_edited)
    return conclude(job, origin, std::move(built));
  recogniser_.note_watched(job, built);
  job.built = std::make_shared<const worker::Built>(std::move(built));
  job.inputs.last_read.reset();
  job.stage = Stage::known;
}

void Harvester::conclude(TrackedJob& job, const Origin& origin, worker::Built built) {
  // Should the cache refuse what follows, the job is harvested again in a later pass.
  job.stage = Stage::known;
  std::optional<core::Sighting> sighting = recogniser_.note_watched(job, built);
  core::Outcome outcome = outcome_of(job);
  outcome.sighting = std::move(sighting);
  outcome.input_was_edited = built.input_was_edited;
  outcome.spanned_classes = !origin.entry.traced_across.empty();
  job.was_seen = built.was_seen;
  const bool teaches =
      job.may.predict && core::ends_by_itself(job.slurm.request, outcome.elapsed) && !job.slurm.nodes.empty();
  if (std::erase_if(built.skeletons, [&](const auto& each) {
        return !estimator::fits_within(outcome.elapsed, each.summary);
      }) != 0)
    built.refusals.emplace_back("the trace is longer than the job");
  for (const std::string& refusal : built.refusals) {
    spdlog::warn("job {}: no skeleton: {}", core::raw(outcome.job), refusal);
    job.record.remark = "its trace gave no skeleton: " + refusal;
    ++context_.health.traces_refused;
  }
  if (job.record.programs.empty()) {
    for (const auto& skeleton : built.skeletons) job.note_program(skeleton.summary.program);
  }
  if (!built.skeletons.empty())
    outcome.parts = store_skeletons(
        job, origin, built, teaches && built.refusals.empty() && outcome.ending == core::Ending::completed);
  job.record.elapsed = outcome.elapsed;
  context_.cache.put_jobs({&job.record, 1}, {&outcome, teaches ? 1U : 0U});
  job.unsaved = false;
  job.built.reset();
  job.stage = Stage::done;
  learn_(job, outcome, teaches);
}

bool Harvester::supersedes(const skeleton_cache::SkeletonEntry& fresh,
                           const skeleton_cache::SkeletonEntry& cached, const Origin& origin) const {
  if (fresh.summary.partial != cached.summary.partial) return cached.summary.partial;
  if (fresh.summary.partial) return true;
  if (!fresh.traced_generation || cached.shared) return false;
  const bool cannot_be_used =
      !cached.traced_on && cached.traced_across.empty() && !cached.summary.has_reference;
  const bool on_the_same_classes =
      fresh.traced_on == cached.traced_on && fresh.traced_across == cached.traced_across;
  const bool its_nodes_have_changed =
      on_the_same_classes && fresh.traced_generation != cached.traced_generation;
  const bool is_old = fresh.created - cached.created > context_.settings().probe_max_age;
  const bool gains_a_course = cached.summary.markers == 0 && fresh.summary.markers != 0;
  if (cannot_be_used || its_nodes_have_changed || is_old || gains_a_course || origin.has_left_model)
    return true;
  const auto probed = origin.node_class ? predictor_.launch_time({cached, cached.summary.ranks},
                                                                 *origin.node_class, core::Source::probe)
                                        : std::nullopt;
  // A launch of a second or two varies by that much with how fast its processes happen to start.
  constexpr core::Seconds kStartNoise{1};
  return probed && (fresh.summary.launch + kStartNoise < probed->low() / kStrayFactor ||
                    fresh.summary.launch - kStartNoise > probed->high() * kStrayFactor);
}

std::optional<core::TimeParts> Harvester::store_skeletons(TrackedJob& job, const Origin& origin,
                                                          const worker::Built& built, bool is_whole) {
  const core::JobFeatures& features = job.record.features;
  const core::Instant now = context_.clock.now();
  const JobSkeletons earlier = predictor_.skeletons_of(job);
  const bool is_rerun =
      earlier.launches.size() == built.skeletons.size() && !earlier.outside.empty() && features.work.checked;
  skeleton_cache::WorkLink link{.features = features};
  std::vector<core::SkeletonSummary> launches;
  std::vector<core::SkeletonSummary> models;
  bool were_all_cached = is_rerun;
  for (const auto& [summary, bytes] : built.skeletons) {
    skeleton_cache::SkeletonEntry entry = origin.entry;
    // The tracer's identity misses what comes through a pipe or the environment, and the job's own does not.
    entry.id = skeleton_cache::skeleton_id(
        features.user,
        summary.identity.with(features.work.case_key).with(features.work.inputs).with(features.nodes));
    // It also changes with a job id in the arguments, or a date in a file that an earlier step wrote.
    if (const auto* same = is_rerun ? &earlier.launches[launches.size()].skeleton : nullptr;
        same != nullptr && same->owner == features.user && same->summary.uses_mpi == summary.uses_mpi &&
        (!summary.uses_mpi || same->summary.program == summary.program) &&
        same->summary.ranks == summary.ranks)
      entry.id = same->id;
    entry.owner = features.user;
    entry.summary = summary;
    entry.created = entry.last_used = now;
    try {
      if (const auto cached = context_.cache.find_skeleton(entry.id);
          cached && !supersedes(entry, *cached, origin)) {
        context_.cache.mark_used(entry.id, now);
        models.push_back(cached->summary);
      } else if (bytes.empty()) {
        is_whole = were_all_cached = false;
      } else {
        were_all_cached = false;
        models.push_back(summary);
        context_.cache.put_skeleton(entry, bytes);
        spdlog::info("cached skeleton {} of {} on {} ranks, for uid {}", entry.id.hex(), summary.program,
                     summary.ranks, core::raw(entry.owner));
      }
    } catch (const std::runtime_error& error) {
      // A skeleton past its owner's quota must not cost the job its outcome.
      spdlog::warn("cannot cache a skeleton of uid {}: {}", core::raw(entry.owner), error.what());
      is_whole = false;
    }
    is_whole = is_whole && !summary.partial;
    link.skeletons.push_back(entry.id);
    launches.push_back(summary);
  }
  const std::optional<core::Seconds> outside = estimator::time_outside(job.slurm.elapsed, launches);
  if (!is_whole || !outside) return std::nullopt;
  link.outside = {{job.record.ran_on, *outside}};
  std::ranges::copy_if(earlier.outside, std::back_inserter(link.outside),
                       [&](const auto& each) { return each.node_class != job.record.ran_on; });
  context_.cache.put_link(link);
  job.next_markers = markers_for_next_run(models, were_all_cached && !job.contract.has_left_model);
  return parts_of(built, models);
}

}  // namespace skelcast::daemon
