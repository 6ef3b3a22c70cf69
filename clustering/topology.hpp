// Reads a machine's hardware from hwloc XML, as `lstopo --of xml` writes it.
// Processors that a cgroup hid from the writer count; those that were off line do not.
#pragma once

#include <cstddef>
#include <string_view>

#include "clustering/hardware.hpp"

namespace skelcast::clustering {

/// Over fifty times the topology of a machine with 256 threads.
inline constexpr std::size_t kMaxTopologyBytes = std::size_t{16} << 20U;

/// Throws std::runtime_error with the cause and remedy; the caller adds where the text came from.
[[nodiscard]] Hardware hardware_from_xml(std::string_view xml);

}  // namespace skelcast::clustering
