// Any bytes as a file of measurements: they are refused with a reason, or give an ordered, finite interval.
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "scaling/measurement_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  namespace scaling = skelcast::scaling;
  scaling::Measurements measurements;
  try {
    measurements = scaling::read_measurements({reinterpret_cast<const char*>(data), size}).measurements;
  } catch (const std::runtime_error&) {
    return 0;
  }
  const auto outcome = scaling::fit(measurements, {.quick = true});
  const auto* model = std::get_if<scaling::Model>(&outcome);
  if (model == nullptr) return 0;
  const auto answer = model->predict(measurements.runs.back().at);
  if (const auto* estimate = std::get_if<scaling::Estimate>(&answer)) {
    const bool ordered = estimate->low <= estimate->predicted && estimate->predicted <= estimate->high;
    if (!ordered || !std::isfinite(estimate->high)) std::abort();
  }
  return 0;
}
