#include "daemon/steering/known_work.hpp"

#include <algorithm>

namespace skelcast::daemon {
namespace {

constexpr std::size_t kMaxRecentSubmissions = 2048;
constexpr std::size_t kMaxRetiredSubmissions = 100'000;
constexpr std::chrono::milliseconds kPatternTimePerPass{20};

core::ClassChoice choice_of(const core::Prediction& prediction) {
  constexpr double kLongestBound = 4e9;
  return {*prediction.node_class,
          static_cast<std::uint32_t>(std::min(prediction.runtime.high().count(), kLongestBound))};
}

/// The planned class, and after it those that are faster, for a submission with a shorter limit.
std::vector<core::ClassChoice> choices_for(const PlannedJob& job, const NodeMap& nodes) {
  // The time limit is no part of the key.
  if (nodes.fit_depends_on_limit(*job.slurm)) return {};
  const auto& predictions = job.tracked->record.predictions;
  const core::Prediction* planned = prediction_on(predictions, job.levers.placed_on);
  if (!job.levers.placed_on || planned == nullptr || planned->node_class != job.levers.placed_on) return {};
  std::vector<core::ClassChoice> choices{choice_of(*planned)};
  for (const core::Prediction& other : predictions) {
    const bool fits = other.node_class && nodes.fit(*job.slurm).on(*other.node_class) != nullptr;
    if (fits && other.runtime.high() < planned->runtime.high()) choices.push_back(choice_of(other));
  }
  return choices;
}

/// Claiming idle nodes spreads a burst of equal jobs. A job that is worth holding for a busy class claims
/// none.
std::uint32_t idle_nodes_to_claim(const PlannedJob& job, const NodeMap& nodes) {
  const std::uint32_t needed = nodes.fit(*job.slurm).on(*job.levers.placed_on)->nodes;
  return (nodes.find(job.levers.placed_on)->members & nodes.idle()).count() >= needed ? needed : 0;
}

}  // namespace

void KnownSubmissions::adopt(std::vector<core::KnownWork> entries) {
  for (core::KnownWork& entry : entries) retire(std::move(entry));
}

void KnownSubmissions::retire(core::KnownWork entry) {
  if (entry.site_factor == 0 || retired_by_key_.contains(entry.submit_key)) return;
  entry.choices.clear();
  const core::Digest key = entry.submit_key;
  retired_by_key_[key] = retired_.insert(retired_.end(), std::move(entry));
  if (retired_.size() <= kMaxRetiredSubmissions) return;
  retired_by_key_.erase(retired_.front().submit_key);
  retired_.pop_front();
}

void KnownSubmissions::remember(const TrackedJob& job) {
  const core::Digest& key = job.record.features.submit_key;
  if (!job.in_scope || !job.steerable() || !job.slurm.batch || job.slurm.array || !key.known()) return;
  // The key is that of the job as it was submitted. Advice for what its owner has made of it since could
  // exclude every node that the next submission may use.
  const core::SlurmJob& submitted = job.first_seen ? *job.first_seen : job.slurm;
  if (job.seen_late || !slurm::may_narrow(submitted) || submitted.processors != job.slurm.processors) return;
  if (const auto old = retired_by_key_.extract(key)) retired_.erase(old.mapped());
  core::KnownWork entry{job.slurm.user, key};
  if (const auto old = recent_by_key_.extract(key)) {
    if (old.mapped()->second.user == entry.user) entry = std::move(old.mapped()->second);
    recent_.erase(old.mapped());
  }

  TrackedJob pattern{.slurm = submitted,
                     .record = {.features = job.record.features, .predictions = job.record.predictions},
                     .recognition = job.recognition};
  recent_.emplace_front(std::move(pattern), std::move(entry));
  recent_by_key_[key] = recent_.begin();
  if (recent_.size() <= kMaxRecentSubmissions) return;
  recent_by_key_.erase(recent_.back().second.submit_key);
  retire(std::move(recent_.back().second));
  recent_.pop_back();
}

void KnownSubmissions::forget(core::UserId user) {
  std::erase_if(recent_by_key_, [&](const auto& each) { return each.second->second.user == user; });
  std::erase_if(retired_by_key_, [&](const auto& each) { return each.second->user == user; });
  recent_.remove_if([&](const auto& each) { return each.second.user == user; });
  retired_.remove_if([&](const core::KnownWork& each) { return each.user == user; });
}

void KnownSubmissions::decide(const NodeMap& nodes, const Planner& planner, Forecaster& forecaster) {
  const auto stop = std::chrono::steady_clock::now() + kPatternTimePerPass;
  for (auto& [pattern, entry] : recent_) {
    if (std::chrono::steady_clock::now() < stop) forecaster.refresh(pattern, nodes);
    const PlannedJob planned = planner.plan_newcomer(pattern);
    entry.site_factor = planned.levers.site_factor;
    entry.choices = choices_for(planned, nodes);
    entry.nodes = entry.choices.empty() ? 0 : idle_nodes_to_claim(planned, nodes);
  }
}

std::vector<core::KnownWork> KnownSubmissions::entries() const {
  std::vector<core::KnownWork> all{retired_.begin(), retired_.end()};
  for (const auto& [pattern, entry] : recent_) {
    if (entry.site_factor != 0 || !entry.choices.empty()) all.push_back(entry);
  }
  return all;
}

slurm::Levers KnownSubmissions::offer_to(const core::SlurmJob& job, const Planner& planner) const {
  const auto found = recent_by_key_.find(job.mark->submit_key);
  if (found == recent_by_key_.end() || found->second->second.user != job.user) return {};
  const core::KnownWork& entry = found->second->second;
  for (const core::ClassChoice& choice : entry.choices) {
    const auto outside = planner.nodes_outside().find(choice.id);
    const bool would_overrun =
        job.time_limit.count() > 0 && job.time_limit.count() < choice.upper_bound_seconds;
    if (would_overrun || outside == planner.nodes_outside().end()) continue;
    return {.site_factor = entry.site_factor, .placed_on = choice.id, .other_nodes = outside->second};
  }
  return {.site_factor = entry.site_factor};
}

}  // namespace skelcast::daemon
