#include "replayer/kernels.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "replayer/clocks.hpp"

#if defined(__x86_64__)
#define SKELCAST_WIDEST_SIMD __attribute__((target_clones("fma", "default")))
#else
#define SKELCAST_WIDEST_SIMD
#endif

namespace skelcast::replayer {
namespace {

using Vector = double __attribute__((vector_size(32)));

struct Line {
  Vector low;
  Vector high;
};
static_assert(sizeof(Line) == kLineBytes);

// x * kDecay + kLift settles at 1, so no value ever overflows or becomes subnormal.
constexpr double kDecay = 0.75;
constexpr double kLift = 0.25;

double run_scalar(std::uint64_t units, double value) {
  for (std::uint64_t unit = 0; unit < units; ++unit) value = value * kDecay + kLift;
  return value;
}

SKELCAST_WIDEST_SIMD double run_simd(std::uint64_t units, double seed) {
  // Eight accumulators keep two pipelined multiply-add units busy.
  std::array<Vector, 8> sums{};
  for (Vector& sum : sums) sum += seed++;
  for (std::uint64_t half = 0; half < 2 * units; ++half) {
#pragma GCC unroll 8
    for (Vector& sum : sums) sum = sum * kDecay + kLift;
  }
  Vector total{};
  for (const Vector& sum : sums) total += sum;
  return (total[0] + total[1] + total[2] + total[3]) / (4 * sums.size());
}

/// Writes the first word of a line unchanged, because `run_chase` relies on its being zero.
SKELCAST_WIDEST_SIMD void run_stream(std::span<Line> lines) {
  constexpr Vector kAllButFirst{0, kLift, kLift, kLift};
  for (Line& line : lines) {
    line.low = line.low * kDecay + kAllButFirst;
    line.high = line.high * kDecay + kLift;
  }
}

/// The addresses come from a generator into which each loaded zero is added. That makes every load wait for
/// the last, with no list to build beforehand.
std::uint64_t run_chase(std::span<const Line> lines, std::uint64_t units, std::uint64_t state) {
  constexpr std::uint64_t kMultiplier = 6364136223846793005U;
  for (std::uint64_t unit = 0; unit < units; ++unit) {
    const std::size_t line = ((state >> 32U) * lines.size()) >> 32U;
    state = state * kMultiplier + 1 + static_cast<std::int64_t>(lines[line].low[0]);
  }
  return state;
}

}  // namespace

void Kernels::run(core::Kernel kernel, std::uint64_t units, std::size_t working_set_bytes) {
  const std::size_t bytes = std::clamp(working_set_bytes, kLineBytes, memory_.size());
  const std::span lines(reinterpret_cast<Line*>(memory_.data()), bytes / kLineBytes);
  switch (kernel) {
    case core::Kernel::scalar:
      carried_ = run_scalar(units, carried_);
      break;
    case core::Kernel::simd:
      carried_ = run_simd(units, carried_);
      break;
    case core::Kernel::stream:
      while (units > 0) {
        if (next_line_ >= lines.size()) next_line_ = 0;
        const std::size_t count = std::min(units, lines.size() - next_line_);
        run_stream(lines.subspan(next_line_, count));
        next_line_ += count;
        units -= count;
      }
      break;
    case core::Kernel::chase:
      chase_state_ = run_chase(lines, units, chase_state_);
      break;
  }
}

double Kernels::measure_one(core::Kernel kernel, core::Seconds effort, std::size_t working_set_bytes) {
  const auto rate_over = [&](double units) {
    const auto start = thread_cpu_time();
    run(kernel, static_cast<std::uint64_t>(units) + 1, working_set_bytes);
    const core::Seconds taken = thread_cpu_time() - start;
    return (units + 1) / std::max(taken.count(), 1e-9);
  };
  // Each burst is sized by the one before, and the median passes over the cold first ones.
  std::array<double, 7> rates{};
  double rate = rate_over(500);
  for (double& burst : rates) burst = rate = rate_over(rate * effort.count() / rates.size());
  std::ranges::sort(rates);
  return rates[rates.size() / 2];
}

core::KernelRates Kernels::measure(core::Seconds effort, std::size_t working_set_bytes) {
  core::KernelRates rates;
  for (const core::Kernel kernel : core::kKernels)
    rates[kernel] = measure_one(kernel, effort, working_set_bytes);
  return rates;
}

}  // namespace skelcast::replayer
