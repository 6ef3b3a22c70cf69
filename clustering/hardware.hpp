// What a node is made of, reduced to the facts that can change how fast a job runs.
// Host names, serial numbers, firmware versions and CPU steppings are left out on purpose.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace skelcast::clustering {

/// The caches of one level. Both fields are zero where a machine has none.
struct CacheLevel {
  std::uint32_t count = 0;
  std::uint64_t bytes_each = 0;

  auto operator<=>(const CacheLevel&) const = default;
};

struct Hardware {
  std::string cpu_model;  ///< Empty when the topology does not name it.
  std::uint32_t packages = 0;
  std::uint32_t numa_nodes = 0;
  std::uint32_t cores = 0;
  std::uint32_t threads = 0;
  std::array<CacheLevel, 3> caches{};  ///< L1 data, L2, L3.
  std::uint64_t memory_bytes = 0;
  /// Accelerators and fabric adapters, such as "4 x GPU 10de:1db8". Absent when the topology records no I/O
  /// devices at all, which says nothing about whether the node has any.
  std::optional<std::string> devices{};

  bool operator==(const Hardware&) const = default;
};

/// Positions in the list that was grouped, in ascending order.
using Members = std::vector<std::size_t>;

/// Groups alike machines, ordered by their first member. Small differences in memory never split a group, and
/// a machine with no record of devices joins the largest group that is otherwise like it.
[[nodiscard]] std::vector<Members> group_by_hardware(std::span<const Hardware> machines);

/// Such as "2 x AMD EPYC 7763, 128 cores, 2 NUMA nodes, 512 MiB L3, 252 GiB".
[[nodiscard]] std::string describe(const Hardware& hardware);

/// One phrase for each thing that sets `ours` apart, such as "40 cores against 36". Empty for alike machines.
[[nodiscard]] std::vector<std::string> differences(const Hardware& ours, const Hardware& theirs);

}  // namespace skelcast::clustering
