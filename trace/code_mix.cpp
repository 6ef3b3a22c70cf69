#include "trace/code_mix.hpp"

#include <algorithm>
#include <map>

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

}  // namespace

double CodeMix::unknown_share() const { return std::max(0.0, 1 - described_share(*this)); }

bool is_well_formed(const CodeMix& mix) {
  const auto is_stretch = [](const Stretch& stretch) {
    return stretch.share > 0 && !stretch.steps.empty() && stretch.steps.size() <= kMaxStepsPerStretch &&
           stretch.streamed_bytes <= kMaxStreamedBytes &&
           std::ranges::all_of(stretch.steps, [](const Step& step) { return step.kind <= kLastStepKind; });
  };
  const auto is_wait = [](const MemoryWait& wait) { return wait.share > 0; };
  constexpr double kRounding = 1e-6;
  return mix.stretches.size() <= kMaxStretches && std::ranges::all_of(mix.stretches, is_stretch) &&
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
