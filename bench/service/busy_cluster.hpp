// A private cluster on which every new job waits, and is predicted.
#pragma once

#include <array>
#include <nlohmann/json.hpp>

#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::bench {

inline constexpr std::array<std::string_view, 5> kAccounts{"uucp", "games", "man", "lp", "mail"};
inline constexpr int kJobNames = 20;

/// Takes every node, so that what is submitted afterwards waits, as on a busy cluster.
void fill_the_nodes(const test::Cluster& cluster);

/// Gives every user and job name a past, so that the daemon has a prediction to make for each job.
void import_history(const test::Cluster& cluster);

[[nodiscard]] nlohmann::json daemon_status(const test::Cluster& cluster);

}  // namespace skelcast::bench
