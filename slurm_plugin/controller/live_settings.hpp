// Skelcast's settings as slurmctld holds them now. Slurm 22.05 changes its configuration on `scontrol
// reconfigure` without telling a job_submit plugin, so each use compares the text with the last one parsed.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/settings.hpp"

namespace skelcast::plugin {

class LiveSettings {
 public:
  enum class Problems { logged, left_to_job_submit };

  explicit LiveSettings(Problems problems) : problems_(problems) {}

  /// The caller holds slurmctld's configuration lock, or slurmctld is still starting.
  std::shared_ptr<const core::Settings> refresh();

  /// As of the last refresh. Needs no lock of Slurm's.
  [[nodiscard]] std::shared_ptr<const core::Settings> last() const;

 private:
  Problems problems_;
  mutable std::mutex mutex_;
  std::optional<std::string> parsed_text_;
  std::shared_ptr<const core::Settings> settings_ = std::make_shared<core::Settings>();
};

}  // namespace skelcast::plugin
