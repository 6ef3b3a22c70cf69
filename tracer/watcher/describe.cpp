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
constexpr std::size_t kMostWholeLoops = 24;

std::set<CodeAddress> addresses_on(const Path& path) {
  std::set<CodeAddress> addresses;
  for (const Instruction& instruction : path.instructions) addresses.insert(instruction.address);
  return addresses;
}

/// A loop that walks through memory computes while it waits, and walks in the replay too. A loop that neither
/// waits for memory nor branches has no wait that its replay would lack. So both keep all their samples, in
/// which shares are counted.
std::vector<trace::Stretch> take_whole_loops(std::vector<SizedSample>& samples, const CodeStore& code,
                                             std::span<const CodeAddress> sampled) {
  std::map<CodeAddress, std::size_t> counts;
  for (const SizedSample& sample : samples) ++counts[sample.code];
  std::multimap<std::size_t, CodeAddress, std::greater<>> hottest;
  for (const auto& [address, count] : counts) hottest.emplace(count, address);
  std::vector<trace::Stretch> loops;
  for (const auto& [count, address] : hottest) {
    if (count < 3 || loops.size() == kMostWholeLoops) break;
    const Path path = likely_path(code, address, sampled);
    const Streams streams = streams_of(path);
    const std::set<CodeAddress> addresses = addresses_on(path);
    const auto is_on_path = [&](const SizedSample& sample) { return addresses.contains(sample.code); };
    std::vector<std::uint64_t> streamed;
    std::ptrdiff_t scattered = 0;
    for (const SizedSample& sample : samples) {
      const bool lost_its_address = sample.held_up_by == HeldUpBy::access && sample.data == 0;
      if (sample.working_set_bytes > 0 && streams.waits.contains(sample.code)) {
        streamed.push_back(sample.working_set_bytes);
      } else if ((sample.working_set_bytes > 0 || lost_its_address) && is_on_path(sample)) {
        ++scattered;
      }
    }
    const std::ptrdiff_t all = std::ranges::count_if(samples, is_on_path);
    const bool streams_much = 4 * std::ssize(streamed) > all;
    const bool is_plain = path.is_loop && 4 * scattered < all &&
                          std::ranges::count_if(path.instructions, &Instruction::is_branch) == 1;
    if (!streams_much && !is_plain) continue;
    std::ranges::sort(streamed);
    loops.push_back({static_cast<double>(std::erase_if(samples, is_on_path)), steps_of(path),
                     streams_much ? streams.bytes : std::uint16_t{0},
                     streams_much ? streamed[streamed.size() / 2] : 0});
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

trace::InstructionSet highest_set(std::span<const CodeAddress> sampled, const CodeStore& code,
                                  Fallback at_most) {
  trace::InstructionSet highest = trace::InstructionSet::base;
  for (const CodeAddress address : sampled) {
    const std::optional<Instruction> instruction = decode_at(code, address);
    if (instruction && code.object(address.object).fallback <= at_most)
      highest = std::max(highest, instruction->instruction_set());
  }
  return highest;
}

}  // namespace

trace::CodeMix describe(std::span<const Sample> samples, const CodeStore& code, double system_share,
                        double sampled_share, std::uint64_t resident_bytes) {
  if (samples.empty()) return {};
  std::vector<CodeAddress> sampled;
  for (const Sample& sample : samples) {
    if (sample.held_up_by != HeldUpBy::unknown) sampled.push_back(sample.code);
  }
  std::ranges::sort(sampled);
  trace::CodeMix mix{.system_share = system_share,
                     .samples = static_cast<std::uint32_t>(samples.size()),
                     .needs = highest_set(sampled, code, Fallback::none),
                     .may_need = highest_set(sampled, code, Fallback::likely)};
  std::vector<SizedSample> sized = with_working_sets(samples, resident_bytes);
  mix.stretches = take_whole_loops(sized, code, sampled);
  const TimeByCause time = split_by_cause(sized);
  draw_stretches(time.flowing, code, sampled, mix.stretches);

  const double share_of_a_sample = sampled_share * (1 - system_share) / static_cast<double>(samples.size());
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
