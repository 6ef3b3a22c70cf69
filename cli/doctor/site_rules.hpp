// The checks of whether the site's accounting and partitions let probes and surveys run. Pure.
#pragma once

#include <vector>

#include "cli/doctor/finding.hpp"
#include "cli/doctor/setup.hpp"

namespace skelcast::cli::doctor::checks {

[[nodiscard]] Finding service_user(const Setup& setup);
[[nodiscard]] Finding accounting(const Setup& setup);
[[nodiscard]] Finding preemption(const Setup& setup);

/// These give one finding for each fault, and at least one.
[[nodiscard]] std::vector<Finding> partitions(const Setup& setup);
[[nodiscard]] std::vector<Finding> scope(const Setup& setup);

/// The partition for probes and surveys, where a rule of one of the site's would keep them out.
[[nodiscard]] std::optional<std::string> partition_line_if_needed(const Setup& setup);

}  // namespace skelcast::cli::doctor::checks
