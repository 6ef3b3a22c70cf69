// Lets job_submit tell the daemon, without ever waiting, that a job has been put off for it. A ring carries
// nothing, so whoever else rings gains only a pass that comes sooner.
#pragma once

#include <chrono>
#include <filesystem>

#include "core/files.hpp"

namespace skelcast::core {

/// Both ends name the state directory, which is not touched: its disk may hang.
void ring_doorbell(const std::filesystem::path& state_dir);

class Doorbell {
 public:
  explicit Doorbell(const std::filesystem::path& state_dir);

  [[nodiscard]] bool rings_within(std::chrono::milliseconds time) const;

 private:
  FileDescriptor socket_;
};

}  // namespace skelcast::core
