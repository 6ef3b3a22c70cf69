// One survey job: what it measures, how it is worded for Slurm, and what it must report.
#pragma once

#include <string>
#include <vector>

#include "clustering/measurements.hpp"
#include "core/survey_report.hpp"
#include "slurm/client.hpp"

namespace skelcast::daemon::survey {

struct Task {
  std::vector<std::string> nodes;
  std::vector<clustering::NodePair> pairs{};  ///< Empty when the one node itself is to be measured.

  [[nodiscard]] bool measures_links() const { return !pairs.empty(); }
};

[[nodiscard]] slurm::SiteJob job_for(const Task& task, const core::Settings& settings);

/// Throws when it is not what was asked for.
[[nodiscard]] core::SurveyReport read_report(const Task& task, std::string_view bytes);

}  // namespace skelcast::daemon::survey
