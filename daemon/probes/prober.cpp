#include "daemon/probes/prober.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "core/hostlist.hpp"
#include "daemon/jobs/provenance.hpp"
#include "daemon/probes/probe_job.hpp"
#include "daemon/probes/stored_budget.hpp"
#include "daemon/scope.hpp"
#include "daemon/spool.hpp"
#include "worker/worker.hpp"

namespace skelcast::daemon {
namespace {

/// A probe at the head of the queue that cannot start would block it.
constexpr std::chrono::seconds kLongestProbeWait{15};

/// A wish with nothing left to do is looked at again after this, for results that have grown old.
constexpr std::chrono::minutes kWishRest{10};
constexpr std::size_t kMaxWishesPerPass = 64;

scheduling::ProbeBudgetPolicy budget_policy(const core::Settings& settings, std::size_t nodes) {
  return {settings.probe_percent, settings.probe_allowance, static_cast<std::uint32_t>(nodes)};
}

bool is_probed(const Wish& wish, const core::SkeletonSummary& skeleton, const core::Settings& settings) {
  return wish.ranks == skeleton.ranks && skeleton.nodes <= settings.probe_max_nodes &&
         settings.probe_percent > 0;
}

/// The nodes that the launch would have on a class. The traced number stands wherever the job needs as many
/// as it did there, since Slurm may have spread it wider than it had to.
std::uint32_t nodes_on(core::NodeClassId id, const Wish& wish, const skeleton_cache::SkeletonEntry& skeleton,
                       const NodeMap& nodes) {
  const Fit& fit = nodes.fit(wish.job);
  const auto needed_on = [&](core::NodeClassId where) {
    const ClassFit* part = fit.on(where);
    return part != nullptr ? part->nodes
                           : nodes.nodes_needed(wish.job, fit.nodes).value_or(skeleton.summary.nodes);
  };
  const bool as_traced = wish.ranks == skeleton.summary.ranks &&
                         needed_on(id) == needed_on(skeleton.traced_on.value_or(kAcrossClasses));
  return as_traced ? skeleton.summary.nodes : std::min(needed_on(id), wish.ranks);
}

}  // namespace

Prober::Prober(Context& context, TrackedJobs& jobs, Forecaster& forecaster)
    : context_(context), jobs_(jobs), forecaster_(forecaster) {}

NodeSet Prober::borrowed(const NodeMap& nodes) const {
  NodeSet held = nodes.none();
  for (const Probe& probe : probes_) {
    if (probe.step <= Step::submitted) held |= nodes.set_of(probe.request.nodes);
  }
  return held;
}

void Prober::advance(const NodeMap& nodes, bool may_start) {
  const core::Instant now = nodes.state().now;
  const scheduling::ProbeBudgetPolicy policy = budget_policy(context_.settings(), nodes.usable().count());
  if (!budget_) budget_ = load_budget(context_.cache, policy);
  budget_->set_policy(policy, now);
  cancel_strays(nodes.state());
  for (Probe& probe : probes_) follow(probe, nodes);
  probes_.remove_if([](const Probe& probe) { return probe.step == Step::over; });

  if (context_.settings().mode == core::Mode::off) return;

  std::vector<Wish*> due = wishes_.due(now);
  due.resize(std::min(due.size(), kMaxWishesPerPass));
  Scope scope{context_.settings()};
  for (Wish* wish : due) {
    if (!scope.covers(wish->job) || !serve(*wish, nodes, may_start)) wish->rests_until = now + kWishRest;
  }
  context_.health.probes_running = probes_.size();
  context_.health.probe_budget_left = budget_->balance(now);
}

void Prober::cancel_strays(const core::ClusterState& state) {
  for (const core::SlurmJob& job : state.jobs) {
    if (!job.mark || job.mark->role != core::JobRole::probe || job.state == core::JobState::ended) continue;
    const bool is_followed = std::ranges::find(probes_, job.id, &Probe::job) != probes_.end();
    if (!is_followed && job.ending != core::Ending::cancelled) context_.slurm.cancel(job.id);
  }
}

bool Prober::serve(Wish& wish, const NodeMap& nodes, bool may_start) {
  const auto skeleton = context_.cache.find_skeleton(wish.skeleton);
  if (!skeleton) return false;
  const std::optional<core::NodeClass> traced_on = where_traced(*skeleton, nodes);
  const core::Settings& settings = context_.settings();
  const auto results = context_.cache.results(wish.skeleton);
  const auto lacks = [&](const core::NodeClass& node_class, core::Source source) {
    return !is_settled(results, node_class, source, wish.ranks, settings, nodes.state().now);
  };

  const Fit& fit = nodes.fit(wish.job);
  std::vector<core::NodeClass> to_model;
  if (fit.classes.empty()) {
    const auto spanned = nodes.across(nodes.classes_among(fit.nodes));
    if (spanned && lacks(*spanned, core::Source::model)) to_model.push_back(*spanned);
  }
  bool awaits_probe = false;
  for (const MappedClass& mapped : nodes.classes()) {
    const core::NodeClass& node_class = mapped.description;
    // The first probe is the reference, and runs where the trace was taken.
    const bool is_reference = !skeleton->summary.has_reference && traced_on && traced_on->id == node_class.id;
    const bool fits = fit.on(node_class.id) != nullptr;
    if (fits && lacks(node_class, core::Source::model)) to_model.push_back(node_class);
    if (!is_reference && !(fits && skeleton->summary.has_reference)) continue;

    skeleton_cache::SkeletonEntry laid_out = *skeleton;
    laid_out.summary.nodes = nodes_on(node_class.id, wish, *skeleton, nodes);
    if (!is_probed(wish, laid_out.summary, settings) || !lacks(node_class, core::Source::probe) ||
        (fit.nodes & mapped.members).count() < laid_out.summary.nodes) {
      continue;
    }
    awaits_probe = true;
    if (may_start) start(wish, laid_out, mapped, nodes);
  }
  const bool awaits_model = traced_on && !to_model.empty();
  if (awaits_model && !wish.being_modelled) model(wish, *skeleton, traced_on->rates, nodes, to_model);
  return awaits_probe || awaits_model;
}

void Prober::model(Wish& wish, const skeleton_cache::SkeletonEntry& skeleton,
                   const core::NodeRates& traced_on, const NodeMap& nodes,
                   const std::vector<core::NodeClass>& classes) {
  auto bytes = context_.cache.skeleton_bytes(skeleton.id);
  if (!bytes) return;
  std::vector<worker::ModelTarget> targets;
  targets.reserve(classes.size());
  for (const core::NodeClass& node_class : classes) {
    targets.push_back({node_class.rates, wish.ranks, nodes_on(node_class.id, wish, skeleton, nodes)});
  }
  wish.being_modelled = true;
  context_.slow.run(
      [owner = skeleton.owner, bytes = std::move(*bytes), traced_on, targets] {
        return worker::model(owner, bytes, traced_on, targets);
      },
      [this, skeleton, classes, ranks = wish.ranks](const auto& answers) {
        if (Wish* wanted = wishes_.find(skeleton.id, ranks)) wanted->being_modelled = false;
        if (!is_still_cached(skeleton)) return;
        for (std::size_t index = 0; index < classes.size(); ++index) {
          store_result(
              context_,
              {skeleton.id, classes[index].id, classes[index].generation, core::Source::model, ranks},
              answers.value ? answers.value->at(index) : core::Abstention{answers.error});
        }
        forecaster_.evidence_changed(skeleton.owner);
      });
}

bool Prober::is_still_cached(const skeleton_cache::SkeletonEntry& skeleton) const {
  const auto cached = context_.cache.find_skeleton(skeleton.id);
  return cached && cached->created == skeleton.created;
}

void Prober::start(const Wish& wish, const skeleton_cache::SkeletonEntry& skeleton,
                   const MappedClass& node_class, const NodeMap& nodes) {
  const core::Settings& settings = context_.settings();
  const bool is_under_way = std::ranges::any_of(probes_, [&](const Probe& probe) {
    return probe.skeleton.id == skeleton.id && probe.node_class.id == node_class.description.id;
  });
  if (is_under_way || probes_.size() >= settings.survey_parallel) return;
  const auto chosen =
      choose_probe_nodes(nodes, nodes.idle() - borrowed(nodes), node_class, wish.job, skeleton.summary);
  auto bytes = chosen ? context_.cache.skeleton_bytes(skeleton.id) : std::nullopt;
  if (!bytes) return;

  Probe probe{skeleton, node_class.description, wish.job.id, spool::new_probe_directory(settings.spool_dir)};
  probe.request = probe_job(wish.job, skeleton.summary, nodes, *chosen, probe.directory, settings);
  probe.reserved = probe.request.time_limit * skeleton.summary.nodes;
  if (!budget_->try_reserve(probe.reserved, nodes.state().now)) return;
  Probe& staged = probes_.emplace_back(std::move(probe));
  context_.quick.run([owner = skeleton.owner, directory = staged.directory,
                      bytes = std::move(*bytes)] { worker::stage(owner, directory, bytes); },
                     [this, &staged](const auto& attempt) {
                       staged.step = Step::staged;
                       if (!attempt.value) conclude(staged, core::Abstention{attempt.error});
                     });
}

void Prober::follow(Probe& probe, const NodeMap& nodes) {
  if (probe.step != Step::staged && probe.step != Step::submitted) return;
  const core::ClusterState& state = nodes.state();
  const auto job = std::ranges::find(state.jobs, probe.job, &core::SlurmJob::id);
  if (probe.step == Step::submitted && job != state.jobs.end()) {
    probe.cost = std::max(job->elapsed, core::Seconds{1}) * probe.skeleton.summary.nodes;
    if (job->state == core::JobState::ended)
      return job->ending == core::Ending::cancelled ? close(probe) : collect(probe);
  }
  const NodeSet held = nodes.set_of(probe.request.nodes);
  const bool gives_way = context_.settings().mode == core::Mode::off ||
                         would_delay_a_job(nodes, nodes.idle() - borrowed(nodes), held) ||
                         would_use_up_a_limit(state, probe.request.user, probe.request.account);
  if (probe.step == Step::staged) {
    if (gives_way || !held.is_subset_of(nodes.idle())) return close(probe);
    return submit(probe);
  }
  if (job == state.jobs.end()) return close(probe);
  if (job->state == core::JobState::pending && state.now > probe.submitted + kLongestProbeWait) {
    context_.slurm.cancel(probe.job);
    return conclude(probe, core::Abstention{"Slurm did not start the probe on idle nodes"});
  }
  if (gives_way || !held.is_subset_of(nodes.usable())) {
    spdlog::info("probe job {} is cancelled: {}", core::raw(probe.job),
                 gives_way ? "it gives way" : "it lost a node");
    context_.slurm.cancel(probe.job);
    close(probe);
  }
}

void Prober::submit(Probe& probe) {
  try {
    probe.job = context_.slurm.submit(probe.request);
    probe.submitted = core::now();
    probe.step = Step::submitted;
  } catch (const slurm::SlurmError& error) {
    conclude(probe, core::Abstention{error.what()});
  }
}

void Prober::collect(Probe& probe) {
  auto bytes = context_.cache.skeleton_bytes(probe.skeleton.id);
  if (!bytes || !is_still_cached(probe.skeleton)) return close(probe);
  probe.step = Step::collecting;
  context_.quick.run([owner = probe.skeleton.owner, directory = probe.directory,
                      bytes = std::move(*bytes)] { return worker::collect(owner, directory, bytes); },
                     [this, &probe](const Attempt<worker::Replayed>& replayed) {
                       if (!replayed.value) return conclude(probe, core::Abstention{replayed.error});
                       conclude(probe, replayed.value->runtime, replayed.value->with_reference);
                     });
}

void Prober::conclude(Probe& probe, const core::OrAbstention<core::RuntimeDistribution>& answer,
                      const std::optional<worker::EncodedSkeleton>& with_reference) {
  close(probe);
  auto cached = context_.cache.find_skeleton(probe.skeleton.id);
  if (!cached || cached->created != probe.skeleton.created) return;
  if (with_reference) {
    cached->summary.has_reference = true;
    cached->bytes = with_reference->bytes.size();
    const auto results = context_.cache.results(cached->id);
    context_.cache.put_skeleton(*cached, with_reference->bytes);
    for (const skeleton_cache::ClassResult& result : results) context_.cache.put_result(result);
  }
  store_result(context_,
               {.skeleton = cached->id,
                .node_class = probe.node_class.id,
                .class_generation = probe.node_class.generation,
                .source = core::Source::probe,
                .ranks = cached->summary.ranks,
                .cost = probe.cost},
               answer);
  forecaster_.evidence_changed(cached->owner);

  const auto* runtime = std::get_if<core::RuntimeDistribution>(&answer);
  ++(runtime != nullptr ? context_.health.probes_finished : context_.health.probes_failed);
  const std::string verdict = runtime != nullptr
                                  ? fmt::format("its launch takes {:.1f} s", runtime->median.count())
                                  : std::get<core::Abstention>(answer).reason;
  const std::string where = fmt::format("job {} on {} ({})", core::raw(probe.job),
                                        core::compress_hostlist(probe.request.nodes), probe.node_class.name);
  spdlog::info("probe of skeleton {}, {}: {}", cached->id.hex(), where, verdict);
  if (const auto job = jobs_.find(probe.wanted_by); job != jobs_.end()) {
    job->second.journal({core::now(), core::ActionKind::probe, true, "", where, verdict});
  }
}

void Prober::close(Probe& probe) {
  probe.step = Step::over;
  spool::remove_later(context_, probe.skeleton.owner, probe.directory);
  budget_->settle(probe.reserved, probe.cost, core::now());
  context_.health.probe_cost += probe.cost;
  store_budget(context_.cache, *budget_);
}

}  // namespace skelcast::daemon
