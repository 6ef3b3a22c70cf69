// What Slurm's commands say of the cluster. They are used because libslurm ends the process on a broken
// slurm.conf. Each is given a few seconds, and one that fails gives nothing.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace skelcast::cli::doctor {

/// Values by Slurm's own names for them.
using Keys = std::map<std::string, std::string>;

/// Empty for a key that is absent.
[[nodiscard]] std::string value_of(const Keys& keys, const std::string& key);

struct Association {
  std::string account;
  /// Empty in the account's own association, which alone has a parent.
  std::string user;
  std::string parent;
  std::vector<std::string> qos;
  std::string default_qos;
};

struct Qos {
  double usage_factor = 1;
  std::string preempt_mode;
  /// The others that it may preempt.
  std::string preempts;
};

struct Accounting {
  std::vector<Association> associations;
  std::map<std::string, Qos> qos;
  /// Of the user who was asked about.
  std::string default_account;
};

/// Empty when Slurm's commands are not installed.
[[nodiscard]] std::string installed_slurm_version();

[[nodiscard]] std::optional<Keys> running_configuration();
[[nodiscard]] std::vector<Keys> running_partitions();
[[nodiscard]] std::optional<Accounting> stored_accounting(const std::string& cluster,
                                                          const std::string& user);

}  // namespace skelcast::cli::doctor
