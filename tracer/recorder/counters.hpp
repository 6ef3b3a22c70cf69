// The seam to hardware counters, and the two readers behind it.
#pragma once

#include <memory>
#include <optional>

#include "tracer/recorder/types.hpp"

namespace skelcast::tracer {

class CounterReader {
 public:
  virtual ~CounterReader() = default;

  /// Running counts, or nothing when they cannot be read now or from this thread.
  [[nodiscard]] virtual std::optional<trace::Counters> read() = 0;

  /// Counters can start and still count nothing, so only real readings are believed.
  [[nodiscard]] bool counts_instructions() {
    const std::optional<trace::Counters> before = read();
    const std::optional<trace::Counters> after = read();
    return before && after && after->instructions > before->instructions;
  }
};

/// Counts the calling thread, until anyone else needs the hardware. Null where nothing is counted.
[[nodiscard]] std::unique_ptr<CounterReader> start_kernel_counters();

/// The same with floating-point operations, but it keeps the hardware and PAPI to itself, so it is used only
/// on request. Null too when the program has loaded PAPI already.
[[nodiscard]] std::unique_ptr<CounterReader> start_papi();

}  // namespace skelcast::tracer
