// The options by which `simulate` and `history import` get a job log: from a file, or from sacct.
#pragma once

#include "cli/command.hpp"
#include "simulator/log/job_log.hpp"

namespace skelcast::cli {

class LogSource {
 public:
  /// Declares LOG, --timezone and --cluster.
  explicit LogSource(Options& options);

  /// With --timezone, this sets the zone of the whole process.
  [[nodiscard]] simulator::JobLog read() const;

  /// The file, or "sacct".
  [[nodiscard]] std::string name() const { return file_->value_or("sacct"); }

 private:
  std::shared_ptr<std::optional<std::string>> file_;
  std::shared_ptr<std::optional<std::string>> timezone_;
  std::shared_ptr<std::optional<std::string>> cluster_;
};

}  // namespace skelcast::cli
