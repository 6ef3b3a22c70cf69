// From a code mix to machine code, and from its speeds to a prediction.
#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <random>

#include "estimator/replay/compute_change.hpp"
#include "replayer/mix/mix_program.hpp"

namespace skelcast::test::synthesis {

trace::Stretch any_stretch(std::mt19937_64& random) {
  const auto byte = [&] { return static_cast<std::uint8_t>(random()); };
  trace::Stretch stretch{
      .share = 1,
      .steps = std::vector<trace::Step>(1 + random() % trace::kMaxStepsPerStretch),
      .streamed_bytes = static_cast<std::uint16_t>(random() % 2 * random() % (trace::kMaxStreamedBytes + 1)),
      .working_set_bytes = random() >> (random() % 64)};
  for (trace::Step& step : stretch.steps) {
    const auto kind =
        static_cast<trace::StepKind>(random() % (static_cast<unsigned>(trace::kLastStepKind) + 1));
    const auto value = [&] { return static_cast<trace::ValueId>(byte() >> (random() % 8)); };
    step = {kind, value(), value(), value(), value(), value(), byte()};
  }
  return stretch;
}

TEST_CASE("whatever its steps are, a loop stays in its memory and leaves only zeros there") {
  REQUIRE(rc::check([](std::uint64_t seed) {
    std::mt19937_64 random{seed};
    const trace::CodeMix mix{.stretches = {any_stretch(random)}};
    RC_ASSERT(trace::is_well_formed(mix));
    for (const auto set :
         {trace::InstructionSet::base, trace::InstructionSet::avx2, trace::InstructionSet::avx512}) {
      if (set > replayer::available_instructions()) continue;
      const replayer::MixProgram program{mix, set};
      constexpr std::uint64_t kTurns = 20;
      const replayer::Pages memory{replayer::kLoopMemoryBytes};
      const replayer::Pages stream{kTurns * trace::kMaxStreamedBytes + 64};
      program.loop_of(0)(memory.data(), kTurns, stream.data());
      RC_ASSERT(std::count(memory.data(), memory.data() + memory.size(), std::byte{0}) ==
                static_cast<std::ptrdiff_t>(memory.size()));
      replayer::MixPlayer{program, 1 << 16U}.run_part(0, 300);
    }
  }));
}

core::OrAbstention<core::ComputeChange> change_of(const trace::CodeMix& mix, double stretch_slowdown,
                                                  double other_slowdown) {
  const skeleton::replay::Calibration reference{.mix_rates = {1e6, 1e6, 1e6, 1e6}};
  const skeleton::replay::Calibration target{
      .mix_rates = {1e6 / stretch_slowdown, 1e6 / other_slowdown, 1, 1}};
  return estimator::replay::compute_change(mix, reference, target);
}

TEST_CASE(
    "doubt about computing grows with how unlike its parts changed, and with the share that is unknown") {
  const trace::CodeMix known{.stretches = {{0.5, {{}}}}, .branch_wait_share = 0.5, .samples = 1000};
  const trace::CodeMix half_known{.stretches = {{0.25, {{}}}}, .branch_wait_share = 0.25, .samples = 1000};
  const auto alike = std::get<core::ComputeChange>(change_of(known, 2, 2));
  const auto unlike = std::get<core::ComputeChange>(change_of(known, 3, 1));

  CHECK(alike.slowdown == Approx(2));
  CHECK(unlike.slowdown == Approx(2));
  CHECK(unlike.sigma > 1.5 * alike.sigma);
  CHECK(std::get<core::ComputeChange>(change_of(half_known, 3, 1)).sigma > 1.5 * unlike.sigma);
  CHECK(std::holds_alternative<core::Abstention>(change_of(half_known, 30, 1)));
}

}  // namespace skelcast::test::synthesis
