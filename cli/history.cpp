// skelcast history import: reads a job log here, with the caller's rights, and sends the daemon its outcomes.
#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"
#include "cli/log_source.hpp"
#include "core/account.hpp"
#include "simulator/log/job_log.hpp"
#include "skeleton_cache/records.hpp"

namespace skelcast::cli::history_command {
namespace {

using nlohmann::json;

/// Each batch is one transaction, during which the daemon's own writes wait.
constexpr std::size_t kJobsInABatch = 10'000;
constexpr std::size_t kUnknownUsersNamed = 5;

/// Jobs that end in the same second stay together, which is how the cache tells new ones from known ones.
std::size_t batch_size(std::span<const core::Outcome> rest) {
  std::size_t size = std::min(kJobsInABatch, rest.size());
  while (size < rest.size() && rest[size].ended == rest[size - 1].ended) ++size;
  return size;
}

/// Returns the number that were new.
std::size_t send_outcomes(std::span<const core::Outcome> outcomes) {
  std::size_t imported = 0;
  Progress progress;
  for (auto rest = outcomes; !rest.empty();) {
    progress.show(fmt::format("importing job {} of {}", outcomes.size() - rest.size() + 1, outcomes.size()));
    const auto batch = rest.first(batch_size(rest));
    const DaemonAnswer answer =
        exchange_with_daemon("history.import", json::object(), skeleton_cache::encode(batch));
    imported += answer.document.at("imported").get<std::size_t>();
    rest = rest.subspan(batch.size());
  }
  return imported;
}

std::string some_of(const std::vector<std::string>& names) {
  const auto named = std::span(names).first(std::min(names.size(), kUnknownUsersNamed));
  return fmt::format("'{}'{}", fmt::join(named, "', '"), named.size() < names.size() ? " and others" : "");
}

int import_log(const LogSource& source, const std::optional<std::string>& only_user, const Output& output) {
  simulator::JobLog log = source.read();
  for (const std::string& warning : log.warnings) fmt::print(stderr, "skelcast: warning: {}\n", warning);
  if (only_user && !core::find_user(*only_user)) {
    throw UsageError(fmt::format("there is no user named '{}'", *only_user));
  }
  if (only_user) std::ranges::fill(log.users, *only_user);
  std::vector<std::string> unknown;
  const auto outcomes =
      simulator::outcomes_of(log, [&](const std::string& name) -> std::optional<core::UserId> {
        if (const auto user = core::find_user(name)) return user;
        unknown.push_back(name);
        return std::nullopt;
      });
  if (outcomes.empty()) {
    throw std::runtime_error(
        fmt::format("{}: it names no user with an account here. Export the log "
                    "with a User or UID column, or give its jobs to one user with --as",
                    source.name()));
  }
  const std::size_t imported = send_outcomes(outcomes);
  const json summary{{"imported", imported},      {"already_known", outcomes.size() - imported},
                     {"unfinished", log.skipped}, {"rows_left_out", log.passed_over},
                     {"warnings", log.warnings},  {"without_account", log.jobs.size() - outcomes.size()},
                     {"unknown_users", unknown}};
  if (output.json) {
    print_json(summary);
    return 0;
  }
  std::vector<std::string> other_rows;
  other_rows.reserve(log.passed_over.size());
  for (const auto& [reason, rows] : log.passed_over)
    other_rows.push_back(fmt::format("{}: {}", reason, rows));
  field::print_facts({{"Imported", field::text(summary.at("imported"))},
                      {"Already known", field::text(summary.at("already_known"))},
                      {"Never ran or not ended", field::text(summary.at("unfinished"))},
                      {"Other rows left out", fmt::format("{}", fmt::join(other_rows, ", "))},
                      {"Of users with no account", field::text(summary.at("without_account"))},
                      {"Users with no account", unknown.empty() ? "" : some_of(unknown)}},
                     output);
  return 0;
}

void declare(Options& options) {
  const std::vector<std::string> examples{"skelcast history import",
                                          "skelcast history import jobs.txt --timezone Europe/Berlin"};
  Options importing = options.subcommand("import", "Learn from a site's past jobs (administrators)");
  const LogSource source(importing);
  const auto user = importing.option<std::string>("--as", "Count every job as this user's");
  importing.examples(examples);
  importing.runs([=](const Output& output) { return import_log(source, *user, output); });
  options.examples(examples);
}

const Command kCommand{Group::daemon, "history", "Manage the history of finished jobs", declare};

}  // namespace
}  // namespace skelcast::cli::history_command
