#include "daemon/probes/wishes.hpp"

#include <algorithm>

namespace skelcast::daemon {
namespace {

constexpr std::chrono::days kWishLife{2};
constexpr std::size_t kMaxWishes = 2048;
constexpr std::chrono::minutes kRetryFailureAfter{30};

}  // namespace

void Wishes::add(const Anatomy& anatomy, const core::SlurmJob& job, core::Instant now) {
  for (const Launch& launch : anatomy.launches) {
    Wish& wish = wishes_[{launch.skeleton.id, launch.ranks}];
    wish = {launch.skeleton.id, launch.ranks, job, now, now, wish.being_modelled};
  }
  while (wishes_.size() > kMaxWishes) {
    wishes_.erase(std::ranges::min_element(wishes_, {}, [](const auto& entry) { return entry.second.made; }));
  }
}

void Wishes::forget(core::UserId user) {
  std::erase_if(wishes_, [&](const auto& entry) { return entry.second.job.user == user; });
}

std::vector<Wish*> Wishes::due(core::Instant now) {
  std::erase_if(wishes_, [&](const auto& entry) { return entry.second.made + kWishLife < now; });
  std::vector<Wish*> due;
  for (auto& [key, wish] : wishes_) {
    if (wish.rests_until <= now) due.push_back(&wish);
  }
  std::ranges::stable_sort(due, std::greater{}, &Wish::made);
  return due;
}

Wish* Wishes::find(const core::Digest& skeleton, std::uint32_t ranks) {
  const auto found = wishes_.find({skeleton, ranks});
  return found == wishes_.end() ? nullptr : &found->second;
}

bool is_settled(const std::vector<skeleton_cache::ClassResult>& results, const core::NodeClass& node_class,
                core::Source source, std::uint32_t ranks, const core::Settings& settings, core::Instant now) {
  return std::ranges::any_of(results, [&](const skeleton_cache::ClassResult& result) {
    const core::Seconds life = result.runtime ? settings.probe_max_age : kRetryFailureAfter;
    return result.node_class == node_class.id && result.class_generation == node_class.generation &&
           result.source == source && result.ranks == ranks && now - result.taken < life;
  });
}

void store_result(Context& context, skeleton_cache::ClassResult result,
                  const core::OrAbstention<core::RuntimeDistribution>& answer) {
  result.taken = core::now();
  if (const auto* runtime = std::get_if<core::RuntimeDistribution>(&answer)) {
    result.runtime = *runtime;
  } else {
    result.failure = std::get<core::Abstention>(answer).reason;
  }
  context.cache.put_result(result);
}

}  // namespace skelcast::daemon
