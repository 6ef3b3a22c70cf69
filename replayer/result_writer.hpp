// Gathers the laps into a result, which either the replay or the watchdog may be the one to write.
#pragma once

#include <chrono>
#include <filesystem>
#include <mutex>
#include <vector>

#include "replayer/lap_timer.hpp"
#include "skeleton/replay/result.hpp"

namespace skelcast::replayer {

class ResultWriter {
 public:
  ResultWriter(std::filesystem::path file, std::chrono::steady_clock::time_point process_start)
      : file_(std::move(file)), process_start_(process_start) {}

  /// Everything but the times.
  void describe(const skeleton::replay::Result& heading);

  /// `share` of the lap was this window's. `quota_sets_pace` decides for all laps so far.
  void add(std::uint32_t window, const LapTime& lap, double share, bool quota_sets_pace);

  /// Does nothing before `describe`, or once a whole result has been written.
  void write(bool cut_short);

 private:
  std::mutex mutex_;
  std::filesystem::path file_;
  std::chrono::steady_clock::time_point process_start_;
  skeleton::replay::Result result_;
  std::vector<skeleton::replay::WindowTime> wall_times_;
  std::vector<skeleton::replay::WindowTime> paced_times_;
  bool quota_sets_pace_ = false;
  bool complete_ = false;
};

}  // namespace skelcast::replayer
