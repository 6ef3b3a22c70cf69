// Everything that keeps `healthy` false: what the daemon reports, and what it cannot see of itself.
#pragma once

#include <mutex>
#include <string>

#include "daemon/control.hpp"

namespace skelcast::daemon::service {

/// Why the service cannot follow its settings, as with a metrics file that cannot be written.
class UpkeepTrouble {
 public:
  /// Returns whether that is news.
  bool set(const std::string& cause);
  [[nodiscard]] std::string cause() const;

 private:
  mutable std::mutex mutex_;
  std::string cause_;
};

/// Empty when every part is doing its job.
[[nodiscard]] std::string all_trouble(const Health& health, const UpkeepTrouble& upkeep);

}  // namespace skelcast::daemon::service
