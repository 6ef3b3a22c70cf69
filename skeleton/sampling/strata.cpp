#include "skeleton/sampling/strata.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace skelcast::skeleton::sampling {
namespace {

/// Running sums from which a group's spread follows.
class Scatter {
 public:
  void add(const Slice& slice, const Demand& importance, double sign = 1) {
    const double weight = sign * slice.expansion;
    count_ += weight;
    for (std::size_t index = 0; index < kResourceCount; ++index) {
      const double amount = slice.demand.amounts.at(index) * importance.amounts.at(index);
      sums_.at(index) += weight * amount;
      squares_ += weight * amount * amount;
    }
  }

  [[nodiscard]] double count() const { return count_; }

  [[nodiscard]] double spread() const {
    return std::sqrt(std::max(
        0.0, count_ * squares_ - std::inner_product(sums_.begin(), sums_.end(), sums_.begin(), 0.0)));
  }

 private:
  double count_ = 0;
  double squares_ = 0;
  std::array<double, kResourceCount> sums_{};
};

/// A group, with its slices ordered for its best split.
struct Splittable {
  SliceGroup group;
  std::size_t first_part = 0;
  double gain = 0;
};

Splittable find_split(std::vector<std::size_t> members, const std::vector<Slice>& slices,
                      const Demand& importance) {
  Scatter all;
  for (const std::size_t member : members) all.add(slices[member], importance);
  Splittable best{.group = {members, all.count(), all.spread()}};

  for (std::size_t resource = 0; resource < kResourceCount; ++resource) {
    const auto amount = [&](std::size_t member) { return slices[member].demand.amounts.at(resource); };
    std::ranges::stable_sort(members, {}, amount);
    const double gain_before = best.gain;
    Scatter lower;
    Scatter upper = all;
    for (std::size_t size = 1; size < members.size(); ++size) {
      lower.add(slices[members[size - 1]], importance);
      upper.add(slices[members[size - 1]], importance, -1);
      const double gain = best.group.spread - lower.spread() - upper.spread();
      if (gain <= best.gain || amount(members[size - 1]) == amount(members[size])) continue;
      best.gain = gain;
      best.first_part = size;
    }
    if (best.gain > gain_before) best.group.slices = members;
  }
  return best;
}

}  // namespace

std::vector<SliceGroup> stratify(const std::vector<Slice>& slices, const Demand& importance,
                                 std::size_t most_groups) {
  // Less than this is left to calibration, which keeps windows for seeing the spread within a stratum.
  constexpr double kWorthwhileGain = 0.02;
  std::vector<std::size_t> everything(slices.size());
  std::iota(everything.begin(), everything.end(), 0);
  std::vector<Splittable> parts{find_split(std::move(everything), slices, importance)};
  while (parts.size() < most_groups) {
    const auto best = std::ranges::max_element(parts, {}, &Splittable::gain);
    if (best->gain < kWorthwhileGain) break;
    const std::vector<std::size_t> members = std::move(best->group.slices);
    const auto middle = members.begin() + static_cast<std::ptrdiff_t>(best->first_part);
    *best = find_split({members.begin(), middle}, slices, importance);
    parts.push_back(find_split({middle, members.end()}, slices, importance));
  }

  std::vector<SliceGroup> groups;
  for (Splittable& part : parts) {
    std::ranges::sort(part.group.slices);
    groups.push_back(std::move(part.group));
  }
  return groups;
}

}  // namespace skelcast::skeleton::sampling
