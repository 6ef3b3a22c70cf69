#include "skeleton/windows/compute_phases.hpp"

#include <algorithm>
#include <cmath>

#include "skeleton/limits.hpp"

namespace skelcast::skeleton::windows {
namespace {

/// Rounds to 8 significant bits. The rest is noise, and would more than double a stored skeleton.
std::uint64_t coarse(double value) {
  constexpr int kSignificantBits = 8;
  constexpr double kLargest = 0x1p62;
  int exponent = 0;
  const double mantissa =
      std::round(std::ldexp(std::frexp(std::min(value, kLargest), &exponent), kSignificantBits));
  return static_cast<std::uint64_t>(std::round(std::ldexp(mantissa, exponent - kSignificantBits)));
}

std::chrono::nanoseconds coarse_time(double nanoseconds) {
  return std::min(std::chrono::nanoseconds(coarse(nanoseconds)), limits::kComputePhase);
}

}  // namespace

void ComputePhases::add(const matching::Call& call, std::chrono::duration<double, std::nano> length) {
  const matching::Gap& gap = call.gap;
  const double part = length / gap.wall;
  const double cpu = gap.cpu_share * length.count();

  // With threads, the wall and CPU times say how much ran on one thread and how much on all of them.
  const int threads = process_->header.threads;
  const double parallel = threads > 1 ? std::max(cpu - length.count(), 0.0) / (threads - 1) : 0;
  gathered_.parallel += parallel;
  gathered_.serial += std::max(cpu - parallel * threads, 0.0);
  gathered_.off_cpu += gap.off_cpu_share * length.count();
  gathered_.failed_polls += gap.failed_polls * part;
  gathered_.working_set_bytes = std::max<double>(gathered_.working_set_bytes, gap.working_set_bytes);

  const auto [instructions, cycles, floating_point, cache_misses] = process_->detail_of(call).counters;
  std::ranges::transform(gathered_.counts, std::array{instructions, cycles, floating_point, cache_misses},
                         gathered_.counts.begin(), [part](double sum, std::uint64_t count) {
                           return sum + part * static_cast<double>(count);
                         });
}

void ComputePhases::flush_to(std::vector<Operation>& operations) {
  // Below this the interpreter's own step takes as long as the work.
  constexpr double kShortestNanoseconds = 200;
  const double running = gathered_.serial + gathered_.parallel;
  if (running + gathered_.off_cpu < kShortestNanoseconds) return;

  // The counters follow the first thread, which runs in both kinds of phase.
  const auto phase = [&](double wall, std::uint32_t threads) {
    Compute compute{.cpu_time = coarse_time(wall * threads),
                    .threads = threads,
                    .working_set_bytes = coarse(gathered_.working_set_bytes)};
    const auto count = [&](std::size_t which) {
      return coarse(gathered_.counts.at(which) * wall / running * threads);
    };
    if (wall > 0 && gathered_.counts[0] > 0) {
      compute.counts = WorkCounts{count(0), count(1), count(2), count(3)};
    }
    return compute;
  };
  Compute serial = phase(gathered_.serial, 1);
  serial.off_cpu_time = coarse_time(gathered_.off_cpu);
  serial.failed_polls = std::min(coarse(gathered_.failed_polls), limits::kFailedPolls);
  operations.emplace_back(serial);
  if (gathered_.parallel > 0) {
    operations.emplace_back(phase(gathered_.parallel, static_cast<std::uint32_t>(process_->header.threads)));
  }
  gathered_ = {};
}

}  // namespace skelcast::skeleton::windows
