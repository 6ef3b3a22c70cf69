// Placement by somebody who has timed every program on every class, and knows which jobs are to come.
#pragma once

#include <map>

#include "bench/workload/jobs.hpp"

namespace skelcast::workload {

/// Class `c` is the nodes n(2c+1) and n(2c+2).
inline constexpr int kClasses = 3;

class TrueTimes {
 public:
  /// Runs each program at half its largest size on each class.
  explicit TrueTimes(const test::Cluster& cluster);

  /// Sends each job, in the order of arrival, to the class where it would end first.
  void place(std::vector<Job>& jobs, core::Seconds between_arrivals) const;

  void print() const;

 private:
  std::map<const Program*, std::array<double, kClasses>> seconds_;
};

}  // namespace skelcast::workload
