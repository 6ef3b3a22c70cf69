#include "tracer/watcher/paths.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>

namespace skelcast::watcher {
namespace {

constexpr std::size_t kLongestPath = 128;

/// Samples for each instruction, from `start` to the first branch after it. Unknown code has none.
double heat_from(const CodeStore& code, CodeAddress start, std::span<const CodeAddress> sampled) {
  constexpr int kLookAhead = 8;
  CodeAddress end = start;
  int count = 0;
  while (count < kLookAhead) {
    const std::optional<Instruction> instruction = decode_at(code, end);
    if (!instruction) break;
    end = instruction->next();
    ++count;
    if (instruction->is_branch()) break;
  }
  if (count == 0) return -1;
  return static_cast<double>(std::ranges::lower_bound(sampled, end) -
                             std::ranges::lower_bound(sampled, start)) /
         count;
}

/// A path that began at the sample would end at the next indirect jump after half the way, on average.
CodeAddress start_of_block(const CodeStore& code, CodeAddress address) {
  const std::vector<CodeAddress> before = instructions_before(code, address);
  constexpr std::size_t kOutOfStep = 3;
  for (std::size_t index = before.size(); index > kOutOfStep; --index) {
    const std::optional<Instruction> instruction = decode_at(code, before[index - 1]);
    if (!instruction || !instruction->falls_through()) break;
    address = instruction->address;
  }
  return address;
}

/// What one turn adds to a register: zero if nothing writes it, and `unknown` for a step that is in a
/// register. Nothing if anything else writes it.
std::optional<std::int64_t> step_of(ZydisRegister part, const Path& loop, std::int64_t unknown) {
  std::int64_t step = 0;
  for (const Instruction& each : loop.instructions) {
    if (!each.writes(part)) continue;
    const ZydisDecodedOperand& source = each.all_operands[1];
    const ZydisMnemonic name = each.facts.mnemonic;
    if (name == ZYDIS_MNEMONIC_ADD || name == ZYDIS_MNEMONIC_SUB) {
      step += source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE ? std::abs(source.imm.value.s) : unknown;
    } else if (name == ZYDIS_MNEMONIC_INC || name == ZYDIS_MNEMONIC_DEC) {
      ++step;
    } else if (name == ZYDIS_MNEMONIC_LEA && whole_register(source.mem.base) == whole_register(part)) {
      step += source.mem.index == ZYDIS_REGISTER_NONE ? std::abs(source.mem.disp.value) : unknown;
    } else {
      return std::nullopt;
    }
  }
  return step;
}

}  // namespace

Streams streams_of(const Path& path) {
  Streams streams;
  std::map<std::pair<ZydisRegister, ZydisRegister>, std::int64_t> strides;
  for (const Instruction& access : path.instructions) {
    if (access.is(ZYDIS_CATEGORY_STRINGOP) && path.instructions.size() == 1)
      return {trace::kMaxStreamedBytes, {access.address}};
    const ZydisDecodedOperand* memory = access.memory();
    if (memory == nullptr || !path.is_loop || memory->mem.base == ZYDIS_REGISTER_RIP) continue;
    const auto base = step_of(memory->mem.base, path, memory->size / 8);
    const auto index =
        step_of(memory->mem.index, path, std::max(memory->size / 8 / std::max<int>(memory->mem.scale, 1), 1));
    if (!base || !index || *base + *index == 0) continue;
    // A longer stride skips lines.
    constexpr std::int64_t kMostOfAStream = 256;
    strides[{memory->mem.base, memory->mem.index}] =
        std::min(*base + *index * memory->mem.scale, kMostOfAStream);
    streams.waits.insert(access.next());
  }
  for (const auto& [registers, stride] : strides)
    streams.bytes =
        static_cast<std::uint16_t>(std::min<std::int64_t>(streams.bytes + stride, trace::kMaxStreamedBytes));
  return streams;
}

Path likely_path(const CodeStore& code, CodeAddress address, std::span<const CodeAddress> sampled) {
  if (const auto own = decode_at(code, address); own && own->is(ZYDIS_CATEGORY_STRINGOP))
    return {{*own}, true};
  Path found;
  std::vector<Instruction>& path = found.instructions;
  std::vector<CodeAddress> returns;
  const auto position_of = [&](CodeAddress at) { return std::ranges::find(path, at, &Instruction::address); };
  bool passed_sample = false;
  for (CodeAddress at = start_of_block(code, address); path.size() < kLongestPath;) {
    const std::optional<Instruction> instruction = decode_at(code, at);
    if (!instruction) break;
    path.push_back(*instruction);
    passed_sample = passed_sample || at == address;
    at = instruction->next();
    if (!passed_sample) continue;

    const std::optional<CodeAddress> target = instruction->target();
    if (instruction->is(ZYDIS_CATEGORY_COND_BR) && target) {
      const double taken = heat_from(code, *target, sampled);
      const double not_taken = heat_from(code, at, sampled);
      if (8 * std::min(taken, not_taken) > std::max({taken, not_taken, 0.0}))
        found.going_either_way.insert(instruction->address);
      if (taken > not_taken || (taken == not_taken && taken >= 0 && *target < at)) at = *target;
    } else if (instruction->is(ZYDIS_CATEGORY_CALL)) {
      if (target && decode_at(code, *target) && position_of(*target) == path.end())
        returns.push_back(std::exchange(at, *target));
    } else if (!instruction->falls_through()) {
      if (!target && returns.empty()) break;
      at = target ? *target : returns.back();
      if (!target) returns.pop_back();
    }
    if (const auto again = position_of(at); again != path.end()) {
      // What led into the loop is not part of it. A loop further on is another sample's.
      found.is_loop = again <= position_of(address);
      if (found.is_loop) path.erase(path.begin(), again);
      break;
    }
  }
  return found;
}

}  // namespace skelcast::watcher
