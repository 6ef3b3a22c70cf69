// Slurm's notation for sets of nodes, such as `n[01-04,07],gpu1`, for code that must work without Slurm.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace skelcast::core {

inline constexpr std::size_t kMaxHostlistNames = 1 << 20;

/// Sorted, without repeats. Only the last number in a name is folded into ranges.
[[nodiscard]] std::string compress_hostlist(const std::vector<std::string>& names);

/// In the order written. Throws std::invalid_argument on bad syntax or past kMaxHostlistNames.
[[nodiscard]] std::vector<std::string> expand_hostlist(std::string_view hostlist);

}  // namespace skelcast::core
