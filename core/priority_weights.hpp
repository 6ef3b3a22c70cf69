// A site's multifactor priority, and what Skelcast's bonus is worth beside it.
#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "core/time.hpp"

namespace skelcast::core {

/// Slurm accepts site factors up to NICE_OFFSET - 3.
inline constexpr double kLargestSiteFactor = 2'147'483'645;

/// A full bonus is this long, if `skelcast_max_bonus` allows, until jobs at the site have waited longer.
inline constexpr Seconds kUsualFullBonus = std::chrono::days{2};

/// What sets the scale of the bonus.
struct SiteWeights {
  /// PriorityWeightAge and PriorityMaxAge.
  std::uint32_t age = 0;
  Seconds max_age = std::chrono::days{7};
  /// The largest of the other PriorityWeight settings, but for TRES.
  std::uint32_t largest_other = 0;

  /// The points that Slurm gives a job for having waited this long.
  [[nodiscard]] double age_points(Seconds waited) const;

  /// The points for a full bonus of this length. That is as much age, and at most half of all that age can
  /// give. Where another weight dwarfs age, two days or more are worth a tenth of that weight instead.
  [[nodiscard]] double bonus_points(Seconds full_bonus) const;

  /// What no job's credits exceed together, however wide or overdue it is: all of age, and a fifth of the
  /// largest other weight. Where there is no other weight to overturn, it is the most that Slurm accepts.
  [[nodiscard]] double most_points() const;
};

/// With Slurm's defaults.
struct PriorityWeights {
  SiteWeights site;
  std::uint32_t fair_share = 0;
  std::uint32_t job_size = 0;
  bool favor_small = false;
  /// Or else the classic algorithm.
  bool fair_tree = true;
  /// Zero when usage is never forgotten.
  Seconds half_life = std::chrono::days{7};
  Seconds calc_period = std::chrono::minutes{5};
};

/// `value_of` gives a key of slurm.conf or `scontrol show config`, and nothing for one that is not set.
/// Throws std::runtime_error, naming the key, for a value that Slurm would not take.
[[nodiscard]] PriorityWeights priority_weights(
    const std::function<std::string(const std::string&)>& value_of);

}  // namespace skelcast::core
