// Four kinds of fixed work, which stand in for a program's computing. Free of MPI.
//
// A unit is the same instructions on every machine, so its time shows what the machine does to such work:
//   scalar  one step of a chain of dependent floating-point operations
//   simd    64 independent multiply-adds on registers, with the widest of SSE2 and AVX2 that the CPU has
//   stream  one cache line read and written, in address order
//   chase   one load from a random line, whose address depends on the load before
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "core/rates.hpp"
#include "core/time.hpp"
#include "replayer/pages.hpp"

namespace skelcast::replayer {

inline constexpr std::size_t kLineBytes = 64;
inline constexpr double kFlopsPerSimdUnit = 128;
inline constexpr std::size_t kWholeWorkingSet = std::numeric_limits<std::size_t>::max();

/// One thread's kernels and the memory that they work on. Construct it in the thread that will use it.
class Kernels {
 public:
  explicit Kernels(std::size_t working_set_bytes) : memory_(working_set_bytes) {}

  /// `stream` and `chase` keep to the first `working_set_bytes`, and go on from where they last stopped.
  void run(core::Kernel kernel, std::uint64_t units, std::size_t working_set_bytes = kWholeWorkingSet);

  /// Units in a second of this thread's CPU time, so throttling and preemption do not count.
  /// Takes about `effort` for each kernel.
  [[nodiscard]] core::KernelRates measure(core::Seconds effort,
                                          std::size_t working_set_bytes = kWholeWorkingSet);

 private:
  [[nodiscard]] double measure_one(core::Kernel kernel, core::Seconds effort, std::size_t working_set_bytes);

  Pages memory_;
  std::size_t next_line_ = 0;
  std::uint64_t chase_state_ = 1;
  double carried_ = 1;  ///< Links each call to the last, so that the compiler can drop none.
};

}  // namespace skelcast::replayer
