// The last fallback, and all that a job log allows: one user's recent jobs, each weighted by how much it
// resembles the new one in limit, size, name, partition, account, directory, GRES and age.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/job/outcome.hpp"

namespace skelcast::estimator::history {

/// A job's features in the form that is quick to compare. Keys are zero when unknown.
struct JobShape {
  explicit JobShape(const core::JobFeatures& job);

  std::uint64_t program;
  /// Processors and parameters.
  std::uint64_t size;
  std::uint64_t name;
  std::uint64_t partition;
  std::uint64_t account;
  std::uint64_t directory;
  /// Zero for none.
  std::uint64_t gres;
  core::Instant submitted;
  float log_limit;
  float log_processors;
  bool chose_limit;
};

struct RecentJob {
  JobShape shape;
  float log_elapsed;
  core::Ending ending;
};

class SimilarJobs {
 public:
  void add(const core::Outcome& outcome);

  [[nodiscard]] core::OrAbstention<core::Prediction> predict(const core::JobFeatures& job) const;

  [[nodiscard]] std::size_t size() const { return jobs_.size(); }

 private:
  /// Oldest first.
  std::vector<RecentJob> jobs_;
};

}  // namespace skelcast::estimator::history
