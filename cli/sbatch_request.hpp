// What sbatch's options ask for.
#pragma once

#include <map>
#include <string>

#include "core/job/request.hpp"

namespace skelcast::cli {

/// By long name.
using SbatchValues = std::map<std::string, std::string, std::less<>>;

/// Throws UsageError, naming the option, for a value that sbatch would refuse.
[[nodiscard]] core::JobRequest request_from(const SbatchValues& options);

}  // namespace skelcast::cli
