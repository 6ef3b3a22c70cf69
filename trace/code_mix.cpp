#include "trace/code_mix.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

namespace skelcast::trace {
namespace {

double sum_of_shares(const auto& parts) {
  double sum = 0;
  for (const auto& part : parts) sum += part.share;
  return sum;
}

double described_share(const CodeMix& mix) {
  return sum_of_shares(mix.stretches) + sum_of_shares(mix.memory_waits) + mix.branch_wait_share +
         mix.code_wait_share + mix.system_share;
}

void keep_largest(auto& parts, std::size_t most) {
  if (parts.size() <= most) return;
  const double before = sum_of_shares(parts);
  std::ranges::stable_sort(parts, std::greater{}, [](const auto& part) { return part.share; });
  parts.resize(most);
  const double after = sum_of_shares(parts);
  for (auto& part : parts) part.share *= before / after;
}

/// Samples and counters both only estimate the same thing, so the truth is taken to lie half-way.
double half_way(double counted, double sampled) {
  constexpr double kLargestCorrection = 2;
  return std::clamp(std::sqrt(counted / sampled), 1 / kLargestCorrection, kLargestCorrection);
}

/// No more loads can have waited for main memory than missed the last cache.
void limit_to_misses(std::span<double> shares, std::span<const double> loads_a_second, double misses) {
  constexpr double kMostLoadsFromMemory = 25e6;
  double loads = 0;
  for (std::size_t wait = 0; wait < shares.size(); ++wait)
    loads += loads_a_second[wait] < kMostLoadsFromMemory ? shares[wait] * loads_a_second[wait] : 0;
  for (std::size_t wait = 0; wait < shares.size() && misses > 0 && misses < loads; ++wait)
    shares[wait] *= loads_a_second[wait] < kMostLoadsFromMemory ? half_way(misses, loads) : 1;
}

double sum_of(std::span<const double> shares) { return std::accumulate(shares.begin(), shares.end(), 0.0); }

void scale_to(std::span<double> shares, double sum) {
  const double factor = sum / sum_of(shares);
  for (double& share : shares) share *= factor;
}

}  // namespace

double CodeMix::unknown_share() const { return std::max(0.0, 1 - described_share(*this)); }

bool is_well_formed(const CodeMix& mix) {
  const auto is_stretch = [](const Stretch& stretch) {
    return stretch.share > 0 && !stretch.steps.empty() && stretch.steps.size() <= kMaxStepsPerStretch &&
           stretch.streamed_bytes <= kMaxStreamedBytes &&
           std::ranges::all_of(stretch.steps, [](const Step& step) { return step.kind <= kLastStepKind; });
  };
  const auto is_wait = [](const MemoryWait& wait) { return wait.share > 0; };
  const auto is_rate = [](double each) { return each >= 0 && each <= kMostCountedInASecond; };
  constexpr double kRounding = 1e-6;
  return is_rate(mix.counted_instructions) && is_rate(mix.counted_misses) &&
         mix.stretches.size() <= kMaxStretches && std::ranges::all_of(mix.stretches, is_stretch) &&
         mix.memory_waits.size() <= kMaxMemoryWaits && std::ranges::all_of(mix.memory_waits, is_wait) &&
         mix.branch_wait_share >= 0 && mix.code_wait_share >= 0 && mix.system_share >= 0 &&
         described_share(mix) <= 1 + kRounding && std::max(mix.needs, mix.may_need) <= InstructionSet::avx512;
}

std::vector<double> shares_of_parts(const CodeMix& mix) {
  std::vector<double> shares;
  if (mix.empty()) return shares;
  for (const Stretch& stretch : mix.stretches) shares.push_back(stretch.share);
  for (const MemoryWait& wait : mix.memory_waits) shares.push_back(wait.share);
  shares.insert(shares.end(), {mix.branch_wait_share, mix.code_wait_share, mix.system_share});
  const double whole = described_share(mix);
  for (double& share : shares) share /= whole;
  return shares;
}

std::vector<double> sharpened_shares(const CodeMix& mix, std::span<const double> rates) {
  std::vector<double> shares = shares_of_parts(mix);
  if (mix.counted_instructions == 0 || mix.stretches.empty()) return shares;
  const std::span flowing = std::span{shares}.first(mix.stretches.size());
  // The counters leave the system's time out, and so it stays.
  const std::span waiting = std::span{shares}.first(shares.size() - 1).subspan(flowing.size());
  const double flow = sum_of(flowing);
  const double wait = sum_of(waiting);
  if (wait == 0) return shares;

  // Waiting executes next to nothing, so the instructions say for how long the stretches ran.
  double instructions = 0;
  for (std::size_t index = 0; index < flowing.size(); ++index)
    instructions += flowing[index] * rates[index] * static_cast<double>(mix.stretches[index].steps.size());
  const double sharpened = std::min(flow * half_way(mix.counted_instructions, instructions), flow + wait / 2);
  limit_to_misses(waiting.first(mix.memory_waits.size()), rates.subspan(flowing.size()), mix.counted_misses);
  scale_to(flowing, sharpened);
  scale_to(waiting, flow + wait - sharpened);
  return shares;
}

std::string name_of(InstructionSet set) {
  return set == InstructionSet::avx512 ? "AVX-512" : set == InstructionSet::avx2 ? "AVX2" : "SSE2";
}

CodeMix blend(std::span<const WeightedMix> parts) {
  double total = 0;
  for (const WeightedMix& part : parts) total += part.weight;
  CodeMix whole;
  std::map<std::uint64_t, double> waits;
  for (const auto& [mix, weight] : parts) {
    if (weight <= 0) continue;
    const double share = weight / total;
    for (const Stretch& stretch : mix->stretches) whole.stretches.emplace_back(stretch).share *= share;
    for (const MemoryWait& wait : mix->memory_waits) waits[wait.working_set_bytes] += share * wait.share;
    whole.branch_wait_share += share * mix->branch_wait_share;
    whole.code_wait_share += share * mix->code_wait_share;
    whole.system_share += share * mix->system_share;
    whole.samples += mix->samples;
    whole.may_need = std::max(whole.may_need, mix->may_need);
    whole.needs = std::max(whole.needs, mix->needs);
  }
  for (const auto& [bytes, share] : waits) whole.memory_waits.push_back({share, bytes});
  keep_largest(whole.stretches, kMaxStretches);
  keep_largest(whole.memory_waits, kMaxMemoryWaits);
  return whole;
}

}  // namespace skelcast::trace
