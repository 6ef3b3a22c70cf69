#include "daemon/service/trouble.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace skelcast::daemon::service {
namespace {

/// A pass that hangs reports nothing, so its silence is the sign.
std::string stalled_passes(const Health& health) {
  const core::Seconds patience = core::Seconds{60} + 2 * health.configuration.settings.interval;
  const core::Seconds silence = core::now() - std::max(health.started, health.last_pass);
  if (silence <= patience) return "";
  return fmt::format("no pass over the queue has ended for {}", core::format_duration(silence));
}

}  // namespace

bool UpkeepTrouble::set(const std::string& cause) {
  const std::scoped_lock lock{mutex_};
  return std::exchange(cause_, cause) != cause;
}

std::string UpkeepTrouble::cause() const {
  const std::scoped_lock lock{mutex_};
  return cause_;
}

std::string all_trouble(const Health& health, const UpkeepTrouble& upkeep) {
  std::vector causes{health.trouble, stalled_passes(health), upkeep.cause()};
  std::erase(causes, "");
  return fmt::format("{}", fmt::join(causes, "; "));
}

}  // namespace skelcast::daemon::service
