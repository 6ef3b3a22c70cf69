#include "daemon/probes/prober.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/hostlist.hpp"
#include "daemon/jobs/provenance.hpp"
#include "daemon/probes/replay_job.hpp"
#include "daemon/stored_state.hpp"

namespace skelcast::daemon {
namespace {

constexpr std::chrono::days kDemandLife{2};
constexpr std::size_t kMaxDemandsPerUser = 256;
constexpr int kDemandsPerUserAndPass = 8;
/// A demand with nothing left to do is looked at again after this, for results that have grown old.
constexpr std::chrono::minutes kDemandRest{10};
constexpr std::chrono::minutes kRetryFailureAfter{30};
constexpr std::chrono::seconds kRetryRefusalAfter{30};
/// One skeleton may be beyond replaying. So many in a row point to the set-up.
constexpr int kTellingFailures = 3;

/// The nodes that the launch would have on a class. The traced number stands wherever the job needs as many
/// as it did there, since Slurm may have spread it wider than it had to.
std::uint32_t nodes_on(core::NodeClassId id, const core::JobRequest& request, const Launch& launch,
                       const scheduling::NodeMap& nodes) {
  const scheduling::Fit& fit = nodes.fit(request);
  const core::SkeletonSummary& traced = launch.skeleton.summary;
  const auto needed_on = [&](core::NodeClassId where) {
    const scheduling::ClassFit* part = fit.on(where);
    return part != nullptr ? part->nodes : nodes.nodes_needed(request, fit.nodes).value_or(traced.nodes);
  };
  const auto traced_on = launch.skeleton.traced_on.value_or(scheduling::kAcrossClasses);
  const bool as_traced = launch.ranks == traced.ranks && launch.skeleton.traced_generation &&
                         needed_on(id) == needed_on(traced_on);
  return as_traced ? traced.nodes : std::min(needed_on(id), launch.ranks);
}

/// Of the nodes that a job may get when it spans classes, the slowest first, against the slowest part.
std::vector<double> speeds_across(const core::NodeClass& slowest, const scheduling::Fit& fit,
                                  const scheduling::NodeMap& nodes) {
  std::vector<double> speeds;
  for (const scheduling::MappedClass& mapped : nodes.classes()) {
    speeds.insert(speeds.end(), (fit.nodes & mapped.members).count(),
                  core::compare_kernels(mapped.description.rates.kernels, slowest.rates.kernels).slowdown);
  }
  std::ranges::sort(speeds);
  return speeds;
}

}  // namespace

void Prober::want(const std::vector<Launch>& launches, const TrackedJob& job) {
  const core::Instant now = context_.clock.now();
  for (const Launch& launch : launches) {
    Demand& demand = demands_[{launch.skeleton.id, launch.ranks}];
    demand = {job.slurm.id, job.slurm.request, now, now, demand.being_modelled};
  }
}

void Prober::forget(core::UserId user) {
  std::erase_if(demands_, [&](const auto& entry) { return entry.second.request.user == user; });
}

scheduling::Probes Prober::missing(const scheduling::NodeMap& nodes) {
  const core::Instant now = nodes.state().now;
  const core::Settings& settings = context_.settings();
  const scheduling::ProbeBudgetPolicy policy{settings.probe_percent, settings.probe_allowance,
                                             static_cast<std::uint32_t>(nodes.usable().count())};
  if (!budget_) budget_ = load_budget(context_.cache, policy, now);
  budget_->set_policy(policy, now);
  context_.health.probes_running = under_way_.size();
  context_.health.probe_budget_left = budget_->balance(now);

  std::multimap<core::Instant, DemandKey, std::greater<>> latest_first;
  for (const auto& [key, demand] : demands_) latest_first.emplace(demand.made, key);
  std::map<core::UserId, std::pair<std::size_t, int>> held_and_served;
  offered_.clear();
  for (const auto& [made, key] : latest_first) {
    Demand& demand = demands_.at(key);
    auto& [held, served] = held_and_served[demand.request.user];
    if (++held > kMaxDemandsPerUser || made + kDemandLife < now) {
      demands_.erase(key);
    } else if (demand.rests_until <= now && ++served <= kDemandsPerUserAndPass &&
               core::eligibility(demand.request, settings).predict && !serve(key, demand, nodes)) {
      demand.rests_until = now + kDemandRest;
    }
  }
  if (now < paused_until_ || !context_.configuration.probe_user) offered_.clear();
  scheduling::Probes probes{.under_way = site_jobs_.under_way(nodes),
                            .most_at_once = settings.survey_parallel,
                            .budget = &*budget_};
  std::ranges::transform(offered_, std::back_inserter(probes.wanted), &Probe::wanted);
  return probes;
}

bool Prober::serve(const DemandKey& key, Demand& demand, const scheduling::NodeMap& nodes) {
  const auto skeleton = context_.cache.find_skeleton(key.first);
  if (!skeleton) return false;
  const Launch launch{*skeleton, key.second};
  const std::optional<core::NodeClass> traced_on = where_traced(*skeleton, nodes);
  const core::Settings& settings = context_.settings();
  const auto results = context_.cache.results(skeleton->id);
  const auto lacks = [&](const core::NodeClass& node_class, core::Source source) {
    return std::ranges::none_of(results, [&](const skeleton_cache::ClassResult& result) {
      return result.is_for(node_class, source, launch.ranks) &&
             nodes.state().now - result.taken <
                 (result.runtime || result.may_not_run ? settings.probe_max_age : kRetryFailureAfter);
    });
  };

  const scheduling::Fit& fit = nodes.fit(demand.request);
  std::vector<core::NodeClass> to_model;
  const auto spanned = fit.classes.empty() ? nodes.across(nodes.classes_among(fit.nodes)) : std::nullopt;
  if (spanned && lacks(*spanned, core::Source::model)) to_model.push_back(*spanned);
  bool awaits_probe = false;
  for (const scheduling::MappedClass& mapped : nodes.classes()) {
    const core::NodeClass& node_class = mapped.description;
    const bool fits = fit.on(node_class.id) != nullptr;
    if (fits && lacks(node_class, core::Source::model)) to_model.push_back(node_class);
    // The first probe is the reference, and runs where the trace was taken.
    if (skeleton->summary.has_reference ? !fits : !traced_on || traced_on->id != node_class.id) continue;
    const std::uint32_t count = nodes_on(node_class.id, demand.request, launch, nodes);
    const bool can_be_probed = launch.ranks == skeleton->summary.ranks && count <= settings.probe_max_nodes &&
                               settings.probe_percent > 0 && count <= (fit.nodes & mapped.members).count();
    if (!can_be_probed || !lacks(node_class, core::Source::probe)) continue;
    awaits_probe = true;
    if (under_way_.contains({skeleton->id, node_class.id})) continue;
    offered_.push_back(
        {*skeleton,
         node_class,
         demand.job,
         {demand.request.user, node_class.id, &fit, count, probe_time_limit(settings) * count}});
  }
  const bool awaits_model = traced_on && !to_model.empty() && skeleton->summary.uses_mpi;
  if (awaits_model && !demand.being_modelled) model(launch, demand, traced_on->rates, to_model, nodes);
  return awaits_probe || awaits_model;
}

void Prober::model(const Launch& launch, Demand& demand, const core::NodeRates& traced_on,
                   const std::vector<core::NodeClass>& classes, const scheduling::NodeMap& nodes) {
  auto bytes = context_.cache.skeleton_bytes(launch.skeleton.id);
  if (!bytes) return;
  std::vector<worker::ModelTarget> targets;
  targets.reserve(classes.size());
  for (const core::NodeClass& each : classes) {
    targets.push_back({each.rates, launch.ranks, nodes_on(each.id, demand.request, launch, nodes)});
    // A run that spanned classes itself has had the good of their faster nodes already.
    if (each.id == scheduling::kAcrossClasses && launch.skeleton.traced_on)
      targets.back().speeds = speeds_across(each, nodes.fit(demand.request), nodes);
  }
  demand.being_modelled = true;
  context_.slow.run(
      demand.request.user,
      [&worker = context_.worker, owner = launch.skeleton.owner, bytes = std::move(*bytes), traced_on,
       targets] { return worker.model(owner, bytes, traced_on, targets); },
      [this, launch, classes](const auto& answers) {
        if (const auto made = demands_.find({launch.skeleton.id, launch.ranks}); made != demands_.end())
          made->second.being_modelled = false;
        for (std::size_t index = 0; index < classes.size() && is_still_cached(launch.skeleton); ++index) {
          store(launch.skeleton,
                {launch.skeleton.id, classes[index].id, classes[index].generation, core::Source::model,
                 launch.ranks},
                answers.value ? answers.value->at(index) : core::Abstention{answers.error});
        }
      });
}

void Prober::start(const scheduling::ProbePlan& plan, const scheduling::NodeMap& nodes) {
  for (const auto& [index, chosen] : plan.start) {
    const Probe& probe = offered_[index];
    auto bytes = context_.cache.skeleton_bytes(probe.skeleton.id);
    if (!bytes || !under_way_.emplace(probe.skeleton.id, probe.node_class.id).second) continue;
    budget_->charge(probe.wanted.user, probe.wanted.cost, nodes.state().now);
    const std::string where =
        fmt::format("{} ({})", core::compress_hostlist(nodes.names_of(chosen)), probe.node_class.name);
    site_jobs_.start(replay_job(probe.skeleton.summary, chosen, nodes, context_.settings()),
                     std::move(*bytes), nodes.state(), [this, probe, where](const SiteJobEnd& end) {
                       collect(probe, fmt::format("job {} on {}", core::raw(end.job), where), end);
                     });
  }
}

void Prober::collect(const Probe& probe, const std::string& where, const SiteJobEnd& end) {
  const core::Instant now = context_.clock.now();
  const core::Seconds cost =
      end.refused ? core::Seconds{0} : std::max(end.elapsed, core::Seconds{1}) * probe.wanted.nodes;
  budget_->charge(probe.wanted.user, cost - probe.wanted.cost, now);
  context_.health.probe_cost += cost;
  auto bytes = end.result ? context_.cache.skeleton_bytes(probe.skeleton.id) : std::nullopt;
  if (bytes) {
    failures_in_a_row_ = 0;
    context_.troubles.erase("probes");
    context_.quick.run(
        probe.wanted.user,
        [&worker = context_.worker, owner = probe.skeleton.owner, bytes = std::move(*bytes),
         result = *end.result] { return worker.judge(owner, bytes, result); },
        [this, probe, where, cost](const Attempt<worker::Replayed>& replayed) {
          conclude(probe, where, cost,
                   replayed.value.value_or(worker::Replayed{core::Abstention{replayed.error}}));
        });
  } else if (end.refused) {
    ++context_.health.probes_failed;
    context_.troubles["probes"] = "probes cannot run: " + end.failure;
    paused_until_ = now + kRetryRefusalAfter;
  } else if (!end.failure.empty()) {
    if (++failures_in_a_row_ >= kTellingFailures)
      context_.troubles["probes"] = "probes fail, and skelcastd's log says why";
    if (crashed_once_.emplace(probe.skeleton.id, probe.node_class.id).second) {
      spdlog::warn("probe of skeleton {}, {}, is tried again: {}", probe.skeleton.id.hex(), where,
                   end.failure);
    } else {
      conclude(probe, where, cost, {core::Abstention{end.failure}});
    }
  }
  if (!end.result || !is_still_cached(probe.skeleton))
    under_way_.erase({probe.skeleton.id, probe.node_class.id});
  store_budget(context_.cache, *budget_, now);
}

void Prober::conclude(const Probe& probe, const std::string& where, core::Seconds cost,
                      const worker::Replayed& replayed) {
  under_way_.erase({probe.skeleton.id, probe.node_class.id});
  crashed_once_.erase({probe.skeleton.id, probe.node_class.id});
  if (!is_still_cached(probe.skeleton)) return;
  skeleton_cache::SkeletonEntry cached = context_.cache.find_skeleton(probe.skeleton.id).value();
  if (replayed.with_reference) {
    cached.summary.has_reference = true;
    const auto results = context_.cache.results(cached.id);
    context_.cache.put_skeleton(cached, replayed.with_reference->bytes);
    for (const skeleton_cache::ClassResult& result : results) context_.cache.put_result(result);
  }
  store(cached,
        {.skeleton = cached.id,
         .node_class = probe.node_class.id,
         .class_generation = probe.node_class.generation,
         .source = core::Source::probe,
         .ranks = cached.summary.ranks,
         .cost = cost,
         .may_not_run = replayed.may_not_run},
        replayed.runtime);

  const auto* runtime = std::get_if<core::RuntimeDistribution>(&replayed.runtime);
  ++(runtime != nullptr ? context_.health.probes_finished : context_.health.probes_failed);
  const std::string verdict = runtime != nullptr
                                  ? fmt::format("its launch takes {:.1f} s", runtime->median.count())
                                  : std::get<core::Abstention>(replayed.runtime).reason;
  spdlog::info("probe of skeleton {}, {}: {}", cached.id.hex(), where, verdict);
  if (const auto job = jobs_.find(probe.wanted_by); job != jobs_.end())
    job->second.journal({context_.clock.now(), core::ActionKind::probe, true, "", where, verdict});
}

void Prober::store(const skeleton_cache::SkeletonEntry& skeleton, skeleton_cache::ClassResult result,
                   const core::OrAbstention<core::RuntimeDistribution>& answer) {
  result.taken = context_.clock.now();
  if (const auto* runtime = std::get_if<core::RuntimeDistribution>(&answer)) {
    result.runtime = *runtime;
  } else {
    result.failure = std::get<core::Abstention>(answer).reason;
  }
  context_.cache.put_result(result);
  predictor_.evidence_changed(skeleton.shared ? std::nullopt : std::optional{skeleton.owner});
}

bool Prober::is_still_cached(const skeleton_cache::SkeletonEntry& skeleton) const {
  const auto cached = context_.cache.find_skeleton(skeleton.id);
  return cached && cached->created == skeleton.created;
}

}  // namespace skelcast::daemon
