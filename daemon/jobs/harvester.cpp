#include "daemon/jobs/harvester.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "daemon/jobs/provenance.hpp"
#include "daemon/spool.hpp"

namespace skelcast::daemon {
namespace {

/// A run this many times outside its skeleton's interval shows that the work has changed.
constexpr double kStrayFactor = 1.5;

/// Slurm counts whole seconds, so a trace may look a little longer than its job. More is a forgery.
constexpr core::Seconds kElapsedSlack{5};

struct Crop {
  std::optional<std::filesystem::path> directory;
  worker::Built built;
};

Crop build_from_trace(const std::filesystem::path& spool_dir, const core::SlurmJob& job) {
  Crop crop{.directory = spool::find_trace(spool_dir, job.id, job.user)};
  const bool ran_its_course = job.ending == core::Ending::completed || job.ending == core::Ending::timed_out;
  if (!crop.directory || !ran_its_course) return crop;
  try {
    crop.built = worker::build(job.user, *crop.directory);
  } catch (const std::runtime_error& error) {
    crop.built.refusals.emplace_back(error.what());
  }
  const auto forged = [&](const worker::EncodedSkeleton& each) {
    return each.summary.traced > job.elapsed + kElapsedSlack;
  };
  if (std::erase_if(crop.built.skeletons, forged) != 0) {
    crop.built.refusals.emplace_back("the trace is longer than the job");
  }
  return crop;
}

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
  if (!job.at_start) return outcome;
  if (const core::Prediction* answer = prediction_on(job.at_start->answers, outcome.node_class)) {
    outcome.answer = *answer;
    std::ranges::copy_if(
        job.at_start->sources, std::back_inserter(outcome.predictions),
        [&](const core::Prediction& source) { return source.node_class == answer->node_class; });
  }
  return outcome;
}

}  // namespace

void Harvester::harvest(TrackedJob& job, const NodeMap& nodes, const Then& then) {
  job.stage = Stage::harvesting;
  const MappedClass* mapped = nodes.find(job.record.ran_on);
  const auto ran_on = mapped != nullptr ? std::optional{mapped->description} : std::nullopt;
  const skeleton_cache::SkeletonEntry origin = traced_at(nodes.set_of(job.slurm.nodes), nodes);
  context_.slow.run([spool_dir = context_.settings().spool_dir,
                     slurm = job.slurm] { return build_from_trace(spool_dir, slurm); },
                    [this, id = job.slurm.id, ran_on, origin, then](const Attempt<Crop>& attempt) {
                      const auto found = jobs_.find(id);
                      if (found == jobs_.end() || found->second.stage != Stage::harvesting) return;
                      TrackedJob& ended = found->second;
                      // Should the cache refuse what follows, the job is harvested again in a later pass.
                      ended.stage = Stage::known;
                      const Crop& crop =
                          attempt.value ? *attempt.value : Crop{.built = {.refusals = {attempt.error}}};

                      core::Outcome outcome = outcome_of(ended);
                      outcome.parts = store_skeletons(ended, origin, ran_on ? &*ran_on : nullptr, crop.built);
                      for (const std::string& refusal : crop.built.refusals) {
                        spdlog::warn("job {}: no skeleton: {}", core::raw(id), refusal);
                        ended.record.remark = "its trace gave no skeleton: " + refusal;
                        ++context_.health.traces_refused;
                      }
                      ended.record.elapsed = outcome.elapsed;
                      const bool teaches = ended.teaches_runtime() && !ended.slurm.nodes.empty();
                      context_.cache.put_jobs({&ended.record, 1}, {&outcome, teaches ? 1U : 0U});
                      ended.unsaved = false;
                      ended.stage = Stage::done;
                      if (teaches) forecaster_.observe(outcome);
                      if (crop.directory) spool::remove_later(context_, ended.slurm.user, *crop.directory);
                      then(ended, outcome);
                    });
}

bool Harvester::supersedes(const skeleton_cache::SkeletonEntry& fresh,
                           const skeleton_cache::SkeletonEntry& cached, const core::NodeClass* ran_on) const {
  if (fresh.summary.partial != cached.summary.partial) return cached.summary.partial;
  if (fresh.summary.partial || fresh.summary.nodes != cached.summary.nodes) return true;
  if (!fresh.traced_generation) return false;
  const bool cannot_be_used =
      !cached.traced_on && cached.traced_across.empty() && !cached.summary.has_reference;
  const bool its_nodes_have_changed = fresh.traced_on == cached.traced_on &&
                                      fresh.traced_across == cached.traced_across &&
                                      fresh.traced_generation != cached.traced_generation;
  const bool is_old = fresh.created - cached.created > context_.settings().probe_max_age;
  if (cannot_be_used || its_nodes_have_changed || is_old) return true;
  if (ran_on == nullptr) return false;
  const auto probed = forecaster_.launch_time({cached, cached.summary.ranks}, *ran_on, core::Source::probe);
  if (!probed) return false;
  return fresh.summary.traced < probed->low() / kStrayFactor ||
         fresh.summary.traced > probed->high() * kStrayFactor;
}

std::optional<core::TimeParts> Harvester::store_skeletons(const TrackedJob& job,
                                                          const skeleton_cache::SkeletonEntry& origin,
                                                          const core::NodeClass* ran_on,
                                                          const worker::Built& built) {
  const core::UserId owner = job.slurm.user;
  const core::Instant now = core::now();
  skeleton_cache::WorkLink link{.features = job.record.features, .around = job.slurm.elapsed};
  core::TimeParts parts;
  bool whole = built.refusals.empty() && !built.skeletons.empty() && job.slurm.restarts == 0 &&
               job.slurm.ending == core::Ending::completed && job.teaches_runtime();
  for (const auto& [summary, bytes] : built.skeletons) {
    // The tracer's identity misses what comes through a pipe or the environment, and the job's own does not.
    const core::Digest identity = summary.identity.with(link.features.work).with(link.features.inputs);
    skeleton_cache::SkeletonEntry entry = origin;
    entry.id = skeleton_cache::skeleton_id(owner, identity);
    entry.owner = owner;
    entry.summary = summary;
    entry.created = entry.last_used = now;
    entry.bytes = bytes.size();
    const auto cached = context_.cache.find_skeleton(entry.id);
    if (cached && !supersedes(entry, *cached, ran_on)) {
      context_.cache.mark_used(entry.id, now);
    } else if (!try_to_store(entry, bytes)) {
      whole = false;
    }
    whole = whole && !summary.partial;
    link.skeletons.push_back(entry.id);
    link.around -= summary.traced;
    parts = {parts.compute + summary.parts.compute, parts.communication + summary.parts.communication,
             parts.io + summary.parts.io};
  }
  // Launches that ran side by side do not add up to the job.
  if (!whole || link.around < -kElapsedSlack) return std::nullopt;
  link.around = std::max(link.around, core::Seconds{0});
  context_.cache.put_link(link);
  return parts;
}

bool Harvester::try_to_store(const skeleton_cache::SkeletonEntry& entry, const std::string& bytes) {
  try {
    context_.cache.put_skeleton(entry, bytes);
  } catch (const std::runtime_error& error) {
    spdlog::warn("cannot cache a skeleton of uid {}: {}", core::raw(entry.owner), error.what());
    return false;
  }
  spdlog::info("cached skeleton {} of {} on {} ranks, for uid {}", entry.id.hex(), entry.summary.program,
               entry.summary.ranks, core::raw(entry.owner));
  return true;
}

}  // namespace skelcast::daemon
