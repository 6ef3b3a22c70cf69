// Whether a job is still among those that the site lets Skelcast touch. job_submit asked only once.
#pragma once

#include <string>
#include <unordered_map>

#include "core/account.hpp"
#include "core/cluster_state.hpp"
#include "core/settings.hpp"

namespace skelcast::daemon {

/// Serves one pass, and looks each user's name up once.
class Scope {
 public:
  explicit Scope(const core::Settings& settings) : settings_(settings) {}

  [[nodiscard]] bool covers(const core::SlurmJob& job) {
    const auto [name, is_new] = names_.try_emplace(job.user);
    if (is_new && !settings_.users.empty()) name->second = core::user_name(job.user);
    return settings_.covers(job.partitions, job.account, name->second);
  }

 private:
  const core::Settings& settings_;
  std::unordered_map<core::UserId, std::string> names_;
};

}  // namespace skelcast::daemon
