#include "skeleton/windows/catalogue.hpp"

namespace skelcast::skeleton::windows {

Catalogue::Catalogue(const matching::Run& run, Skeleton& skeleton)
    : run_(&run), skeleton_(&skeleton), communicators_{{0, 0}} {
  skeleton.communicators = {run.communicators.front()};
}

std::uint32_t Catalogue::communicator(std::uint32_t of_run) {
  const auto [entry, is_new] =
      communicators_.try_emplace(of_run, static_cast<std::uint32_t>(skeleton_->communicators.size()));
  if (is_new) skeleton_->communicators.push_back(run_->communicators[of_run]);
  return entry->second;
}

std::uint32_t Catalogue::file(Rank rank, const matching::Call& call) {
  constexpr std::size_t kMostFilesEach = 8;
  const trace::FileAccess& access = run_->rank(rank).detail_of(call).file;
  const bool shared = access.interface != trace::FileInterface::posix &&
                      run_->communicators[call.communicator].members.size() > 1;
  const Sharers sharers = shared ? call.communicator : matching::kNoIndex;

  auto& turns = turns_[{sharers, shared ? 0 : rank}];
  const std::size_t turn = turns.try_emplace(access.id, turns.size()).first->second;
  const bool synchronous = call.synchronous || access.direct;
  const auto [entry, is_new] = files_.try_emplace({sharers, turn % kMostFilesEach, synchronous},
                                                  static_cast<std::uint32_t>(skeleton_->files.size()));
  if (is_new) {
    skeleton_->files.push_back({shared ? std::optional(communicator(sharers)) : std::nullopt, synchronous});
  }
  return entry->second;
}

}  // namespace skelcast::skeleton::windows
