// Decides which waiting jobs get a new site factor, from the daemon's snapshot and each job's mark. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/snapshot.hpp"

namespace skelcast::plugin {

struct QueuedJob {
  core::JobId id{};
  core::Instant submitted;
  std::int32_t site_factor = 0;
  std::string_view admin_comment;
};

/// The factor and the mark that records it change together.
struct FactorChange {
  std::int32_t site_factor = 0;
  std::string admin_comment;
};

class FactorTable {
 public:
  /// The table of a daemon that has stopped, or that may change nothing: every bonus lapses.
  FactorTable() = default;

  /// `factors` is sorted by job, as decode_snapshot gives it.
  FactorTable(std::vector<core::JobFactor> factors, core::Instant written);

  [[nodiscard]] std::optional<FactorChange> change_for(const QueuedJob& job) const;

 private:
  std::vector<core::JobFactor> factors_;
  /// Unset when there is no daemon.
  std::optional<core::Instant> written_;
};

}  // namespace skelcast::plugin
