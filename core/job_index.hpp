// A line for each job that slurmctld holds. The site_factor plugin writes it while the queue is long, so that
// the daemon need list only the jobs that have changed or are near their turn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/ids.hpp"
#include "core/time.hpp"

namespace skelcast::core {

/// With fewer jobs, listing them all costs less.
inline constexpr std::size_t kLongQueue = 2000;
inline constexpr std::size_t kMaxJobIndexBytes = std::size_t{512} << 20;

struct IndexedJob {
  JobId job{};
  /// Changes with its state, its limit, its size or what it waits for, but not with its priority.
  std::uint32_t stamp = 0;
  std::uint32_t priority = 0;
  std::int32_t site_factor = 0;
  /// Equal for jobs that wait in the same partitions.
  std::uint32_t partitions = 0;
  bool is_pending = false;
  /// It waits only for nodes, and has for so many seconds.
  bool is_ready = false;
  std::uint32_t waited = 0;

  bool operator==(const IndexedJob&) const = default;
};

struct JobIndex {
  Instant expires;
  /// For how long the plugin has held slurmctld's locks on jobs, since it was loaded.
  Seconds locked{0};
  /// Sorted by job.
  std::vector<IndexedJob> jobs;

  bool operator==(const JobIndex&) const = default;
};

[[nodiscard]] std::string encode_job_index(const JobIndex& index);

/// Throws FormatError.
[[nodiscard]] JobIndex decode_job_index(std::string_view bytes);

}  // namespace skelcast::core
