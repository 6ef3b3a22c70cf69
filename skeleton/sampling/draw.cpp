// Windows are shared among the strata where they remove the most error for their cost, and spread evenly
// over each stratum's time. Of many such draws the one nearest to the run's totals is kept, and its weights
// are then calibrated to meet them.
#include "skeleton/sampling/draw.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "skeleton/limits.hpp"
#include "skeleton/sampling/calibrate.hpp"
#include "skeleton/sampling/strata.hpp"

namespace skelcast::skeleton::sampling {
namespace {

constexpr std::size_t kMostStrata = 6;
constexpr std::size_t kMostWindows = 256;
constexpr int kDrawsCompared = 200;

double scale_of(const Slice& slice, const Allowance& allowance) {
  // Well past caches, eager limits and the bursts that rate limiters let through.
  constexpr double kBandwidthBoundBytes = 8 << 20;
  constexpr double kLongestShare = 0.25;
  const auto largest = std::max(static_cast<double>(slice.largest_transfer), 1.0);
  const double wanted = kLongestShare * static_cast<double>(allowance.time.count()) /
                        static_cast<double>(slice.span.length().count());
  return std::min({allowance.scale, std::max(wanted, allowance.scale * kBandwidthBoundBytes / largest),
                   static_cast<double>(limits::kTransferBytes) / 2 / largest});
}

/// As a share of the allowance.
double cost_of(const Slice& slice, const Allowance& allowance) {
  const double time = scale_of(slice, allowance) * static_cast<double>(slice.span.length().count());
  return std::max(time / static_cast<double>(allowance.time.count()), slice.entries / allowance.entries);
}

class Drawer {
 public:
  Drawer(const std::vector<Slice>& slices, int ranks, const Allowance& allowance)
      : slices_(&slices),
        allowance_(allowance),
        whole_(whole_demand(slices)),
        importance_(importance_of(whole_, ranks)) {
    // Fewer strata, when one window from each is already too much.
    constexpr std::size_t kFewestStrata = 3;
    for (std::size_t strata = kMostStrata; strata >= kFewestStrata; --strata) {
      groups_ = stratify(slices, importance_, strata);
      if (allocate() <= 1) break;
    }
  }

  Sample draw(std::uint64_t seed) const {
    std::mt19937_64 random(seed);
    Sample sample;
    double best = HUGE_VAL;
    for (int attempt = 0; attempt < kDrawsCompared; ++attempt) {
      std::vector<Pick> picks = draw_once(random);
      const double score = imbalance_of(picks) + excess_of(picks);
      if (score >= best) continue;
      best = score;
      sample.picks = std::move(picks);
    }
    calibrate_weights(sample.picks);
    sample.imbalance = imbalance_of(sample.picks);
    std::ranges::sort(sample.picks, {}, &Pick::slice);
    for (const SliceGroup& group : groups_) sample.strata.push_back(stratum_of(group));
    return sample;
  }

 private:
  [[nodiscard]] const Slice& slice(std::size_t index) const { return (*slices_)[index]; }
  [[nodiscard]] bool takes_all(std::size_t stratum) const {
    return sizes_[stratum] == groups_[stratum].slices.size();
  }

  [[nodiscard]] Stratum stratum_of(const SliceGroup& group) const {
    double time = 0;
    for (const std::size_t member : group.slices) {
      time += slice(member).expansion * static_cast<double>(slice(member).span.length().count());
    }
    return {
        .slices = std::min(group.count, limits::kWeight),
        .traced_time = Duration(std::llround(std::min(time, static_cast<double>(limits::kRunTime.count()))))};
  }

  /// Neyman allocation, one window at a time. Returns the share of the allowance that it uses.
  double allocate() {
    // Slices that ask alike still differ in ways that are not measured, by about this share.
    constexpr double kHiddenSpread = 0.15;
    std::vector<double> costs;
    std::vector<double> variances;
    for (const SliceGroup& group : groups_) {
      double cost = 0;
      Demand demand;
      for (const std::size_t member : group.slices) {
        cost += slice(member).expansion * cost_of(slice(member), allowance_);
        demand.add(slice(member).demand, slice(member).expansion);
      }
      const double share =
          std::inner_product(demand.amounts.begin(), demand.amounts.end(), importance_.amounts.begin(), 0.0);
      costs.push_back(cost / group.count);
      variances.push_back(std::pow(group.spread, 2) + std::pow(kHiddenSpread * share, 2));
    }

    sizes_.assign(groups_.size(), 1);
    double used = std::reduce(costs.begin(), costs.end());
    for (std::size_t windows = groups_.size(); windows < kMostWindows; ++windows) {
      std::optional<std::size_t> best;
      double best_gain = 0;
      for (std::size_t stratum = 0; stratum < groups_.size(); ++stratum) {
        const auto size = static_cast<double>(sizes_[stratum]);
        const double gain = variances[stratum] / (size * (size + 1)) / costs[stratum];
        if (takes_all(stratum) || used + costs[stratum] > 1 + 1e-9 || gain <= best_gain) continue;
        best = stratum;
        best_gain = gain;
      }
      if (!best) break;
      ++sizes_[*best];
      used += costs[*best];
    }
    return used;
  }

  /// One slice at random from each of a stratum's equal parts.
  std::vector<Pick> draw_once(std::mt19937_64& random) const {
    std::vector<Pick> picks;
    for (std::uint32_t stratum = 0; stratum < groups_.size(); ++stratum) {
      const SliceGroup& group = groups_[stratum];
      const double part = group.count / static_cast<double>(sizes_[stratum]);
      auto member = group.slices.begin();
      double passed = slice(*member).expansion;
      for (std::size_t index = 0; index < sizes_[stratum]; ++index) {
        if (takes_all(stratum)) {
          picks.push_back({group.slices[index], stratum, slice(group.slices[index]).expansion});
          continue;
        }
        const double target =
            part * (static_cast<double>(index) + std::generate_canonical<double, 64>(random));
        while (passed < target && member + 1 != group.slices.end()) passed += slice(*++member).expansion;
        if (picks.empty() || picks.back().slice != *member) picks.push_back({*member, stratum, 0});
        picks.back().weight += part;
      }
    }
    for (Pick& pick : picks) pick.scale = scale_of(slice(pick.slice), allowance_);
    return picks;
  }

  [[nodiscard]] double imbalance_of(const std::vector<Pick>& picks) const {
    Demand miss = whole_;
    for (const Pick& pick : picks) miss.add(slice(pick.slice).demand, -pick.weight);
    double largest = 0;
    for (std::size_t index = 0; index < kResourceCount; ++index) {
      largest = std::max(largest, std::abs(miss.amounts.at(index)) * importance_.amounts.at(index));
    }
    return largest;
  }

  [[nodiscard]] double excess_of(const std::vector<Pick>& picks) const {
    double cost = 0;
    for (const Pick& pick : picks) cost += cost_of(slice(pick.slice), allowance_);
    // A tenth over the allowance is as bad as missing a total by 1%.
    constexpr double kErrorForExcess = 0.1;
    return kErrorForExcess * std::max(cost - 1, 0.0);
  }

  [[nodiscard]] std::vector<double> scaled(const Demand& demand) const {
    std::vector<double> amounts(kResourceCount);
    std::ranges::transform(demand.amounts, importance_.amounts, amounts.begin(), std::multiplies<>{});
    return amounts;
  }

  /// A stratum that was taken whole is exact already, and is left alone.
  void calibrate_weights(std::vector<Pick>& picks) const {
    Demand rest = whole_;
    std::vector<WeightedUnit> units;
    for (const Pick& pick : picks) {
      if (takes_all(pick.stratum)) {
        rest.add(slice(pick.slice).demand, -pick.weight);
      } else {
        units.push_back({pick.weight, scaled(slice(pick.slice).demand)});
      }
    }
    calibrate(units, scaled(rest));
    auto unit = units.begin();
    for (Pick& pick : picks) {
      if (!takes_all(pick.stratum)) pick.weight = (unit++)->weight;
    }
  }

  const std::vector<Slice>* slices_;
  Allowance allowance_;
  Demand whole_;
  Demand importance_;
  std::vector<SliceGroup> groups_;
  std::vector<std::size_t> sizes_;  ///< How many windows each group gets.
};

}  // namespace

Sample draw_sample(const std::vector<Slice>& slices, int ranks, const Allowance& allowance,
                   std::uint64_t seed) {
  return Drawer(slices, ranks, allowance).draw(seed);
}

}  // namespace skelcast::skeleton::sampling
