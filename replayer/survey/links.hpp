// Measures MPI latency and bandwidth between named nodes, one pair at a time.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "core/survey_report.hpp"

namespace skelcast::replayer::survey {

/// Every rank calls it, between MPI_Init and MPI_Finalize, with the same list, in which each two names are a
/// pair. A node paired with itself needs two ranks. Rank 0 gets the report.
[[nodiscard]] std::optional<core::SurveyReport> measure_links(std::span<const std::string> ends);

}  // namespace skelcast::replayer::survey
