#include "simulator/fair_share.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <utility>

namespace skelcast::simulator {

FairShare::FairShare(std::span<const LoggedJob> jobs, const core::PriorityWeights& weights)
    : weights_(weights), recalculated_(jobs.empty() ? core::Instant{} : jobs.front().submitted) {
  std::map<core::Digest, std::uint32_t> accounts;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> members;
  for (const LoggedJob& job : jobs) {
    const std::uint32_t account = accounts.try_emplace(job.account, accounts.size()).first->second;
    accounts_.resize(accounts.size());
    const auto [member, is_new] = members.try_emplace({account, job.user}, members.size());
    member_of_.push_back(member->second);
    if (!is_new) continue;
    members_.push_back({.account = account});
    ranking_.push_back(member->second);
    ++accounts_[account].members;
  }
}

void FairShare::change_use(JobIndex job, double processors, core::Instant now) {
  Member& member = members_[member_of_[job]];
  member.processors += processors;
  member.correction -= processors * core::Seconds{now - recalculated_}.count();
}

void FairShare::recalculate(core::Instant now) {
  const core::Seconds period = now - std::exchange(recalculated_, now);
  if (period <= core::Seconds{0}) return;
  const double ageing =
      weights_.half_life > core::Seconds{0} ? std::numbers::ln2 * (period / weights_.half_life) : 0;
  const double kept = std::exp(-ageing);
  const double kept_of_new = ageing > 0 ? -std::expm1(-ageing) / ageing : 1;
  // Slurm forgets nothing, but numbers that are nearly zero are slow to work with.
  constexpr double kNoUsage = 1e-100;
  for (Account& account : accounts_) account.usage = 0;
  for (Member& member : members_) {
    const double used = member.processors * period.count() + std::exchange(member.correction, 0);
    member.usage = (member.usage > kNoUsage ? member.usage * kept : 0) + used * kept_of_new;
    accounts_[member.account].usage += member.usage;
  }
  weights_.fair_tree ? rank_as_tree() : weigh_classically();
}

/// Fair Tree: every user of an account that has had less comes before any of one that has had more.
void FairShare::rank_as_tree() {
  const auto standing = [this](std::uint32_t member) {
    return std::pair{accounts_[members_[member].account].usage, members_[member].usage};
  };
  // By insertion, since few change places from one period to the next.
  for (auto next = ranking_.begin(); next != ranking_.end(); ++next) {
    if (next == ranking_.begin() || standing(*std::prev(next)) <= standing(*next)) continue;
    std::rotate(std::ranges::upper_bound(ranking_.begin(), next, standing(*next), {}, standing), next,
                next + 1);
  }
  const double step = 1 / static_cast<double>(ranking_.size());
  double factor = 1;
  for (std::size_t place = 0; place < ranking_.size(); ++place) {
    if (place > 0 && standing(ranking_[place]) != standing(ranking_[place - 1]))
      factor = 1 - static_cast<double>(place) * step;
    members_[ranking_[place]].factor = factor;
  }
}

/// Halves with each share's worth of usage, in which a user bears a part of what the account's others used.
void FairShare::weigh_classically() {
  double total = 0;
  for (const Account& account : accounts_) total += account.usage;
  if (total <= 0) return;
  for (Member& member : members_) {
    const Account& account = accounts_[member.account];
    const double effective = (member.usage + (account.usage - member.usage) / account.members) / total;
    member.factor = std::exp2(-effective * account.members * static_cast<double>(accounts_.size()));
  }
}

}  // namespace skelcast::simulator
