#include "tracer/watcher/describe.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "tracer/watcher/paths.hpp"
#include "tracer/watcher/steps.hpp"
#include "tracer/watcher/waits.hpp"

namespace skelcast::watcher {
namespace {

constexpr double kDraws = 96;
constexpr std::size_t kMostStreamingLoops = 16;

std::set<CodeAddress> addresses_on(const Path& path) {
  std::set<CodeAddress> addresses;
  for (const Instruction& instruction : path.instructions) addresses.insert(instruction.address);
  return addresses;
}

/// A loop that walks through memory computes while it waits, so it keeps all its samples, and walks in the
/// replay too. Shares are counted in samples.
std::vector<trace::Stretch> take_streaming_loops(std::vector<SizedSample>& samples, const CodeStore& code,
                                                 std::span<const CodeAddress> sampled) {
  std::map<CodeAddress, std::size_t> waits;
  for (const SizedSample& sample : samples) waits[sample.code] += sample.working_set_bytes > 0 ? 1 : 0;
  std::vector<trace::Stretch> loops;
  for (const auto& [address, count] : waits) {
    if (count < 3 || loops.size() == kMostStreamingLoops) continue;
    const Path path = likely_path(code, address, sampled);
    const Streams streams = streams_of(path);
    const std::set<CodeAddress> addresses = addresses_on(path);
    const auto is_on_path = [&](const SizedSample& sample) { return addresses.contains(sample.code); };
    std::vector<std::uint64_t> sizes;
    for (const SizedSample& sample : samples) {
      if (sample.working_set_bytes > 0 && streams.waits.contains(sample.code))
        sizes.push_back(sample.working_set_bytes);
    }
    if (4 * std::ssize(sizes) <= std::ranges::count_if(samples, is_on_path) || sizes.empty()) continue;
    std::ranges::sort(sizes);
    loops.push_back({static_cast<double>(std::erase_if(samples, is_on_path)), steps_of(path), streams.bytes,
                     sizes[sizes.size() / 2]});
  }
  return loops;
}

/// Draws evenly over the time. Draws that lead round one loop make one stretch.
void draw_stretches(const std::map<CodeAddress, double>& flowing, const CodeStore& code,
                    std::span<const CodeAddress> sampled, std::vector<trace::Stretch>& stretches) {
  double total = 0;
  for (const auto& [address, weight] : flowing) total += weight;
  std::map<std::set<CodeAddress>, std::size_t> by_addresses;
  double due = 0.5;
  for (const auto& [address, weight] : flowing) {
    if (weight <= 0) continue;
    due += weight / total * kDraws;
    const double draws = std::floor(due);
    due -= draws;
    if (draws == 0) continue;
    const Path path = likely_path(code, address, sampled);
    const auto [entry, is_new] = by_addresses.try_emplace(addresses_on(path), stretches.size());
    if (is_new) stretches.push_back({0, steps_of(path)});
    stretches[entry->second].share += draws / kDraws * total;
  }
}

trace::InstructionSet needed_set(std::span<const CodeAddress> sampled, const CodeStore& code) {
  trace::InstructionSet needs = trace::InstructionSet::base;
  for (const CodeAddress address : sampled) {
    const std::optional<Instruction> instruction = decode_at(code, address);
    if (instruction && !code.object(address.object).has_fallback.value_or(true))
      needs = std::max(needs, instruction->instruction_set());
  }
  return needs;
}

}  // namespace

trace::CodeMix describe(std::span<const Sample> samples, const CodeStore& code, double system_share,
                        std::uint64_t resident_bytes) {
  if (samples.empty()) return {};
  std::vector<CodeAddress> sampled;
  for (const Sample& sample : samples) {
    if (sample.held_up_by != HeldUpBy::unknown) sampled.push_back(sample.code);
  }
  std::ranges::sort(sampled);
  trace::CodeMix mix{.system_share = system_share,
                     .samples = static_cast<std::uint32_t>(samples.size()),
                     .needs = needed_set(sampled, code)};
  std::vector<SizedSample> sized = with_working_sets(samples, resident_bytes);
  mix.stretches = take_streaming_loops(sized, code, sampled);
  const TimeByCause time = split_by_cause(sized);
  draw_stretches(time.flowing, code, sampled, mix.stretches);

  const double share_of_a_sample = (1 - system_share) / static_cast<double>(samples.size());
  for (trace::Stretch& stretch : mix.stretches) stretch.share *= share_of_a_sample;
  for (const auto& [bytes, count] : time.memory_waits)
    mix.memory_waits.push_back({count * share_of_a_sample, bytes});
  mix.code_wait_share = time.code_waits * share_of_a_sample;
  mix.branch_wait_share = time.short_waits * share_of_a_sample;
  std::erase_if(mix.stretches,
                [](const trace::Stretch& each) { return each.steps.empty() || each.share <= 0; });
  std::erase_if(mix.memory_waits, [](const trace::MemoryWait& each) { return each.share <= 0; });
  return mix;
}

}  // namespace skelcast::watcher
