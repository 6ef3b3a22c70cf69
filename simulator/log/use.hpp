// How much of a machine a log's jobs held over time, and the size of machine that this suggests.
#pragma once

#include <cstdint>
#include <functional>

#include "simulator/log/job_log.hpp"

namespace skelcast::simulator {

/// The most in use at once, where `use_of` gives what a job holds.
[[nodiscard]] std::uint32_t peak_use(const JobLog& log,
                                     const std::function<std::uint32_t(const LoggedJob&)>& use_of);

/// The most processors in use at once, unless the log shows that to come from rows that overlap wrongly.
/// Never less than the widest job.
[[nodiscard]] std::uint32_t likely_processors(const JobLog& log);

}  // namespace skelcast::simulator
