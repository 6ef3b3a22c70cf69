// One user's runs of recognised work, and what they say about the same work submitted again.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "estimator/history/class_change.hpp"

namespace skelcast::estimator::history {

/// What it adds to the spread, when the inputs may not be those of the evidence.
inline constexpr double kSigmaUncheckedInputs = 0.2;

struct OwnPrediction {
  core::Prediction prediction;
  /// The runs were on the class that was asked about, with inputs known to be the same.
  bool direct = false;
  /// How they were carried to that class.
  RatioSource ratio = RatioSource::same_class;
};

void widen(core::Prediction& prediction, double sigma, std::string_view remark);

class OwnRuns {
 public:
  /// Keeps the latest runs of each piece of work on each class, and takes room from the program and directory
  /// that have most, so neither frequent work nor a large array pushes out the rest.
  void add(const core::Outcome& outcome);

  /// From runs of the same submission or else the same work, always at the same size and with the same
  /// inputs. Runs on other classes stand in when there are none on that of `change`.
  [[nodiscard]] std::optional<OwnPrediction> predict(const core::JobFeatures& job,
                                                     const ClassChange& change) const;

  /// Oldest first.
  [[nodiscard]] std::span<const OwnRun> runs() const { return runs_; }

 private:
  void erase(std::vector<OwnRun>::iterator run);

  std::vector<OwnRun> runs_;
  /// By program and directory.
  std::unordered_map<core::Digest, std::size_t> counts_;
};

}  // namespace skelcast::estimator::history
