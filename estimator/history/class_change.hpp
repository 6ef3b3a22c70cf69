// Carries a run from the class that it ran on to another.
#pragma once

#include <map>
#include <optional>
#include <span>

#include "core/job/outcome.hpp"
#include "estimator/class_ratios.hpp"

namespace skelcast::estimator::history {

/// What it adds to the spread, when runs on one class stand in for another as they are.
inline constexpr double kSigmaOtherClass = 0.45;

struct OwnRun {
  core::JobFeatures features;
  std::optional<core::NodeClassId> node_class;
  core::Seconds elapsed{0};
  core::Ending ending = core::Ending::completed;
  std::optional<core::TimeParts> parts;
  bool spanned_classes = false;
};

/// By falling trust.
enum class RatioSource : std::uint8_t { same_class, real_runs, probes, slowest_class, none };

struct Ratio {
  double value = 1;
  double sigma = 0;
  RatioSource source = RatioSource::same_class;

  /// Widens a prediction that was scaled by it, and says so in its basis.
  void qualify(core::Prediction& prediction) const;
};

/// For one job and one class. All that it is given must outlive it.
class ClassChange {
 public:
  /// Without a class, every run counts as it is. `probed` may be null.
  ClassChange(std::span<const OwnRun> runs, const core::JobFeatures& job, std::optional<core::NodeClassId> to,
              const ClassRatios* probed)
      : runs_(runs), job_(job), to_(to), probed_(probed) {}

  [[nodiscard]] std::optional<core::NodeClassId> to() const { return to_; }

  /// By the program's work that has completed on both classes, or else by its probes.
  [[nodiscard]] Ratio from(const OwnRun& run) const;
  /// For a guess that belongs to no class.
  [[nodiscard]] Ratio from_typical() const;

 private:
  [[nodiscard]] std::optional<double> real_ratio(core::NodeClassId from) const;

  std::span<const OwnRun> runs_;
  const core::JobFeatures& job_;
  std::optional<core::NodeClassId> to_;
  const ClassRatios* probed_;
  mutable std::map<core::NodeClassId, std::optional<double>> real_ratios_;
};

}  // namespace skelcast::estimator::history
