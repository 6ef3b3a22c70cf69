// Keeps users apart, and bounds the memory that all of them take together.
#include "estimator/estimator.hpp"

#include <algorithm>
#include <cmath>
#include <list>
#include <unordered_map>

#include "estimator/user_estimator.hpp"

namespace skelcast::estimator {

void Forecast::add(Estimate estimate, std::optional<core::NodeClassId> node_class) {
  if (auto* answer = std::get_if<core::Prediction>(&estimate.answer)) {
    answers.emplace_back(std::move(*answer)).node_class = node_class;
  } else {
    remark = std::move(std::get<core::Abstention>(estimate.answer).reason);
  }
  for (core::Prediction& source : estimate.sources)
    sources.emplace_back(std::move(source)).node_class = node_class;
}

void Forecast::add_to(core::Outcome& outcome) const {
  const core::Prediction* answer = core::prediction_on(answers, outcome.node_class);
  if (answer == nullptr) return;
  outcome.answer = *answer;
  std::ranges::copy_if(sources, std::back_inserter(outcome.predictions), [&](const core::Prediction& source) {
    return source.node_class == answer->node_class;
  });
}

struct Estimator::Users {
  struct Entry {
    core::UserId id;
    UserEstimator estimator;
  };

  std::size_t max_runs = 0;
  std::size_t runs = 0;
  /// The user whose job ended last comes last.
  std::list<Entry> by_activity;
  std::unordered_map<core::UserId, std::list<Entry>::iterator> by_id;
};

Estimator::Estimator(std::size_t max_runs) : users_(std::make_unique<Users>()) {
  users_->max_runs = max_runs;
}
Estimator::Estimator(Estimator&& other) noexcept = default;
Estimator& Estimator::operator=(Estimator&& other) noexcept = default;
Estimator::~Estimator() = default;

void Estimator::observe(const core::Outcome& outcome) {
  if (!std::isfinite(outcome.elapsed.count()) || outcome.elapsed < core::Seconds{0}) return;
  auto& by_activity = users_->by_activity;
  const auto [entry, is_new] = users_->by_id.try_emplace(outcome.features.user);
  if (is_new) entry->second = by_activity.insert(by_activity.end(), {.id = outcome.features.user});
  by_activity.splice(by_activity.end(), by_activity, entry->second);

  UserEstimator& user = entry->second->estimator;
  users_->runs -= user.remembered_runs();
  user.observe(outcome);
  users_->runs += user.remembered_runs();
  while (users_->runs > users_->max_runs && by_activity.size() > 1) forget(by_activity.front().id);
}

void Estimator::forget(core::UserId user) {
  const auto entry = users_->by_id.find(user);
  if (entry == users_->by_id.end()) return;
  users_->runs -= entry->second->estimator.remembered_runs();
  users_->by_activity.erase(entry->second);
  users_->by_id.erase(entry);
}

Estimate Estimator::estimate(const core::JobFeatures& job, std::optional<core::NodeClassId> node_class,
                             std::span<const core::Prediction> evidence, const ClassRatios* ratios) const {
  const auto entry = users_->by_id.find(job.user);
  if (entry == users_->by_id.end()) return UserEstimator{}.estimate(job, node_class, evidence, ratios);
  return entry->second->estimator.estimate(job, node_class, evidence, ratios);
}

bool Estimator::has_seen_program(const core::JobFeatures& job) const {
  const auto entry = users_->by_id.find(job.user);
  return entry != users_->by_id.end() &&
         std::ranges::any_of(entry->second->estimator.own_runs(), [&](const history::OwnRun& run) {
           return run.ending == core::Ending::completed &&
                  run.features.work.program_key() == job.work.program_key();
         });
}

std::size_t Estimator::remembered_runs() const { return users_->runs; }

}  // namespace skelcast::estimator
