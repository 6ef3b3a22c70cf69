// How fast a node computes and communicates, as the survey measures it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/time.hpp"

namespace skelcast::core {

/// The four kinds of fixed work from which a compute phase is rebuilt.
enum class Kernel : std::uint8_t { scalar, simd, stream, chase };

inline constexpr std::array kKernels{Kernel::scalar, Kernel::simd, Kernel::stream, Kernel::chase};

/// Units of each kernel's work that one thread does in a second of wall time.
struct KernelRates {
  std::array<double, kKernels.size()> per_second{};
  /// The part of each second that a CPU quota lets the thread run. The rates already allow for it.
  double cpu_share = 1;

  bool operator==(const KernelRates&) const = default;
  double& operator[](Kernel kernel) { return per_second[static_cast<std::size_t>(kernel)]; }
  double operator[](Kernel kernel) const { return per_second[static_cast<std::size_t>(kernel)]; }
};

/// How much longer the same work takes on one node than on another.
struct ComputeChange {
  double slowdown = 1;
  double sigma = 0;  ///< How far the kernels' logarithms disagree, since a program's own mix is unknown.
};

[[nodiscard]] ComputeChange compare_kernels(const KernelRates& from, const KernelRates& to);

/// One way between two MPI ranks. Zero bandwidth means that it was not measured.
struct LinkRates {
  Seconds latency{0};
  double bytes_per_second = 0;
  /// What a link that has been idle passes ahead of its rate, as shaped and virtual networks do.
  double burst_bytes = 0;

  bool operator==(const LinkRates&) const = default;
};

struct NodeRates {
  KernelRates kernels;
  LinkRates within_node;
  LinkRates between_nodes;

  bool operator==(const NodeRates&) const = default;
};

}  // namespace skelcast::core
