#include "replayer/interpreter.hpp"

#include <algorithm>
#include <thread>

#include "replayer/work.hpp"

namespace skelcast::replayer {

Interpreter::Interpreter(const skeleton::Skeleton& skeleton, skeleton::Rank rank,
                         const skeleton::replay::Calibration& reference, Team& team, Messenger& messenger,
                         FilePlayer* files)
    : rank_(rank),
      reference_(reference),
      sleeping_share_(sleeping_share(skeleton, reference.cpu_share)),
      team_(team),
      messenger_(messenger),
      files_(files) {}

void Interpreter::run(const skeleton::Window& window) {
  sleep_owed_ = core::Seconds(0);
  for (const skeleton::Operation& operation : window.operations[rank_]) {
    std::visit([this](const auto& step) { perform(step); }, operation);
  }
}

void Interpreter::perform(const skeleton::Compute& phase) {
  Work work = work_for(phase, reference_);
  // Polls are spread through the work, because they are what moves the program's open transfers along.
  constexpr std::uint64_t kMostPieces = 16;
  const std::uint64_t pieces = std::clamp<std::uint64_t>(phase.failed_polls, 1, kMostPieces);
  if (pieces > 1) {
    for (std::uint64_t& units : work.units) units /= pieces;
    work.mix_time /= static_cast<double>(pieces);
  }
  for (std::uint64_t piece = 0; piece < pieces; ++piece) {
    team_.run(work);
    messenger_.poll((phase.failed_polls + piece) / pieces);
  }

  // Linux wakes a sleeper about this late, as it did in the traced time. Shorter sleeps add up until it pays.
  constexpr core::Seconds kWakeUpDelay{80e-6};
  sleep_owed_ += sleeping_share_ * phase.off_cpu_time;
  if (sleep_owed_ > kWakeUpDelay) {
    std::this_thread::sleep_for(sleep_owed_ - kWakeUpDelay);
    sleep_owed_ = core::Seconds(0);
  }
}

}  // namespace skelcast::replayer
