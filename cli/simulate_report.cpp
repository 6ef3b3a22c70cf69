#include "cli/simulate_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

namespace skelcast::cli::simulation {
namespace {

using simulator::GroupMetrics;
using simulator::Metrics;

/// Those that used most come first.
std::vector<core::Digest> named_accounts(const Report& report) {
  std::vector<core::Digest> accounts;
  for (const auto& [account, group] : report.stock.by_account) {
    if (report.log.accounts.contains(account)) accounts.push_back(account);
  }
  std::ranges::stable_sort(
      accounts, {}, [&](const core::Digest& each) { return -report.stock.by_account.at(each).core_hours; });
  return accounts;
}

nlohmann::json json_of_group(const char* key, std::string_view name, const GroupMetrics& group) {
  return {{key, name},
          {"jobs", group.jobs},
          {"core_hours", group.core_hours},
          {"mean_bounded_slowdown", group.mean_bounded_slowdown},
          {"mean_wait_seconds", group.mean_wait.count()},
          {"weighted_mean_wait_seconds", group.weighted_mean_wait.count()}};
}

nlohmann::json logged_wait(const Report& report, core::Seconds Metrics::*figure) {
  return report.logged ? nlohmann::json((*report.logged.*figure).count()) : nlohmann::json();
}

nlohmann::json json_of_policy(const Report& report, const PolicyResult& result) {
  const Metrics& metrics = result.metrics;
  nlohmann::json by_size = nlohmann::json::array();
  for (std::size_t size = 0; size < simulator::kSizeNames.size(); ++size)
    by_size.push_back(json_of_group("size", simulator::kSizeNames.at(size), metrics.by_size.at(size)));
  nlohmann::json by_account = nlohmann::json::array();
  for (const core::Digest& account : named_accounts(report))
    by_account.push_back(
        json_of_group("account", report.log.accounts.at(account), metrics.by_account.at(account)));
  return {{"policy", result.policy->name},
          {"jobs", metrics.jobs},
          {"mean_bounded_slowdown", metrics.mean_bounded_slowdown},
          {"mean_wait_seconds", metrics.mean_wait.count()},
          {"weighted_mean_wait_seconds", metrics.weighted_mean_wait.count()},
          {"logged_mean_wait_seconds", logged_wait(report, &Metrics::mean_wait)},
          {"opted_out_mean_wait_seconds", metrics.opted_out_mean_wait.count()},
          {"total_wait_seconds", std::llround(metrics.total_wait.count())},
          {"max_wait_seconds", std::llround(metrics.max_wait.count())},
          {"mean_turnaround_seconds", metrics.mean_turnaround.count()},
          {"accuracy", metrics.accuracy},
          {"weighted_accuracy", metrics.weighted_accuracy},
          {"coverage_90", metrics.coverage_90},
          {"bound_90_over_runtime", metrics.bound_90_over_runtime},
          {"promotions", metrics.promotions},
          {"broken_promotions", metrics.broken_promotions},
          {"by_size", by_size},
          {"by_account", by_account}};
}

std::string change_in(core::Seconds before, core::Seconds after) {
  if (before == after) return "0%";
  return before > core::Seconds{0} ? fmt::format("{:+.0f}%", 100 * (after / before - 1)) : "more";
}

void print_who_pays(const Report& report, const PolicyResult& result, const Output& output) {
  constexpr std::size_t kAccountsOfEachKind = 5;
  Table table{.header = {"Group", "Jobs", "CoreHours", "EasyWait", "MeanWait", "Change", "WeightedChange"}};
  const auto add = [&](const std::string& name, const GroupMetrics& before, const GroupMetrics& after) {
    if (before.jobs == 0) return;
    table.rows.push_back({name, std::to_string(before.jobs), fmt::format("{:.0f}", before.core_hours),
                          core::format_duration(before.mean_wait), core::format_duration(after.mean_wait),
                          change_in(before.mean_wait, after.mean_wait),
                          change_in(before.weighted_mean_wait, after.weighted_mean_wait)});
  };
  for (std::size_t size = 0; size < simulator::kSizeNames.size(); ++size) {
    add(fmt::format("size {}", simulator::kSizeNames.at(size)), report.stock.by_size.at(size),
        result.metrics.by_size.at(size));
  }

  std::vector<core::Digest> accounts = named_accounts(report);
  const auto added_wait = [&](const core::Digest& account) {
    const GroupMetrics& before = report.stock.by_account.at(account);
    return (result.metrics.by_account.at(account).weighted_mean_wait - before.weighted_mean_wait).count() *
           before.core_hours;
  };
  if (accounts.size() > 2 * kAccountsOfEachKind) {
    std::ranges::stable_sort(accounts.begin() + kAccountsOfEachKind, accounts.end(), std::greater{},
                             added_wait);
    accounts.resize(2 * kAccountsOfEachKind);
  }
  for (const core::Digest& account : accounts) {
    add("account " + printable(report.log.accounts.at(account)), report.stock.by_account.at(account),
        result.metrics.by_account.at(account));
  }
  fmt::print("\nWho gains and who pays under {}, by share of the machine{}:\n\n", result.policy->name,
             accounts.empty() ? "" : ", and the accounts that use most or pay most");
  output.print(table);
}

}  // namespace

nlohmann::json json_of(const Report& report) {
  nlohmann::json document = nlohmann::json::object();
  if (report.results.size() == 1) {
    document = json_of_policy(report, report.results.front());
  } else {
    for (const PolicyResult& result : report.results)
      document["policies"].push_back(json_of_policy(report, result));
  }
  const simulator::Workload& workload = report.workload;
  document["jobs"] = workload.jobs.size();
  document["left_out"] = report.log.skipped + workload.dropped;
  document["rows_left_out"] = rows_left_out(report.log, workload);
  document["limits_assumed"] = workload.limits_assumed;
  document["processors"] = workload.processors;
  document["gpus"] = workload.gpus;
  document["fair_share"] = workload.priority && workload.priority->fair_share > 0;
  document["modelled"] = report.modelled;
  document["logged_mean_wait_seconds"] = logged_wait(report, &Metrics::mean_wait);
  document["logged_weighted_mean_wait_seconds"] = logged_wait(report, &Metrics::weighted_mean_wait);
  document["logged_max_wait_seconds"] = logged_wait(report, &Metrics::max_wait);
  document["warnings"] = report.warnings;
  return document;
}

Table table_of(const Report& report) {
  Table table{.header = {"Policy", "Slowdown", "MeanWait", "MaxWait", "Turnaround", "Accuracy", "Coverage90",
                         "Promoted", "WeightedWait"}};
  for (const auto& [policy, metrics] : report.results) {
    table.rows.push_back(
        {std::string(policy->name), fmt::format("{:.1f}", metrics.mean_bounded_slowdown),
         core::format_duration(metrics.mean_wait), core::format_duration(metrics.max_wait),
         core::format_duration(metrics.mean_turnaround), fmt::format("{:.3f}", metrics.accuracy),
         fmt::format("{:.1f}%", 100 * metrics.coverage_90), std::to_string(metrics.promotions),
         core::format_duration(metrics.weighted_mean_wait)});
  }
  return table;
}

void print_discussion(const Report& report, const Output& output) {
  fmt::print("\n");
  if (const std::optional<Metrics>& logged = report.logged) {
    fmt::print("As logged: slowdown {:.1f}, mean wait {}, longest {}, weighted by core-hours {}\n",
               logged->mean_bounded_slowdown, core::format_duration(logged->mean_wait),
               core::format_duration(logged->max_wait), core::format_duration(logged->weighted_mean_wait));
  }
  for (const auto& [policy, metrics] : report.results) {
    fmt::print("{}: {}{}\n", policy->name, policy->summary,
               report.has_opt_out
                   ? "; jobs that opt out wait " + core::format_duration(metrics.opted_out_mean_wait)
                   : "");
  }
  for (const PolicyResult& result : report.results) {
    const std::string_view name = result.policy->name;
    if (name == "skelcast" || (report.results.size() == 1 && name != "easy"))
      print_who_pays(report, result, output);
  }
  for (const std::string& warning : report.warnings) fmt::print("\nWarning: {}.\n", warning);
}

std::map<std::string, std::size_t> rows_left_out(const simulator::JobLog& log,
                                                 const simulator::Workload& workload) {
  std::map<std::string, std::size_t> rows = log.passed_over;
  rows["never_ran_or_not_ended"] = log.skipped;
  rows["wider_than_the_machine"] = workload.too_wide;
  rows["no_runtime_or_limit"] = workload.dropped - workload.too_wide;
  std::erase_if(rows, [](const auto& entry) { return entry.second == 0; });
  return rows;
}

}  // namespace skelcast::cli::simulation
