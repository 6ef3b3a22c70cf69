// Lets job_submit tell the daemon, without ever waiting, that there are new jobs. Whoever else rings gains
// only a pass that comes sooner.
#pragma once

#include <chrono>
#include <filesystem>
#include <optional>

#include "core/files.hpp"

namespace skelcast::core {

enum class Ring : char { submitted, put_off };

/// Both ends name the state directory, which is not touched: its disk may hang.
void ring_doorbell(const std::filesystem::path& state_dir, Ring ring);

class Doorbell {
 public:
  explicit Doorbell(const std::filesystem::path& state_dir);

  [[nodiscard]] std::optional<Ring> rings_within(std::chrono::milliseconds time) const;

 private:
  FileDescriptor socket_;
};

}  // namespace skelcast::core
