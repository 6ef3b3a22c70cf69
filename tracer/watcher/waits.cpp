#include "tracer/watcher/waits.hpp"

#include <algorithm>
#include <bit>

namespace skelcast::watcher {
namespace {

/// What fits here is in a near cache.
constexpr std::uint64_t kSmallestWaitedFor = 512 << 10U;

constexpr std::uint64_t kSmallestColdCode = 128 << 10U;

std::uint64_t as_number(CodeAddress address) {
  return (std::uint64_t{address.object} << 48U) + address.offset;
}

/// An address among N samples whose neighbours lie G bytes away is as rarely used as one in a set of N x G
/// bytes that is used evenly.
std::uint64_t working_set_around(std::uint64_t address, std::span<const std::uint64_t> sorted) {
  constexpr std::size_t kNeighbours = 4;
  if (sorted.size() <= kNeighbours) return 0;
  const auto at = static_cast<std::size_t>(std::ranges::lower_bound(sorted, address) - sorted.begin());
  std::uint64_t narrowest = std::uint64_t{1} << 40U;
  for (std::size_t first = at - std::min(at, kNeighbours); first <= at && first + kNeighbours < sorted.size();
       ++first)
    narrowest = std::min(narrowest, sorted[first + kNeighbours] - sorted[first]);
  // The narrowest of these spans is about two mean gaps.
  return narrowest / 2 * sorted.size();
}

}  // namespace

std::vector<SizedSample> with_working_sets(std::span<const Sample> samples, std::uint64_t resident_bytes) {
  std::map<pid_t, std::vector<std::uint64_t>> addresses;
  std::vector<std::uint64_t> code;
  for (const Sample& sample : samples) {
    if (sample.data != 0) addresses[sample.process].push_back(sample.data);
    code.push_back(as_number(sample.code));
  }
  std::ranges::sort(code);
  for (auto& [process, its_own] : addresses) std::ranges::sort(its_own);
  std::vector<SizedSample> sized;
  sized.reserve(samples.size());
  for (const Sample& sample : samples) {
    const std::uint64_t bytes =
        sample.data != 0
            ? std::min(working_set_around(sample.data, addresses[sample.process]), resident_bytes)
            : 0;
    // Sizes go by factors of four.
    sized.push_back({sample,
                     bytes < kSmallestWaitedFor ? 0 : std::uint64_t{1} << (std::bit_width(bytes) & ~1U),
                     working_set_around(as_number(sample.code), code) >= kSmallestColdCode});
  }
  return sized;
}

TimeByCause split_by_cause(std::span<const SizedSample> samples) {
  double others = 0;
  double suspects = 0;
  double cold = 0;
  double may_wait = 0;
  double accesses = 0;
  double with_address = 0;
  std::map<std::uint64_t, double> by_size;
  for (const SizedSample& sample : samples) {
    if (sample.held_up_by == HeldUpBy::unknown) continue;
    ++(sample.held_up_by == HeldUpBy::other ? others : suspects);
    may_wait += sample.percent_that_may_wait / 100.0;
    // Cold code waits to be fetched, and that too shows behind its first access.
    cold += sample.is_cold && sample.held_up_by != HeldUpBy::other ? 1 : 0;
    if (sample.is_cold) continue;
    accesses += sample.held_up_by == HeldUpBy::access ? 1 : 0;
    with_address += sample.data != 0 ? 1 : 0;
    if (sample.working_set_bytes > 0) ++by_size[sample.working_set_bytes];
  }
  // Code that flows is sampled about evenly. After a miss, or a wrong guess at a branch, the time goes to the
  // first branch or access. So what those have beyond their share of the instructions is waiting.
  const double due = std::min(suspects, others * may_wait / std::max(suspects + others - may_wait, 1.0));
  TimeByCause time{.code_waits = (suspects - due) * cold / std::max(suspects, 1.0)};
  time.short_waits = suspects - due - time.code_waits;
  for (const SizedSample& sample : samples) {
    if (sample.held_up_by != HeldUpBy::unknown)
      time.flowing[sample.code] += sample.held_up_by == HeldUpBy::other ? 1 : due / suspects;
  }
  // Accesses whose addresses were lost are taken to be like the rest.
  double far = 0;
  for (auto& [bytes, count] : by_size) far += count *= accesses / with_address;
  const double for_memory = std::min(far, time.short_waits);
  for (const auto& [bytes, count] : by_size) time.memory_waits[bytes] = count * for_memory / far;
  time.short_waits -= for_memory;
  return time;
}

}  // namespace skelcast::watcher
