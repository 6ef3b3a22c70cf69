// How much a window asks of a machine, in the few quantities that explain its time.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "skeleton/skeleton.hpp"

namespace skelcast::skeleton::replay {

enum class Demand : std::uint8_t {
  cpu_seconds,
  off_cpu_seconds,
  operations,  ///< Sends and collective calls.
  bytes,       ///< Sent, or given to collectives.
  polls,
  file_bytes,
  flushed_bytes,  ///< That must reach the device before the program goes on.
};
inline constexpr std::size_t kDemands = static_cast<std::size_t>(Demand::flushed_bytes) + 1;

/// Summed over the ranks.
struct Load {
  std::array<double, kDemands> amounts{};

  double& operator[](Demand demand) { return amounts[static_cast<std::size_t>(demand)]; }
  double operator[](Demand demand) const { return amounts[static_cast<std::size_t>(demand)]; }

  void add(const Load& other, double times);
};

[[nodiscard]] Load load_of(const skeleton::Window& window, const skeleton::Skeleton& skeleton);

/// Of the whole run.
[[nodiscard]] Load load_of(const skeleton::Skeleton& skeleton);

}  // namespace skelcast::skeleton::replay
