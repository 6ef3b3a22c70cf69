// From code and samples to a code mix.
#include "tracer/watcher/describe.hpp"

#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <random>

#include "replayer/mix/assembler.hpp"

namespace skelcast::test::describing {

using replayer::Operand;
using trace::StepKind;

constexpr std::uint64_t kGibibyte = 1 << 30U;

/// A loop at a known place in a file, and samples of it.
class Sampled {
 public:
  Sampled() {
    out_.write("ret");
    out_.align(256);
  }

  void add(std::string_view name, std::vector<Operand> operands = {}) {
    starts_.push_back(out_.code().size());
    out_.write(name, std::move(operands));
  }

  void close_loop() {
    add("dec", {ZYDIS_REGISTER_RCX});
    starts_.push_back(out_.code().size());
    out_.write_branch("jnz", starts_.front());
    out_.write("ret");
    out_.align(256);
    code.add({object, 0}, out_.code());
  }

  /// Just before that instruction, with every register at `address`.
  void sample(std::size_t instruction, std::uint64_t address = 4096) {
    watcher::Registers registers{};
    registers.fill(address);
    samples_.push_back(watcher::examine(code, {object, starts_.at(instruction)}, registers));
  }

  void sample_evenly(int times) {
    for (std::size_t index = 0; index < times * starts_.size(); ++index) sample(index % starts_.size());
  }

  [[nodiscard]] trace::CodeMix mix() const { return watcher::describe(samples_, code, 0, 1, kGibibyte); }

  watcher::CodeStore code;
  std::uint32_t object = code.object_of(1, {.inode = 1, .path = "/program"});

 private:
  replayer::Assembler out_;
  std::vector<std::size_t> starts_;
  std::vector<watcher::Sample> samples_;
};

Operand at(ZydisRegister base, unsigned bytes = 8) {
  return Operand::memory(base, ZYDIS_REGISTER_NONE, 0, bytes);
}

const trace::Step& step_of_kind(const trace::CodeMix& mix, StepKind kind) {
  REQUIRE(mix.stretches.size() == 1);
  const auto found = std::ranges::find(mix.stretches[0].steps, kind, &trace::Step::kind);
  REQUIRE(found != mix.stretches[0].steps.end());
  return *found;
}

TEST_CASE_METHOD(Sampled, "a loop keeps its kinds, widths and chains") {
  add("vmulps", {ZYDIS_REGISTER_YMM3, ZYDIS_REGISTER_YMM3, ZYDIS_REGISTER_YMM9});
  add("vdivsd", {ZYDIS_REGISTER_XMM5, ZYDIS_REGISTER_XMM3, ZYDIS_REGISTER_XMM7});
  close_loop();
  sample_evenly(50);

  const trace::CodeMix described = mix();
  const trace::Step& product = step_of_kind(described, StepKind::float_multiply);
  const trace::Step& quotient = step_of_kind(described, StepKind::float_divide);
  CHECK(product.bytes == 32);
  CHECK(product.lane_bytes == 4);
  CHECK(product.first == product.value);
  CHECK(quotient.bytes == 8);
  CHECK(quotient.first == product.value);
  CHECK(described.stretches[0].share > 0.8);
}

TEST_CASE("programs that differ in their constants, registers and like instructions have one mix") {
  const auto mix_of = [](std::string_view operation, ZydisRegister name, std::int64_t constant) {
    Sampled loop;
    loop.add(operation, {name, Operand::number(constant)});
    loop.add("imul", {name, name, Operand::number(constant)});
    loop.close_loop();
    loop.sample_evenly(50);
    return loop.mix();
  };
  CHECK(mix_of("add", ZYDIS_REGISTER_R8, 0x5ec2e7) == mix_of("xor", ZYDIS_REGISTER_R13, 0x123456));
}

TEST_CASE_METHOD(Sampled, "a load meets the store of the turn before only if its address stands still") {
  const bool moves = GENERATE(false, true);
  add("add", {at(ZYDIS_REGISTER_RDI), ZYDIS_REGISTER_RAX});
  add("add", {moves ? ZYDIS_REGISTER_RDI : ZYDIS_REGISTER_RBX, Operand::number(8)});
  close_loop();
  sample_evenly(50);

  const trace::CodeMix described = mix();
  CHECK((step_of_kind(described, StepKind::load).place != step_of_kind(described, StepKind::store).place) ==
        moves);
}

TEST_CASE_METHOD(Sampled, "time behind a load is a wait for the working set that its addresses cover") {
  const std::uint64_t bytes = GENERATE(16 << 10U, 4 << 20U, 256 << 20U);
  add("mov", {ZYDIS_REGISTER_RAX, at(ZYDIS_REGISTER_RDI)});
  add("imul", {ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RAX});
  close_loop();
  sample_evenly(25);
  std::mt19937_64 random{1};
  for (int count = 0; count < 900; ++count) sample(1, kGibibyte + random() % bytes);

  const trace::CodeMix described = mix();
  double waiting = 0;
  for (const trace::MemoryWait& wait : described.memory_waits) waiting += wait.share;
  if (bytes < 1 << 20U) {
    CHECK(waiting == 0);
    CHECK(described.stretches.at(0).share == Approx(1));
  } else {
    CHECK(waiting > 0.8);
    CHECK(std::ranges::max(described.memory_waits, {}, &trace::MemoryWait::share).working_set_bytes == bytes);
  }
}

TEST_CASE_METHOD(Sampled, "in a loop that branches, time behind a near load is a short wait") {
  add("cmp", {ZYDIS_REGISTER_RAX, at(ZYDIS_REGISTER_RDI)});
  add("jz", {Operand::number(0)});
  for (int count = 0; count < 4; ++count) add("inc", {ZYDIS_REGISTER_RBX});
  close_loop();
  sample_evenly(10);
  for (int count = 0; count < 900; ++count) sample(1);
  CHECK(mix().branch_wait_share > 0.8);
}

TEST_CASE_METHOD(Sampled, "a loop that walks through memory keeps its arithmetic and its stride") {
  add("addpd", {ZYDIS_REGISTER_XMM0, at(ZYDIS_REGISTER_RDI, 16)});
  add("add", {ZYDIS_REGISTER_RDI, Operand::number(48)});
  close_loop();
  for (std::uint64_t count = 0; count < 512; ++count) sample(1, kGibibyte + (count << 17U));

  const trace::CodeMix described = mix();
  CHECK(step_of_kind(described, StepKind::float_add).bytes == 16);
  CHECK(described.stretches[0].streamed_bytes == 48);
  CHECK(described.stretches[0].working_set_bytes >= 64 << 20U);
  CHECK(described.stretches[0].share == Approx(1));
}

TEST_CASE_METHOD(Sampled, "wide vectors are needed only by code that has no fallback") {
  using enum watcher::Fallback;
  const watcher::Fallback fallback = code.object(object).fallback = GENERATE(none, likely, sure);
  add("vaddpd", {ZYDIS_REGISTER_ZMM0, ZYDIS_REGISTER_ZMM0, ZYDIS_REGISTER_ZMM1});
  close_loop();
  sample_evenly(10);
  CHECK((mix().needs == trace::InstructionSet::avx512) == (fallback == none));
  CHECK((mix().may_need == trace::InstructionSet::avx512) == (fallback != sure));
}

TEST_CASE("any bytes, sampled anywhere, give a mix that is well formed") {
  REQUIRE(rc::check([](std::uint64_t seed, bool is_32_bit) {
    std::mt19937_64 random{seed};
    std::vector<std::uint8_t> bytes(1024);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
    watcher::CodeStore code;
    const std::uint32_t object = code.object_of(1, {.inode = 1, .path = "/program"});
    code.object(object).is_32_bit = is_32_bit;
    code.add({object, 0}, bytes);
    std::vector<watcher::Sample> samples(random() % 200);
    for (watcher::Sample& sample : samples) {
      watcher::Registers registers{};
      for (std::uint64_t& value : registers) value = random() >> (random() % 64);
      sample = watcher::examine(code, {object, random() % 1100}, registers);
    }
    RC_ASSERT(trace::is_well_formed(watcher::describe(samples, code, 0.1, 0.9, kGibibyte)));
  }));
}

}  // namespace skelcast::test::describing
