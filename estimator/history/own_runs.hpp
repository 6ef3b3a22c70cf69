// One user's runs of recognised work, and what they say about the same work submitted again.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "core/job/outcome.hpp"

namespace skelcast::estimator::history {

/// What it adds to the spread, when runs on one class stand in for another.
inline constexpr double kSigmaOtherClass = 0.45;
/// The same, when the inputs may not be those of the evidence.
inline constexpr double kSigmaUncheckedInputs = 0.2;

struct OwnRun {
  core::JobFeatures features;
  std::optional<core::NodeClassId> node_class;
  core::Seconds elapsed{0};
  core::Ending ending = core::Ending::completed;
  std::optional<core::TimeParts> parts;
};

struct OwnPrediction {
  core::Prediction prediction;
  /// The runs were on the class that was asked about, with inputs known to be the same.
  bool direct = false;
  /// They were on other classes, and are scaled by what the program's other work took on both.
  bool by_real_ratio = false;
};

void widen(core::Prediction& prediction, double sigma, std::string_view remark);

class OwnRuns {
 public:
  /// Keeps the latest runs of each piece of work on each class, so frequent work cannot push out the rest.
  void add(const core::Outcome& outcome);

  /// From runs of the same submission or else the same work, always at the same size and with the same
  /// inputs. Runs on other classes stand in, with a wide spread, when there are none on `node_class`.
  [[nodiscard]] std::optional<OwnPrediction> predict(const core::JobFeatures& job,
                                                     std::optional<core::NodeClassId> node_class) const;

  /// At any size and with any inputs.
  [[nodiscard]] bool has_run_program_of(const core::JobFeatures& job) const;

  /// Oldest first.
  [[nodiscard]] std::span<const OwnRun> runs() const { return runs_; }

 private:
  std::vector<OwnRun> runs_;
};

}  // namespace skelcast::estimator::history
