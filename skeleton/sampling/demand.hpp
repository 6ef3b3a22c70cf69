// What a slice of a run asks of a machine. Any target's slowdown is close to a weighted sum of these, so a
// sample that has the run's totals of all of them predicts every target well.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace skelcast::skeleton::sampling {

enum class Resource : std::uint8_t {
  elapsed_seconds,
  cpu_seconds,
  memory_bound_seconds,  ///< CPU time, counted by how far its working set outgrows a cache.
  operations,            ///< Messages, and each member of a collective.
  failed_polls,          ///< Nearly free on shared memory, and a system call each on TCP.
  network_bytes,
  read_bytes,
  written_bytes,
  synced_bytes,
  syncs,
};

inline constexpr std::size_t kResourceCount = static_cast<std::size_t>(Resource::syncs) + 1;

/// Summed over the ranks, but for the elapsed time.
struct Demand {
  std::array<double, kResourceCount> amounts{};

  [[nodiscard]] double& operator[](Resource resource) {
    return amounts.at(static_cast<std::size_t>(resource));
  }
  [[nodiscard]] double operator[](Resource resource) const {
    return amounts.at(static_cast<std::size_t>(resource));
  }

  void add(const Demand& other, double times = 1) {
    for (std::size_t index = 0; index < kResourceCount; ++index)
      amounts.at(index) += times * other.amounts.at(index);
  }
};

/// Factors that turn each amount into a share of the run's time on a target that is short of that resource.
/// They put all resources on one scale, on which a few stray bytes count for nothing.
[[nodiscard]] Demand importance_of(const Demand& whole_run, int ranks);

}  // namespace skelcast::skeleton::sampling
