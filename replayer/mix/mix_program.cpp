#include "replayer/mix/mix_program.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "core/files.hpp"
#include "replayer/clocks.hpp"

namespace skelcast::replayer {
namespace {

constexpr std::size_t kFaultedPageBytes = 4096;
constexpr std::size_t kFaultedPages = 16;

std::pair<std::vector<std::uint8_t>, std::vector<std::size_t>> write_loops(const trace::CodeMix& mix,
                                                                           trace::InstructionSet available) {
#if !defined(__x86_64__)
  if (!mix.empty()) throw std::runtime_error("it was recorded on x86-64, and can be replayed only there");
#endif
  Assembler assembler;
  std::vector<std::size_t> entries;
  entries.reserve(mix.stretches.size() + 1);
  for (const trace::Stretch& stretch : mix.stretches)
    entries.push_back(write_loop(assembler, stretch, available));
  entries.push_back(write_cold_code(assembler));
  return {assembler.code(), std::move(entries)};
}

constexpr std::uint64_t kMultiplier = 6364136223846793005U;

struct alignas(64) Line {
  volatile std::uint64_t zero;
};

std::size_t largest_working_set(const trace::CodeMix& mix) {
  std::size_t bytes = 0;
  for (const trace::MemoryWait& wait : mix.memory_waits) bytes = std::max(bytes, wait.working_set_bytes);
  for (const trace::Stretch& stretch : mix.stretches) bytes = std::max(bytes, stretch.working_set_bytes);
  return bytes;
}

/// A unit is one load, whose address waits for the load before it.
void read_scattered(std::uint64_t units, std::span<const Line> lines, std::uint64_t& chance) {
  std::uint64_t state = chance;
  for (std::uint64_t unit = 0; unit < units; ++unit)
    state = state * kMultiplier + 1 + lines[((state >> 32U) * lines.size()) >> 32U].zero;
  chance = state;
}

/// A unit is one branch that goes either way by chance.
std::uint64_t mislead_branches(std::uint64_t units, std::uint64_t chance) {
  for (std::uint64_t unit = 0; unit < units; ++unit) {
    chance = chance * kMultiplier + 1;
    // The compiler must keep the branch.
    if (static_cast<std::int64_t>(chance) < 0) asm volatile("nop");
  }
  return chance;
}

/// A unit is a system call and the faults of a few fresh pages, which is most of what programs ask of the
/// kernel.
void fault_pages(std::uint64_t units, const Pages& pages) {
  for (std::uint64_t unit = 0; unit < units; ++unit) {
    ::madvise(pages.data(), pages.size(), MADV_DONTNEED);
    for (std::size_t offset = 0; offset < pages.size(); offset += kFaultedPageBytes)
      pages.data()[offset] = std::byte{1};
  }
}

}  // namespace

trace::InstructionSet available_instructions() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq"))
    return trace::InstructionSet::avx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return trace::InstructionSet::avx2;
#endif
  return trace::InstructionSet::base;
}

MixProgram::MixProgram(const trace::CodeMix& mix, trace::InstructionSet available)
    : MixProgram(mix, write_loops(mix, available)) {}

MixProgram::MixProgram(const trace::CodeMix& mix,
                       std::pair<std::vector<std::uint8_t>, std::vector<std::size_t>> written)
    : mix_(mix), code_(written.first.size()), entries_(std::move(written.second)) {
  std::ranges::copy(std::as_bytes(std::span{written.first}), code_.data());
  if (::mprotect(code_.data(), code_.size(), PROT_READ | PROT_EXEC) != 0)
    core::throw_errno("cannot make the replay's code executable");
}

Loop MixProgram::loop_of(std::size_t stretch) const {
  return reinterpret_cast<Loop>(code_.data() + entries_[stretch]);
}

MixPlayer::MixPlayer(const MixProgram& program, std::size_t most_bytes)
    : program_(program),
      loop_memory_(kLoopMemoryBytes),
      working_set_(std::min(largest_working_set(program.mix()), most_bytes)),
      faulted_(kFaultedPages * kFaultedPageBytes),
      shares_(trace::shares_of_parts(program.mix())) {}

void MixPlayer::run_stretch(std::size_t index, std::uint64_t turns) {
  const trace::Stretch& stretch = program_.mix().stretches[index];
  const std::size_t step = stretch.streamed_bytes;
  const std::size_t end =
      std::clamp(stretch.working_set_bytes, step + sizeof(Line), working_set_.size()) - sizeof(Line);
  while (turns > 0) {
    if (step > 0 && streamed_to_ + step > end) streamed_to_ = 0;
    const std::uint64_t now = step > 0 ? std::min(turns, (end - streamed_to_) / step) : turns;
    program_.loop_of(index)(loop_memory_.data(), now, working_set_.data() + streamed_to_);
    streamed_to_ += now * step;
    turns -= now;
  }
}

void MixPlayer::run_part(std::size_t part, std::uint64_t units) {
  const trace::CodeMix& mix = program_.mix();
  if (part < mix.stretches.size()) return run_stretch(part, units);
  part -= mix.stretches.size();
  if (part < mix.memory_waits.size()) {
    const trace::MemoryWait& wait = mix.memory_waits[part];
    const std::span lines{
        reinterpret_cast<const Line*>(working_set_.data()),
        std::clamp(wait.working_set_bytes, sizeof(Line), working_set_.size()) / sizeof(Line)};
    return read_scattered(units, lines, chance_);
  }
  part -= mix.memory_waits.size();
  if (part == 0) chance_ = mislead_branches(units, chance_);
  if (part == 1 && units > 0) program_.loop_of(mix.stretches.size())(nullptr, units, nullptr);
  if (part == 2) fault_pages(units, faulted_);
}

std::vector<double> MixPlayer::measure(core::Seconds effort) {
  constexpr int kRounds = 3;
  constexpr std::uint64_t kTurnsToSeeColdCode = 50'000;
  const auto time_of = [&](std::size_t part, double units) {
    const auto start = thread_cpu_time();
    run_part(part, static_cast<std::uint64_t>(units));
    return std::max(core::Seconds{thread_cpu_time() - start}.count(), 1e-9);
  };
  std::vector<double> rates(shares_.size());
  for (std::size_t part = 0; part < rates.size(); ++part) {
    // A rate that is never used need only be valid.
    rates[part] = 1;
    if (shares_[part] == 0) continue;
    const double wanted =
        effort.count() / (kRounds + 1) * (shares_[part] + 1.0 / static_cast<double>(rates.size())) / 2;
    // The first turns may be translated or faulted in, and say nothing.
    run_part(part, part + 2 == rates.size() ? kTurnsToSeeColdCode : 2);
    double units = 2;
    double taken = time_of(part, units);
    while (taken < wanted / 4) taken = time_of(part, units *= 4);
    units = std::ceil(units * wanted / taken);
    std::array<double, kRounds> times{};
    for (double& time : times) time = time_of(part, units);
    std::ranges::sort(times);
    rates[part] = units / times[kRounds / 2];
  }
  return rates;
}

void MixPlayer::run(core::Seconds time, std::span<const double> rates) {
  // Long enough for a part to reach its pace, and short enough that every window holds them all.
  constexpr core::Seconds kRound{2e-3};
  if (!std::exchange(is_sharpened_, true)) shares_ = trace::sharpened_shares(program_.mix(), rates);
  for (owed_ += time; owed_ > core::Seconds{0};) {
    while (left_of_part_ <= core::Seconds{0}) {
      part_ = (part_ + 1) % shares_.size();
      left_of_part_ = kRound * shares_[part_];
    }
    const double units = std::ceil(std::min(owed_, left_of_part_).count() * rates[part_]);
    run_part(part_, static_cast<std::uint64_t>(units));
    owed_ -= core::Seconds{units / rates[part_]};
    left_of_part_ -= core::Seconds{units / rates[part_]};
  }
}

}  // namespace skelcast::replayer
