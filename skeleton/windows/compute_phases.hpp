// Turns the traced gaps between one rank's calls into compute operations.
#pragma once

#include <array>
#include <vector>

#include "skeleton/matching/run.hpp"

namespace skelcast::skeleton::windows {

/// Gathers gaps until there is enough to be worth an operation; nothing gathered is lost.
class ComputePhases {
 public:
  explicit ComputePhases(const matching::Process& process) : process_(&process) {}

  /// Adds `length` of the gap before `call`.
  void add(const matching::Call& call, std::chrono::duration<double, std::nano> length);

  void flush_to(std::vector<Operation>& operations);

 private:
  /// Sums over the gathered gaps. Times are in nanoseconds.
  struct Gathered {
    double serial = 0;
    double parallel = 0;  ///< Wall time with all threads at work.
    double off_cpu = 0;
    double failed_polls = 0;
    double working_set_bytes = 0;
    std::array<double, 4> counts{};
  };

  const matching::Process* process_;
  Gathered gathered_;
};

}  // namespace skelcast::skeleton::windows
