// Measures the node that this process runs on. Free of MPI, so that a node is classified even where no MPI
// program can be launched.
#pragma once

#include "core/survey_report.hpp"

namespace skelcast::replayer::survey {

/// The whole node's topology, whatever the cgroup allows, and one core's kernel rates while all are busy.
[[nodiscard]] core::SurveyReport measure_node();

}  // namespace skelcast::replayer::survey
