#include "daemon/jobs/forecaster.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace skelcast::daemon {
namespace {

/// Slurm counts whole seconds, so the time around the launches is known no better than this.
constexpr core::Seconds kElapsedError{0.4};

/// The launches' errors are taken to go the same way, since one class and one set of kernels cause them.
core::RuntimeDistribution whole_job(const std::vector<core::RuntimeDistribution>& launches,
                                    core::Seconds around) {
  core::Seconds median = around;
  core::Seconds below{0};
  core::Seconds above{0};
  for (const core::RuntimeDistribution& launch : launches) {
    median += launch.median;
    below += launch.median * launch.sigma_below;
    above += launch.median * launch.sigma_above;
  }
  // Nothing was measured of what the script does outside MPI, except its length on one class.
  constexpr double kSigmaAround = 0.25;
  const double outside = std::hypot(kSigmaAround * around.count(), kElapsedError.count());
  return {median, std::hypot(below.count(), outside) / median.count(),
          std::hypot(above.count(), outside) / median.count()};
}

bool is_predictable(const TrackedJob& job) {
  return job.recognition->teaches_runtime || job.recognition->only_warned;
}

std::string why_only_observed(const recognition::Recognition& recognition) {
  if (recognition.leave_alone) return std::string{describe(*recognition.leave_alone)};
  return "it is recorded and not changed: it is an array, repeats its launches an unknown number of times, "
         "or has a preload of its own";
}

/// The link of the same size, or else of the nearest size, among those with the job's inputs.
const skeleton_cache::WorkLink* nearest_link(const std::vector<skeleton_cache::WorkLink>& links,
                                             const core::JobFeatures& job) {
  const auto distance = [&](const skeleton_cache::WorkLink& link) {
    return std::abs(std::log(static_cast<double>(job.processors) / link.features.processors));
  };
  const skeleton_cache::WorkLink* nearest = nullptr;
  for (const skeleton_cache::WorkLink& link : links) {
    const bool only_layout_differs =
        link.features.processors == job.processors && link.features.nodes != job.nodes;
    if (link.features.inputs != job.inputs || link.features.processors == 0 || only_layout_differs) continue;
    if (nearest == nullptr || distance(link) < distance(*nearest)) nearest = &link;
  }
  return nearest;
}

}  // namespace

void Forecaster::observe(const core::Outcome& outcome) {
  estimator_.observe(outcome);
  overruns_.observe(outcome);
  evidence_changed(outcome.features.user);
}

void Forecaster::forget(core::UserId user) {
  estimator_.forget(user);
  evidence_changed(user);
}

std::optional<Anatomy> Forecaster::anatomy_of(const TrackedJob& job) const {
  const core::JobFeatures& features = job.record.features;
  if (!job.recognition || job.recognition->history_only || !features.work.known()) return std::nullopt;
  const auto links = context_.cache.links(features.user, features.work);
  const skeleton_cache::WorkLink* link = nearest_link(links, features);
  if (link == nullptr || link->skeletons.empty()) return std::nullopt;

  Anatomy anatomy{.around = link->around};
  const bool script_fixes_ranks = job.recognition->layout.known();
  if (script_fixes_ranks && link->features.processors != features.processors) return std::nullopt;
  for (const core::Digest& id : link->skeletons) {
    const auto skeleton = context_.cache.find_skeleton(id);
    if (!skeleton) return std::nullopt;
    const std::uint64_t scaled = std::uint64_t{skeleton->summary.ranks} * features.processors;
    if (scaled % link->features.processors != 0) return std::nullopt;
    anatomy.launches.push_back({*skeleton, static_cast<std::uint32_t>(scaled / link->features.processors)});
  }
  return anatomy;
}

std::optional<core::RuntimeDistribution> Forecaster::launch_time(const Launch& launch,
                                                                 const core::NodeClass& node_class,
                                                                 core::Source source) const {
  for (const skeleton_cache::ClassResult& result : context_.cache.results(launch.skeleton.id)) {
    if (result.node_class == node_class.id && result.class_generation == node_class.generation &&
        result.source == source && result.ranks == launch.ranks) {
      return result.runtime;
    }
  }
  return std::nullopt;
}

std::vector<core::Prediction> Forecaster::evidence_on(const Anatomy& anatomy,
                                                      const core::NodeClass& node_class) const {
  // The task graph stands in for a probe. It reads the same skeleton, so beside one it adds nothing.
  for (const core::Source source : {core::Source::probe, core::Source::model}) {
    std::vector<core::RuntimeDistribution> times;
    for (const Launch& launch : anatomy.launches) {
      if (const auto time = launch_time(launch, node_class, source)) times.push_back(*time);
    }
    if (times.size() != anatomy.launches.size()) continue;
    const bool spans = node_class.id == kAcrossClasses;
    const auto basis =
        fmt::format("{} of {}{}", source == core::Source::probe ? "replay" : "task graph",
                    times.size() == 1 ? "its skeleton" : fmt::format("{} skeletons", times.size()),
                    spans ? " at the pace of the slowest part of the classes that it spans" : "");
    return {{source, spans ? std::nullopt : std::optional{node_class.id}, whole_job(times, anatomy.around),
             basis}};
  }
  return {};
}

Forecast Forecaster::forecast(const TrackedJob& job, const NodeMap& nodes) const {
  if (!is_predictable(job)) return {};
  const std::optional<Anatomy> anatomy = anatomy_of(job);
  const Fit& fit = nodes.fit(job.slurm);
  Forecast forecast;
  const auto ask = [&](std::optional<core::NodeClassId> on, const std::vector<core::Prediction>& evidence) {
    const estimator::Estimate estimate = estimator_.estimate(job.record.features, on, evidence);
    if (const core::Prediction* answer = estimate.prediction()) {
      forecast.answers.push_back(*answer);
      forecast.answers.back().node_class = on;
    } else {
      forecast.remark = std::get<core::Abstention>(estimate.answer).reason;
    }
    for (const core::Prediction& source : estimate.sources) {
      forecast.sources.push_back(source);
      forecast.sources.back().node_class = on;
    }
  };

  const auto evidence_for = [&](const core::NodeClass& node_class) {
    return anatomy ? evidence_on(*anatomy, node_class) : std::vector<core::Prediction>{};
  };
  for (const MappedClass& mapped : nodes.classes()) {
    if (fit.on(mapped.description.id) != nullptr)
      ask(mapped.description.id, evidence_for(mapped.description));
  }
  if (fit.classes.empty()) {
    const auto spanned = nodes.across(nodes.classes_among(fit.nodes));
    ask(std::nullopt, spanned ? evidence_for(*spanned) : std::vector<core::Prediction>{});
  }
  if (!forecast.answers.empty()) forecast.remark.clear();
  return forecast;
}

core::Digest Forecaster::state_of_evidence(const TrackedJob& job, const NodeMap& nodes) const {
  const core::JobFeatures& features = job.record.features;
  const auto revision = revisions_.find(features.user);
  core::Digest state = features.submit_key.with(features.work).with(features.inputs).with(features.name);
  state = state.with(static_cast<std::uint64_t>(features.time_limit.count())).with(features.processors);
  state = state.with(revision == revisions_.end() ? 0 : revision->second).with(is_predictable(job) ? 1U : 0U);
  const Fit& fit = nodes.fit(job.slurm);
  for (const MappedClass& mapped : nodes.classes()) {
    const core::NodeClass& part = mapped.description;
    const bool matters =
        fit.classes.empty() ? fit.nodes.intersects(mapped.members) : fit.on(part.id) != nullptr;
    if (matters) state = state.with(core::Digest{core::raw(part.id), part.generation});
  }
  state = state.with(fit.classes.size());
  return state;
}

bool Forecaster::refresh(TrackedJob& job, const NodeMap& nodes) {
  const core::Digest state = state_of_evidence(job, nodes);
  if (state == job.predicted_from || job.contract_broken) return false;
  job.predicted_from = state;
  const auto [entry, is_new] = shared_.try_emplace(state);
  if (is_new) entry->second = forecast(job, nodes);
  const Forecast& forecast = entry->second;

  core::JobRecord& record = job.record;
  job.unsaved = job.unsaved || record.predictions != forecast.answers || record.evidence != forecast.sources;
  record.predictions = forecast.answers;
  record.evidence = forecast.sources;
  std::string remark = job.steerable() ? forecast.remark : why_only_observed(*job.recognition);
  job.unsaved = job.unsaved || record.remark != remark;
  record.remark = std::move(remark);
  return is_new;
}

}  // namespace skelcast::daemon
