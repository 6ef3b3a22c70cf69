#include "daemon/jobs/predictor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "estimator/run_time.hpp"

namespace skelcast::daemon {
namespace {

/// The link of the same size, or else of the nearest size, among those with the job's inputs.
const skeleton_cache::WorkLink* nearest_link(const std::vector<skeleton_cache::WorkLink>& links,
                                             const core::JobFeatures& job) {
  const auto distance = [&](const skeleton_cache::WorkLink& link) {
    return std::abs(std::log(static_cast<double>(job.processors) / link.features.processors));
  };
  const skeleton_cache::WorkLink* nearest = nullptr;
  for (const skeleton_cache::WorkLink& link : links) {
    const bool only_layout_differs =
        link.features.processors == job.processors && !link.features.has_size_of(job);
    if (core::likeness(link.features.work, job.work) != core::Likeness::same_inputs ||
        link.features.processors == 0 || only_layout_differs)
      continue;
    if (nearest == nullptr || distance(link) < distance(*nearest)) nearest = &link;
  }
  return nearest;
}

/// The first thing that Skelcast will not do for the job, for its owner to read.
std::string_view first_objection(const core::Eligibility& may) {
  for (const core::Verdict& verdict : {may.predict, may.prioritise, may.place}) {
    if (!verdict) return verdict.objection;
  }
  return {};
}

}  // namespace

bool was_ended_by_clock(const TrackedJob& job, const JobSkeletons& skeletons) {
  return std::ranges::any_of(skeletons.launches, [&](const Launch& launch) {
    const core::Seconds length = launch.skeleton.summary.launch;
    return std::ranges::any_of(job.inputs.deadlines, [&](core::Seconds deadline) {
      return length >= 0.95 * deadline && length <= 1.05 * deadline + core::Seconds{3};
    });
  });
}

void Predictor::observe(const core::Outcome& outcome) {
  estimator_.observe(outcome);
  ++revisions_[outcome.features.user];
}

void Predictor::forget(core::UserId user) {
  estimator_.forget(user);
  evidence_changed(user);
}

void Predictor::evidence_changed(std::optional<core::UserId> user) {
  ++(user ? revisions_[*user] : shared_revision_);
  if (!user) by_command_.reset();
  probed_cases_.changed(user);
}

bool Predictor::has_seen_program(const core::JobFeatures& job) const {
  return estimator_.has_seen_program(job);
}

JobSkeletons Predictor::linked_skeletons(const TrackedJob& job) const {
  const core::JobFeatures& features = job.record.features;
  const auto links = context_.cache.links(features.user, features.work.case_key);
  const skeleton_cache::WorkLink* link = nearest_link(links, features);
  const bool script_fixes_ranks = !job.script || job.script->fixes_layout;
  if (link == nullptr || (script_fixes_ranks && link->features.processors != features.processors)) return {};

  JobSkeletons found{.outside = link->outside};
  for (const core::Digest& id : link->skeletons) {
    const auto skeleton = context_.cache.find_skeleton(id);
    if (!skeleton) return {};
    const bool uses_mpi = skeleton->summary.uses_mpi;
    const std::uint64_t scaled = std::uint64_t{skeleton->summary.ranks} * features.processors;
    // Only ranks say how work is shared out. Without any, a skeleton stands for its own size alone.
    if (uses_mpi ? scaled % link->features.processors != 0
                 : found.launches.empty() && link->features.processors != features.processors)
      return {};
    found.launches.push_back(
        {*skeleton, uses_mpi ? static_cast<std::uint32_t>(scaled / link->features.processors) : 1});
  }
  return found;
}

JobSkeletons Predictor::skeletons_of(const TrackedJob& job) const {
  const core::JobRequest& request = job.slurm.request;
  if (!request.gres.empty() || !job.record.features.work.case_key.known()) return {};
  JobSkeletons found = linked_skeletons(job);
  if (!found.launches.empty() || !job.script || job.script->fixes_layout) return found;

  if (!by_command_) {
    by_command_.emplace();
    for (const skeleton_cache::SkeletonEntry& entry : context_.cache.skeletons()) {
      if (entry.shared || !entry.traced_generation) by_command_->emplace(entry.summary.command, entry.id);
    }
  }
  for (const core::Digest& command : job.script->commands) {
    std::optional<skeleton_cache::SkeletonEntry> match;
    for (auto [each, end] = by_command_->equal_range(command); each != end; ++each) {
      const auto entry = context_.cache.find_skeleton(each->second);
      const bool is_visible = entry && (entry->owner == request.user || (entry->shared && !match));
      if (is_visible && entry->summary.ranks == request.processors / request.cpus_per_task &&
          std::ranges::includes(job.inputs.as_traced, entry->summary.inputs))
        match = entry;
    }
    if (!match) return {};
    found.launches.push_back({*match, match->summary.ranks});
  }
  return found;
}

std::optional<core::RuntimeDistribution> Predictor::launch_time(const Launch& launch,
                                                                const core::NodeClass& node_class,
                                                                core::Source source) const {
  for (const skeleton_cache::ClassResult& result : context_.cache.results(launch.skeleton.id)) {
    if (result.is_for(node_class, source, launch.ranks)) return result.runtime;
  }
  return std::nullopt;
}

bool Predictor::may_not_run(const JobSkeletons& skeletons, const core::NodeClass& node_class,
                            const std::optional<estimator::ClassRatios>& ratios) const {
  if (std::ranges::count(skeletons.outside, node_class.id, &skeleton_cache::TimeOutside::node_class) > 0)
    return false;
  return std::ranges::any_of(skeletons.launches, [&](const Launch& launch) {
    if (!launch.skeleton.summary.may_need_avx) return false;
    for (const skeleton_cache::ClassResult& result : context_.cache.results(launch.skeleton.id)) {
      if (result.is_for(node_class, core::Source::probe, launch.skeleton.summary.ranks))
        return result.may_not_run || !result.runtime;
    }
    return !ratios || !ratios->nearest.times.contains(node_class.id);
  });
}

std::vector<core::Prediction> Predictor::evidence_on(const JobSkeletons& skeletons,
                                                     const core::NodeClass& node_class,
                                                     const scheduling::NodeMap& nodes) const {
  const bool spans = node_class.id == scheduling::kAcrossClasses;
  const auto on = spans ? std::nullopt : std::optional{node_class.id};
  estimator::RunTime unlaunched;
  if (!skeletons.outside.empty()) {
    auto measured = std::ranges::find(skeletons.outside, on, &skeleton_cache::TimeOutside::node_class);
    if (measured == skeletons.outside.end()) measured = skeletons.outside.begin();
    unlaunched.outside = measured->time;
    if (const auto* there = nodes.find(measured->node_class))
      unlaunched.slowdown =
          core::compare_kernels(there->description.rates.kernels, node_class.rates.kernels).slowdown;
  }
  // The task graph stands in for a probe. It reads the same skeleton, so beside one it adds nothing.
  for (const core::Source source : {core::Source::probe, core::Source::model}) {
    estimator::RunTime time = unlaunched;
    bool is_whole = true;
    for (const Launch& launch : skeletons.launches) {
      const auto runtime = launch_time(launch, node_class, source);
      if (runtime) time.launches.push_back(*runtime);
      if (!runtime && !launch.skeleton.summary.uses_mpi) time.outside += launch.skeleton.summary.launch;
      is_whole = is_whole && (runtime || !launch.skeleton.summary.uses_mpi);
    }
    if (time.launches.empty() || !is_whole) continue;
    const auto basis = fmt::format(
        "{} of {}{}", source == core::Source::probe ? "replay" : "model",
        time.launches.size() == 1 ? "its skeleton" : fmt::format("{} skeletons", time.launches.size()),
        spans ? " at the pace of the slowest part of the classes that it spans" : "");
    return {{source, on, time.total(), basis}};
  }
  return {};
}

std::optional<estimator::ClassRatios> Predictor::ratios_of(const TrackedJob& job,
                                                           const scheduling::NodeMap& nodes) const {
  if (!job.slurm.request.gres.empty()) return std::nullopt;
  const auto oldest =
      nodes.state().now - std::chrono::ceil<std::chrono::seconds>(context_.settings().probe_max_age);
  return estimator::ratios_for(job.record.features, probed_cases_.of(job.record, nodes, oldest));
}

bool Predictor::needs_probes(const TrackedJob& job, const JobSkeletons& skeletons,
                             const scheduling::NodeMap& nodes) const {
  if (was_ended_by_clock(job, skeletons)) return false;
  core::Seconds traced{0};
  core::Seconds communication{0};
  for (const Launch& launch : skeletons.launches) {
    if (launch.skeleton.summary.has_reference) return true;
    traced += launch.skeleton.summary.traced;
    communication += launch.skeleton.summary.parts.communication;
  }
  const std::optional<estimator::ClassRatios> ratios =
      traced.count() > 0 ? ratios_of(job, nodes) : std::nullopt;
  const auto& classes = nodes.fit(job.slurm.request).classes;
  // Twice or half the share of messages would show on another link, however small it is here.
  const auto is_like = [](double share, double other) {
    return share < 2 * other + 0.02 && other < 2 * share + 0.02;
  };
  return !ratios || !ratios->are_settled || classes.empty() ||
         ratios->nearest.times.size() < classes.size() ||
         !is_like(communication / traced, ratios->nearest.communication_share);
}

estimator::Forecast Predictor::forecast(const TrackedJob& job, const scheduling::NodeMap& nodes) const {
  estimator::Forecast forecast;
  if (!job.may.predict) return forecast;
  // Nothing shows whether a command of srun or salloc has its earlier inputs, so replays only give it ratios.
  JobSkeletons skeletons = job.slurm.request.batch ? skeletons_of(job) : JobSkeletons{};
  const bool is_clocked = was_ended_by_clock(job, skeletons);
  if (is_clocked) skeletons = {};
  const std::optional<estimator::ClassRatios> ratios = is_clocked ? std::nullopt : ratios_of(job, nodes);
  const scheduling::Fit& fit = nodes.fit(job.slurm.request);
  for (const scheduling::MappedClass& mapped : nodes.classes()) {
    const core::NodeClassId id = mapped.description.id;
    if (fit.on(id) != nullptr && !may_not_run(skeletons, mapped.description, ratios))
      forecast.add(
          estimator_.estimate(job.record.features, id, evidence_on(skeletons, mapped.description, nodes),
                              ratios ? &*ratios : nullptr),
          id);
  }
  if (fit.classes.empty()) {
    const auto spanned = nodes.across(nodes.classes_among(fit.nodes));
    const auto evidence = spanned ? evidence_on(skeletons, *spanned, nodes) : std::vector<core::Prediction>{};
    forecast.add(estimator_.estimate(job.record.features, std::nullopt, evidence), std::nullopt);
  }
  if (const core::Prediction* slowest = core::prediction_on(forecast.answers, std::nullopt)) {
    forecast.remark = core::ends_by_itself(job.slurm.request, slowest->runtime.high()).objection;
    if (!forecast.remark.empty()) forecast.answers.clear();
  }
  return forecast;
}

core::Digest Predictor::state_of_evidence(const TrackedJob& job, const scheduling::NodeMap& nodes) const {
  const core::JobFeatures& features = job.record.features;
  const core::WorkId& work = features.work;
  const scheduling::Fit& fit = nodes.fit(job.slurm.request);
  const auto numbers = std::to_array<std::uint64_t>({core::raw(features.user),
                                                     revisions_[features.user],
                                                     shared_revision_,
                                                     features.processors,
                                                     features.nodes,
                                                     fit.classes.size(),
                                                     static_cast<std::uint64_t>(features.time_limit.count()),
                                                     features.limit_is_default,
                                                     work.checked.has_value(),
                                                     job.slurm.request.signalled,
                                                     work.submission.low,
                                                     work.program.low,
                                                     work.case_key.low,
                                                     work.inputs.low,
                                                     features.name.low,
                                                     features.partition.low,
                                                     features.gres.low,
                                                     features.account.low,
                                                     features.directory.low,
                                                     features.input_shape.low});
  core::Digest state = core::digest_of({reinterpret_cast<const char*>(numbers.data()), sizeof numbers})
                           .with(first_objection(job.may));
  for (const scheduling::MappedClass& mapped : nodes.classes()) {
    const core::NodeClass& part = mapped.description;
    const bool matters =
        fit.classes.empty() ? fit.nodes.intersects(mapped.members) : fit.on(part.id) != nullptr;
    if (matters) state = state.with(core::Digest{core::raw(part.id), part.generation});
  }
  return state;
}

bool Predictor::refresh(TrackedJob& job, const scheduling::NodeMap& nodes) {
  const core::Digest state = state_of_evidence(job, nodes);
  if (std::exchange(job.predicted_from, state) == state) return false;
  // How long ago similar jobs were submitted counts too.
  const auto [entry, is_new] = shared_.try_emplace(state.with(core::unix_time(job.slurm.submitted)));
  if (is_new) entry->second = forecast(job, nodes);
  const estimator::Forecast& forecast = entry->second;

  core::JobRecord& record = job.record;
  const std::string_view remark = forecast.remark.empty() ? first_objection(job.may) : forecast.remark;
  job.unsaved |= record.predictions != forecast.answers || record.evidence != forecast.sources ||
                 record.remark != remark;
  record.predictions = forecast.answers;
  record.evidence = forecast.sources;
  record.remark = remark;
  return is_new;
}

}  // namespace skelcast::daemon
