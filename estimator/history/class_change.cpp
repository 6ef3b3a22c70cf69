#include "estimator/history/class_change.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>

#include "estimator/history/own_runs.hpp"

namespace skelcast::estimator::history {

void Ratio::qualify(core::Prediction& prediction) const {
  constexpr std::array kRemarks{"", ", scaled to this class as the program's other runs were",
                                ", scaled to this class by the replays of another case",
                                ", scaled from runs that spanned classes", ", on other nodes"};
  widen(prediction, sigma, kRemarks.at(core::raw(source)));
}

std::optional<double> ClassChange::real_ratio(core::NodeClassId from) const {
  struct Times {
    core::Seconds sum{0};
    int count = 0;
    std::optional<double> share_of_messages;
  };
  constexpr double kUnlikeShare = 0.2;
  std::optional<double> own_share;
  std::unordered_map<core::Digest, std::array<Times, 2>> by_work;
  for (const OwnRun& run : runs_) {
    const core::JobFeatures& past = run.features;
    if ((run.node_class != from && run.node_class != to_) || run.ending != core::Ending::completed ||
        !past.work.case_key.known() || !past.work.checked || past.gres != job_.gres ||
        core::likeness(past.work, job_.work) < core::Likeness::same_program)
      continue;
    Times& times = by_work[past.work.case_key.with(past.work.inputs).with(past.processors).with(past.nodes)]
                          [run.node_class == to_ ? 1 : 0];
    times.sum += run.elapsed;
    ++times.count;
    if (!run.parts || run.elapsed <= core::Seconds{0}) continue;
    times.share_of_messages = run.parts->communication / run.elapsed;
    if (run.node_class == from && past.work.case_key == job_.work.case_key &&
        past.work.inputs == job_.work.inputs && past.has_size_of(job_))
      own_share = times.share_of_messages;
  }
  std::array<core::Seconds, 2> totals{};
  for (const auto& [work, times] : by_work) {
    if (times[0].count == 0 || times[1].count == 0) continue;
    // A case that mostly communicates may favour the very class that one which computes shuns.
    const std::optional<double>& share = times[0].share_of_messages;
    if (share && own_share && std::abs(*share - *own_share) > kUnlikeShare) continue;
    for (const std::size_t side : {0, 1}) totals[side] += times[side].sum / times[side].count;
  }
  // Slurm's whole seconds would decide a shorter one.
  constexpr core::Seconds kShortestTelling{5};
  return std::min(totals[0], totals[1]) < kShortestTelling ? std::nullopt
                                                           : std::optional{totals[1] / totals[0]};
}

Ratio ClassChange::from(const OwnRun& run) const {
  constexpr double kSigmaOtherWork = 0.1;
  constexpr Ratio kUnknown{1, kSigmaOtherClass, RatioSource::none};
  const std::optional<core::NodeClassId>& node_class = run.node_class;
  if (!to_ || node_class == to_) return {};
  if (node_class) {
    const auto [real, is_new] = real_ratios_.try_emplace(*node_class);
    if (is_new) real->second = real_ratio(*node_class);
    if (real->second) return {*real->second, kSigmaOtherWork, RatioSource::real_runs};
  }
  if (probed_ == nullptr) return kUnknown;
  if (const auto replayed = probed_->between(node_class, *to_))
    return {*replayed, probed_->sigma, RatioSource::probes};
  if (!run.spanned_classes || !probed_->nearest.times.contains(*to_)) return kUnknown;
  // Ranks wait for the slowest of their nodes. The run may have had none of that class, hence the spread.
  const auto [fastest, slowest] =
      std::ranges::minmax_element(probed_->nearest.times, {}, [](const auto& each) { return each.second; });
  return {probed_->nearest.times.at(*to_) / slowest->second,
          std::hypot(probed_->sigma, std::log(slowest->second / fastest->second) / 2),
          RatioSource::slowest_class};
}

Ratio ClassChange::from_typical() const {
  const std::optional<double> replayed =
      probed_ != nullptr && to_ ? probed_->from_typical(*to_) : std::nullopt;
  return replayed ? Ratio{*replayed, probed_->sigma, RatioSource::probes} : Ratio{};
}

}  // namespace skelcast::estimator::history
