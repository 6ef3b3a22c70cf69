// Performs one rank's operations of a window.
#pragma once

#include <chrono>

#include "replayer/file_player.hpp"
#include "replayer/team.hpp"
#include "replayer/world.hpp"
#include "skeleton/replay/result.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

class Interpreter {
 public:
  /// `files` may be null for a skeleton that has none.
  Interpreter(const skeleton::Skeleton& skeleton, skeleton::Rank rank,
              const skeleton::replay::Calibration& reference, Team& team, Messenger& messenger,
              FilePlayer* files);

  void run(const skeleton::Window& window);

 private:
  void perform(const skeleton::Compute& phase);
  void perform(const skeleton::FileAccess& access) { files_->run(access); }
  void perform(const auto& communication) { messenger_.run(communication); }

  skeleton::Rank rank_;
  const skeleton::replay::Calibration& reference_;
  double sleeping_share_;
  Team& team_;
  Messenger& messenger_;
  FilePlayer* files_;
  core::Seconds sleep_owed_{0};
};

}  // namespace skelcast::replayer
