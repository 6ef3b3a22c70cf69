// The `skelcast_*` items of PriorityParameters in slurm.conf. Parsing never fails, because this code also
// runs inside slurmctld. A bad item is reported by name. It may have been meant to hold Skelcast back, so it
// turns Skelcast off until it is mended.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "core/time.hpp"

namespace skelcast::core {

enum class Mode : std::uint8_t { off, shadow, active };

[[nodiscard]] std::string_view name_of(Mode mode);

/// describe_settings() says what each field means.
struct Settings {
  Mode mode = Mode::shadow;
  std::vector<std::string> partitions;
  std::vector<std::string> accounts;
  std::vector<std::string> users;
  std::vector<std::string> qos;
  std::vector<std::string> exclude_partitions;
  std::vector<std::string> exclude_accounts;
  std::vector<std::string> exclude_users;
  std::vector<std::string> exclude_qos;

  std::filesystem::path state_dir = "/var/lib/skelcast";
  std::filesystem::path spool_dir = "/var/spool/skelcast";
  std::uint32_t port = 6821;
  std::filesystem::path metrics_file;
  Seconds interval{5};
  std::uint32_t rpc_rate = 20;

  bool tracing = true;
  bool placement = true;
  bool promotion = true;
  Seconds max_bonus = std::chrono::days{4};

  double probe_percent = 1;
  Seconds probe_allowance = std::chrono::hours{1};
  Seconds probe_min_work{120};
  Seconds probe_max_time{30};
  std::uint32_t probe_max_nodes = 64;
  Seconds probe_max_age = std::chrono::days{14};
  std::string probe_user = "skelcast";
  std::string probe_qos;
  std::filesystem::path probe_scratch;
  std::string mpi = "pmix";
  std::string mpi_for_mpich = "pmi2";
  std::vector<std::string> mpi_owners;
  std::uint32_t survey_parallel = 32;

  std::uint32_t cache_mib = 4096;
  std::uint32_t user_quota_mib = 256;
  Seconds retention = std::chrono::days{90};

  bool operator==(const Settings&) const = default;

  [[nodiscard]] bool covers_partition(std::string_view name) const;
  [[nodiscard]] std::filesystem::path snapshot_file() const { return state_dir / "snapshot"; }
  /// Its directory belongs to SlurmUser.
  [[nodiscard]] std::filesystem::path job_index_file() const { return state_dir / "slurmctld" / "jobs"; }
  [[nodiscard]] std::filesystem::path cache_dir() const { return state_dir / "cache"; }
};

/// By one of the scope's lists, which admits all while it is empty, and its exclusions.
[[nodiscard]] bool admits(const std::vector<std::string>& scope, const std::vector<std::string>& excluded,
                          std::string_view name);

struct ParsedSettings {
  Settings settings;
  /// One sentence for each bad or unknown item, which names it.
  std::vector<std::string> problems;
};

[[nodiscard]] ParsedSettings parse_settings(std::string_view priority_parameters);

struct SettingDescription {
  /// With its `skelcast_` prefix.
  std::string name;
  std::string value;
  std::string_view meaning;
};

/// Every setting, with the value that it has in `settings`.
[[nodiscard]] std::vector<SettingDescription> describe_settings(const Settings& settings);

}  // namespace skelcast::core
