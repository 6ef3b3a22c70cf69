#include "replayer/team.hpp"

#include <span>

namespace skelcast::replayer {
namespace {

constexpr Work kNoWork{};
constexpr Work kDismissal{.threads = 0};

void perform(Tools& tools, const Work& work) {
  if (!work.mix_rates.empty()) return tools.mix->run(work.mix_time, work.mix_rates);
  for (const core::Kernel kernel : core::kKernels) {
    const std::uint64_t units = work.units[static_cast<std::size_t>(kernel)];
    if (units > 0) tools.kernels.run(kernel, units, work.working_set_bytes);
  }
}

void hand_over(std::atomic<const Work*>& assigned, const Work* work) {
  assigned = work;
  assigned.notify_one();
}

}  // namespace

Tools::Tools(std::size_t working_set_bytes, const MixProgram* program)
    : kernels(program != nullptr ? 0 : working_set_bytes) {
  if (program != nullptr) mix.emplace(*program, working_set_bytes);
}

Team::Team(std::uint32_t threads, std::size_t working_set_bytes, const MixProgram* program)
    : first_(working_set_bytes, program) {
  for (std::uint32_t count = 1; count < threads; ++count) {
    Member& member = *others_.emplace_back(std::make_unique<Member>());
    member.assigned = &kNoWork;
    member.thread = std::jthread(serve, std::ref(member), working_set_bytes, program);
  }
  for (const auto& member : others_) member->assigned.wait(&kNoWork);
}

Team::~Team() {
  for (const auto& member : others_) hand_over(member->assigned, &kDismissal);
}

void Team::serve(Member& member, std::size_t working_set_bytes, const MixProgram* program) {
  Tools tools(working_set_bytes, program);
  for (const Work* work = member.assigned; work != &kDismissal; work = member.assigned) {
    perform(tools, *work);
    hand_over(member.assigned, nullptr);
    member.assigned.wait(nullptr);
  }
}

void Team::run(const Work& work) {
  const auto helping = std::span(others_).first(work.threads - 1);
  for (const auto& member : helping) hand_over(member->assigned, &work);
  perform(first_, work);
  for (const auto& member : helping) member->assigned.wait(&work);
}

}  // namespace skelcast::replayer
