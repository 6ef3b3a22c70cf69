// What `skelcast explain` and `scontrol` say about a job, for tests that wait on the daemon.
#pragma once

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::test {

/// Null until the daemon has a record of the job.
inline nlohmann::json explain(const Cluster& cluster, core::JobId job, std::string_view user = kUser) {
  const Finished asked = cluster.run("skelcast explain --json " + text(job), user);
  return asked.status == 0 ? nlohmann::json::parse(asked.out) : nlohmann::json{};
}

/// Gives the job's record once it meets the condition.
template <class Condition>
nlohmann::json wait_for_record(const Cluster& cluster, core::JobId job, std::string_view what,
                               const Condition& holds, std::string_view user = kUser) {
  nlohmann::json record;
  wait_until(what, [&] {
    record = explain(cluster, job, user);
    return !record.is_null() && holds(record);
  });
  return record;
}

inline nlohmann::json wait_for_outcome(const Cluster& cluster, core::JobId job,
                                       std::string_view user = kUser) {
  const auto has_elapsed = [](const nlohmann::json& record) {
    return !record.at("elapsed_seconds").is_null();
  };
  return wait_for_record(cluster, job, "the daemon has the job's outcome", has_elapsed, user);
}

/// For checking that something does not happen, or that the snapshot has caught up.
inline void let_passes_go_by(const Cluster& cluster) {
  const auto passes = [&] { return std::stoi(cluster.ask("skelcast status --json | jq .passes", "root")); };
  const int enough = passes() + 3;
  wait_until("the daemon has made a few passes", [&] { return passes() >= enough; });
}

/// How many entries of a list have this value in that field.
inline long count_with(const nlohmann::json& list, const char* field, const nlohmann::json& value) {
  return std::count_if(list.begin(), list.end(), [&](const auto& entry) { return entry.at(field) == value; });
}

}  // namespace skelcast::test
