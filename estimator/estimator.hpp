// The one answer: turns a user's history, and what probes and models say, into one runtime distribution.
//
// It keeps nothing on disk. Replaying the stored outcomes in the order they ended rebuilds it exactly.
// Nothing that it learns from one user reaches another, neither runtimes nor records of error.
// Not thread-safe, `estimate` included, which caches scaling models.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/job/outcome.hpp"
#include "core/prediction.hpp"
#include "estimator/class_ratios.hpp"

namespace skelcast::estimator {

struct Estimate {
  /// Its source is the one that weighed most. Its bounds may lie past the job's time limit.
  core::OrAbstention<core::Prediction> answer;
  /// Each source's own word after calibration. Store these and the answer in the job's Outcome.
  std::vector<core::Prediction> sources;

  /// Null after an abstention.
  [[nodiscard]] const core::Prediction* prediction() const { return std::get_if<core::Prediction>(&answer); }
};

/// The estimates of one job: for each class that it fits, or one of no class when it must span several.
struct Forecast {
  std::vector<core::Prediction> answers;
  std::vector<core::Prediction> sources;
  /// The reason of the last abstention.
  std::string remark;

  void add(Estimate estimate, std::optional<core::NodeClassId> node_class);
  /// Gives an outcome what had been said for the class that it ran on, to be scored against.
  void add_to(core::Outcome& outcome) const;
};

class Estimator {
 public:
  /// About 60 MiB. Past it, the users who have been idle longest are forgotten.
  static constexpr std::size_t kDefaultMaxRuns = 250'000;

  explicit Estimator(std::size_t max_runs = kDefaultMaxRuns);
  Estimator(Estimator&& other) noexcept;
  Estimator& operator=(Estimator&& other) noexcept;
  ~Estimator();

  /// Learns the run, and scores the predictions that it carries. Ignores a time that is negative or NaN.
  void observe(const core::Outcome& outcome);

  void forget(core::UserId user);

  /// `evidence` is what probes and models predict for the whole job. Entries for a class other than
  /// `node_class` are skipped, so one list serves every class. `ratios` carry history from one class to
  /// another.
  [[nodiscard]] Estimate estimate(const core::JobFeatures& job,
                                  std::optional<core::NodeClassId> node_class = std::nullopt,
                                  std::span<const core::Prediction> evidence = {},
                                  const ClassRatios* ratios = nullptr) const;

  /// Whether a remembered run of the job's program, by its owner, completed.
  [[nodiscard]] bool has_seen_program(const core::JobFeatures& job) const;

  [[nodiscard]] std::size_t remembered_runs() const;

 private:
  struct Users;
  std::unique_ptr<Users> users_;
};

}  // namespace skelcast::estimator
