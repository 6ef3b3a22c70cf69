#include "tracer/watcher/steps.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "tracer/watcher/step_kinds.hpp"

namespace skelcast::watcher {
namespace {

using trace::kNoValue;
using trace::kPassingValue;
using trace::Step;
using trace::StepKind;
using trace::ValueId;

bool is_read(const ZydisDecodedOperand& operand) {
  return (operand.actions & (ZYDIS_OPERAND_ACTION_MASK_READ | ZYDIS_OPERAND_ACTION_CONDWRITE)) != 0;
}

bool is_written(const ZydisDecodedOperand& operand) {
  return (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
}

class StepWriter {
 public:
  explicit StepWriter(const Path& path)
      : path_(path.instructions), going_either_way_(path.going_either_way) {}

  std::vector<Step> write() && {
    for (; position_ < path_.size(); ++position_) {
      const Instruction& instruction = path_[position_];
      instruction.is_branch() ? write_branch(instruction) : write_operation(instruction);
      for (const ZydisDecodedOperand& operand : instruction.operands()) {
        if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER && is_written(operand))
          written_at_[whole_register(operand.reg.value)] = position_ + 1;
      }
    }
    steps_.resize(std::min(steps_.size(), trace::kMaxStepsPerStretch));
    return std::move(steps_);
  }

 private:
  /// The base and index, when each was last written, and the displacement.
  using Location = std::tuple<ZydisRegister, std::size_t, ZydisRegister, std::size_t, std::int64_t>;

  /// The CPU tracks the stack pointer apart, so nothing waits for it.
  ValueId value_of(ZydisRegister part) {
    const ZydisRegister whole = whole_register(part);
    const ZydisRegisterClass file = ZydisRegisterGetClass(whole);
    if (whole == ZYDIS_REGISTER_RSP || (file != ZYDIS_REGCLASS_GPR64 && file != ZYDIS_REGCLASS_ZMM))
      return kNoValue;
    auto& values = file == ZYDIS_REGCLASS_ZMM ? vectors_ : general_;
    return values.try_emplace(whole, static_cast<ValueId>(kPassingValue + 1 + values.size())).first->second;
  }

  std::size_t written_at(ZydisRegister part) { return written_at_[whole_register(part)]; }

  /// An address that moves is another in each turn of the loop, so only later loads meet what is stored
  /// there.
  std::uint8_t place_of(const ZydisDecodedOperand& operand, bool stores) {
    const auto& at = operand.mem;
    const bool on_stack = whole_register(at.base) == ZYDIS_REGISTER_RSP;
    const bool is_constant = at.base == ZYDIS_REGISTER_RIP;
    const bool moves = is_constant || std::ranges::any_of(path_, [&](const Instruction& each) {
                         return each.writes(at.base) || each.writes(at.index);
                       });
    const Location location{at.base, written_at(at.base), at.index, on_stack ? 0 : written_at(at.index),
                            at.disp.value};
    const auto known = places_.find(location);
    if (known != places_.end() && !(moves && stores)) return known->second;
    return places_[location] = next_place_++;
  }

  void write_access(const ZydisDecodedOperand& operand, bool stores, bool vector, ValueId value) {
    const auto& at = operand.mem;
    const bool index_is_later = at.type == ZYDIS_MEMOP_TYPE_MEM && written_at(at.index) > written_at(at.base);
    const StepKind kind = vector ? (stores ? StepKind::vector_store : StepKind::vector_load)
                                 : (stores ? StepKind::store : StepKind::load);
    const auto bytes = static_cast<std::uint8_t>(std::min(operand.size / 8, 64));
    steps_.push_back({kind, bytes, bytes, value, value_of(index_is_later ? at.index : at.base), kNoValue,
                      place_of(operand, stores)});
  }

  void write_branch(const Instruction& instruction) {
    const Instruction& following = path_[(position_ + 1) % path_.size()];
    if (instruction.is(ZYDIS_CATEGORY_COND_BR)) {
      const bool taken = following.address == instruction.target();
      // The wait after such a branch is spread over the slow arithmetic that follows, where no sample shows
      // it.
      if (going_either_way_.contains(instruction.address) && !steps_.empty() &&
          steps_.back().kind == StepKind::float_compare)
        return steps_.push_back({.kind = StepKind::branch_either_way, .first = steps_.back().first});
      // The loop that runs the stretch has that branch already.
      if (taken && &following == &path_.front()) return;
      steps_.push_back({taken ? StepKind::branch_taken : StepKind::branch_not_taken});
    } else if (instruction.is(ZYDIS_CATEGORY_RET)) {
      if (std::exchange(open_calls_, std::max(open_calls_ - 1, 0)) == 0) steps_.push_back({StepKind::call});
    } else if (instruction.is(ZYDIS_CATEGORY_CALL)) {
      if (!instruction.target()) steps_.push_back({StepKind::indirect_jump});
      steps_.push_back({StepKind::call});
      open_calls_ += following.address == instruction.target() ? 1 : 0;
    } else {
      steps_.push_back({instruction.target() ? StepKind::jump : StepKind::indirect_jump});
    }
  }

  void write_operation(const Instruction& instruction) {
    if (instruction.is(ZYDIS_CATEGORY_STRINGOP)) return steps_.push_back({StepKind::copy_block});
    std::optional<Step> step = operation_of(instruction);
    if (!step) return;
    const ZydisDecodedOperand* memory = instruction.memory();
    const bool vector = step->kind >= StepKind::to_vector;
    std::vector<ValueId> sources;
    for (const ZydisDecodedOperand& operand : instruction.operands()) {
      if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && step->kind == StepKind::address)
        sources.insert(sources.end(), {value_of(operand.mem.base), value_of(operand.mem.index)});
      const ValueId value =
          operand.type == ZYDIS_OPERAND_TYPE_REGISTER ? value_of(operand.reg.value) : kNoValue;
      if (is_read(operand)) sources.push_back(value);
      if (is_written(operand) && step->value == kNoValue) step->value = value;
    }
    std::erase(sources, kNoValue);
    const bool loads = memory != nullptr && is_read(*memory) && step->kind != StepKind::atomic;
    const bool stores = memory != nullptr && is_written(*memory) && step->kind != StepKind::atomic;
    const bool only_moves = step->kind == StepKind::move || step->kind == StepKind::vector_move;
    if (only_moves && stores)
      return write_access(*memory, true, vector, sources.empty() ? kNoValue : sources[0]);
    if (only_moves && loads) return write_access(*memory, false, vector, step->value);

    if (loads) {
      write_access(*memory, false, vector, kPassingValue);
      sources.insert(stores ? sources.begin() : sources.end(), kPassingValue);
    }
    if (stores) step->value = kPassingValue;
    // Clearing a register with itself waits for nothing.
    const std::string_view name = ZydisMnemonicGetString(instruction.facts.mnemonic);
    if (sources.size() == 2 && sources[0] == sources[1] && name.find("xor") != std::string_view::npos) {
      step->kind = vector ? StepKind::vector_move : StepKind::move;
      sources.clear();
    }
    // A multiply-add reads what it writes in any case, and a conversion has one source of another sort.
    const std::size_t most =
        step->kind >= StepKind::to_vector && step->kind <= StepKind::float_to_integer ? 1 : 2;
    if (sources.size() > most)
      sources.erase(sources.begin(), sources.end() - static_cast<std::ptrdiff_t>(most));
    sources.resize(2, kNoValue);
    step->first = sources[0];
    step->second = sources[1];
    steps_.push_back(*step);
    if (stores) write_access(*memory, true, vector, kPassingValue);
  }

  std::span<const Instruction> path_;
  const std::set<CodeAddress>& going_either_way_;
  std::size_t position_ = 0;
  std::vector<Step> steps_;
  std::map<ZydisRegister, ValueId> general_;
  std::map<ZydisRegister, ValueId> vectors_;
  std::map<ZydisRegister, std::size_t> written_at_;
  std::map<Location, std::uint8_t> places_;
  std::uint8_t next_place_ = 0;
  int open_calls_ = 0;
};

}  // namespace

std::vector<Step> steps_of(const Path& path) { return StepWriter{path}.write(); }

}  // namespace skelcast::watcher
