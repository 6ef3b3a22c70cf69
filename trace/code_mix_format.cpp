#include "trace/code_mix_format.hpp"

#include "core/format_error.hpp"

namespace skelcast::trace {

flatbuffers::Offset<stored_mix::CodeMix> store_mix(flatbuffers::FlatBufferBuilder& builder,
                                                   const CodeMix& mix) {
  std::vector<flatbuffers::Offset<stored_mix::Stretch>> stretches;
  for (const Stretch& stretch : mix.stretches) {
    std::vector<stored_mix::Step> steps;
    steps.reserve(stretch.steps.size());
    for (const Step& step : stretch.steps) {
      steps.emplace_back(static_cast<std::uint8_t>(step.kind), step.bytes, step.lane_bytes, step.value,
                         step.first, step.second, step.place);
    }
    stretches.push_back(stored_mix::CreateStretchDirect(builder, stretch.share, &steps,
                                                        stretch.streamed_bytes, stretch.working_set_bytes));
  }
  std::vector<flatbuffers::Offset<stored_mix::MemoryWait>> waits;
  waits.reserve(mix.memory_waits.size());
  for (const MemoryWait& wait : mix.memory_waits)
    waits.push_back(stored_mix::CreateMemoryWait(builder, wait.share, wait.working_set_bytes));
  return stored_mix::CreateCodeMixDirect(builder, &stretches, &waits, mix.branch_wait_share, mix.system_share,
                                         mix.samples, static_cast<std::uint8_t>(mix.needs),
                                         mix.code_wait_share, static_cast<std::uint8_t>(mix.may_need),
                                         mix.counted_instructions, mix.counted_misses);
}

CodeMix load_mix(const stored_mix::CodeMix* stored) {
  if (stored == nullptr) return {};
  const auto require = [](bool holds) {
    if (!holds) throw core::FormatError("its description of the program's computing is out of range");
  };
  require(stored->stretches()->size() <= kMaxStretches && stored->memory_waits()->size() <= kMaxMemoryWaits);
  CodeMix mix{.branch_wait_share = stored->branch_wait_share(),
              .code_wait_share = stored->code_wait_share(),
              .system_share = stored->system_share(),
              .samples = stored->samples(),
              .needs = InstructionSet{stored->needs()},
              .may_need = InstructionSet{stored->may_need()},
              .counted_instructions = stored->counted_instructions(),
              .counted_misses = stored->counted_misses()};
  for (const stored_mix::Stretch* source : *stored->stretches()) {
    require(source->steps()->size() <= kMaxStepsPerStretch);
    Stretch& stretch = mix.stretches.emplace_back(
        Stretch{source->share(), {}, source->streamed_bytes(), source->working_set_bytes()});
    for (const stored_mix::Step* step : *source->steps()) {
      stretch.steps.push_back({StepKind{step->kind()}, step->bytes(), step->lane_bytes(), step->value(),
                               step->first(), step->second(), step->place()});
    }
  }
  for (const stored_mix::MemoryWait* wait : *stored->memory_waits())
    mix.memory_waits.push_back({wait->share(), wait->working_set_bytes()});
  require(is_well_formed(mix));
  return mix;
}

}  // namespace skelcast::trace
