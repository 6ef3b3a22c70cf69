// The seam to hardware counters, and PAPI behind it.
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
};

/// Whether the kernel lets this process count instructions. Asking is far cheaper than loading PAPI.
[[nodiscard]] bool kernel_offers_counters();

/// Counts the calling thread. Null unless a real read shows instructions being counted, since PAPI can start
/// and still count nothing. Null too when the program has loaded PAPI itself, and so wants the counters.
[[nodiscard]] std::unique_ptr<CounterReader> start_papi();

}  // namespace skelcast::tracer
