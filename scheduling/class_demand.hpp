// What the waiting jobs want of each class, and so what one of them costs the rest by running where it is
// slow.
#pragma once

#include <span>
#include <unordered_map>

#include "scheduling/placement.hpp"

namespace skelcast::scheduling {

class ClassDemand {
 public:
  ClassDemand(std::span<const ClassCapacity> classes, std::span<const PlacementRequest> queue);

  /// The delay to all other jobs together, if this one of the queue ran there and not where it uses least.
  [[nodiscard]] core::Seconds waste(const PlacementRequest& request, const ClassOption& on) const;

 private:
  struct Demand {
    int ready_jobs = 0;
    /// Over the jobs that have a choice: their speed on the class, against their mean on all.
    double log_speeds = 0;
    int compared_jobs = 0;
  };

  /// In seconds of one processor of middling speed.
  [[nodiscard]] core::Seconds use(const ClassOption& on) const;

  std::unordered_map<core::NodeClassId, Demand> demands_;
  double processors_ = 0;
};

}  // namespace skelcast::scheduling
