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

/// The same for a list that a user may have written. One odd list must not stop a pass, so it names no nodes.
[[nodiscard]] std::vector<std::string> names_in(std::string_view hostlist);

/// Slurm's other kind of list, as of partitions or features.
[[nodiscard]] std::vector<std::string> comma_separated(std::string_view list);

}  // namespace skelcast::core
