// What the waiting jobs want of each class, and so what one of them costs those behind it by using a class
// badly.
#pragma once

#include <span>
#include <unordered_map>

#include "scheduling/placement.hpp"

namespace skelcast::scheduling {

class ClassDemand {
 public:
  ClassDemand(std::span<const ClassCapacity> classes, std::span<const PlacementRequest> queue);

  /// Call for each request of the queue in turn, before asking about it.
  void advance_to(const PlacementRequest& request) { count(request, -1); }

  /// The delay to all later jobs together, if this one ran there and not where it uses least.
  [[nodiscard]] core::Seconds waste(const PlacementRequest& request, const ClassOption& on,
                                    const ClassForecast& forecast) const;

 private:
  struct Demand {
    /// Those further down the queue that could start on the class.
    int jobs = 0;
    std::int64_t processors = 0;
    /// Over the jobs that have a choice: their speed on the class, against their mean on all.
    double log_speeds = 0;
    int compared_jobs = 0;
  };

  void count(const PlacementRequest& request, int change);
  /// In seconds of one processor of middling speed.
  [[nodiscard]] core::Seconds use(const ClassOption& on) const;

  std::unordered_map<core::NodeClassId, Demand> demands_;
  double processors_ = 0;
};

}  // namespace skelcast::scheduling
