// What `skelcast simulate` prints: each policy's figures, and who gains and who pays.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/output.hpp"
#include "simulator/catalogue.hpp"

namespace skelcast::cli::simulation {

struct PolicyResult {
  const simulator::NamedPolicy* policy;
  simulator::Metrics metrics;
};

struct Report {
  const simulator::JobLog& log;
  const simulator::Workload& workload;
  std::vector<PolicyResult> results;
  /// Under `easy`, whether or not that is among the results.
  simulator::Metrics stock;
  /// Empty for a log without start times.
  std::optional<simulator::Metrics> logged;
  std::vector<std::string> warnings;
  bool modelled = false;
  bool has_opt_out = false;
};

/// A single result is the document itself, and several are its `policies`.
[[nodiscard]] nlohmann::json json_of(const Report& report);

[[nodiscard]] Table table_of(const Report& report);

/// What follows the table, for people.
void print_discussion(const Report& report, const Output& output);

/// The rows of the log that are not simulated, by reason. No count is zero.
[[nodiscard]] std::map<std::string, std::size_t> rows_left_out(const simulator::JobLog& log,
                                                               const simulator::Workload& workload);

}  // namespace skelcast::cli::simulation
