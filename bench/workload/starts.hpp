// The starts that `skelcast queue` and `squeue --start` first give for each waiting job, against the real
// ones.
#pragma once

#include <map>

#include "bench/workload/jobs.hpp"

namespace skelcast::workload {

class StartForecasts {
 public:
  void look(const test::Cluster& cluster);
  /// Over the jobs for which both had an answer.
  void print(const std::vector<Ran>& ran) const;

 private:
  std::map<core::JobId, long> ours_;
  std::map<core::JobId, long> slurms_;
};

}  // namespace skelcast::workload
