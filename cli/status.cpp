// skelcast status and skelcast metrics: the daemon's health, for people and for Prometheus.
#include <fmt/core.h>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"

namespace skelcast::cli::status_command {
namespace {

using nlohmann::json;

std::string coverage_of(const json& coverage) {
  if (coverage.is_null() || coverage.at("jobs") == 0) return "";
  std::string text = "of " + field::text(coverage.at("jobs")) + " ended jobs";
  for (const char* service : {"predicted", "watched", "probed", "placed"})
    text += fmt::format(", {} {}", field::percent(coverage.at(service).at("share_of_jobs")), service);
  return text;
}

field::Facts facts_of(const json& status) {
  const auto at = [&](const char* group, const char* name) { return field::text(status.at(group).at(name)); };
  const json& probes = status.at("probes");
  const json& cache = status.at("cache");
  const std::string last_pass = fmt::format("{}, in {:.0f} ms", field::instant(status.at("last_pass")),
                                            1000 * status.at("last_pass_seconds").get<double>());
  // Under PrivateData=jobs, a user is given no figures about jobs.
  const bool is_private = status.at("jobs").at("pending").is_null();
  field::Facts facts{
      {"Version", field::text(status.at("version"))},
      {"Mode", field::text(status.at("mode"))},
      {"Health", status.at("healthy").get<bool>() ? "good" : "bad: " + field::text(status.at("trouble"))},
      {"Started", field::instant(status.at("started"))},
      {"Last pass", status.at("last_pass").is_null() ? "none yet" : last_pass},
      {"Jobs", is_private ? "hidden by PrivateData=jobs"
                          : fmt::format("{} pending, {} running, {} predicted", at("jobs", "pending"),
                                        at("jobs", "running"), at("jobs", "predicted"))},
      {"Coverage", coverage_of(status.at("coverage"))},
      {"Placements", field::text(status.at("placements"))},
      {"Promotions", field::text(status.at("promotions"))},
      {"Probes", is_private ? ""
                            : fmt::format("{} running, {} finished, {} failed", at("probes", "running"),
                                          at("probes", "finished"), at("probes", "failed"))},
      {"Probe node time",
       is_private ? ""
                  : fmt::format("{} used, {} left", field::duration(probes.at("cost_node_seconds")),
                                field::duration(probes.at("budget_node_seconds")))},
      {"Traces refused", field::text(status.at("traces_refused"))},
      {"Node classes",
       at("nodes", "classes") + (status.at("nodes").at("surveying").get<bool>() ? ", surveying" : "")},
      {"Unclassified nodes", at("nodes", "unclassified")},
      {"Cache", is_private ? ""
                           : fmt::format("{} of {}", field::size(cache.at("bytes")),
                                         field::size(cache.at("limit_bytes")))},
      {"Skeletons", at("cache", "skeletons")},
      {"Jobs in history", at("cache", "outcomes")},
      {"Damaged cache kept in", at("cache", "set_aside")}};
  for (const json& problem : status.at("setting_problems"))
    facts.emplace_back("Setting", field::text(problem));
  return facts;
}

Table settings_table(const json& status) {
  Table table{.header = {"Setting", "Value"}};
  for (const auto& [name, value] : status.at("settings").items())
    table.rows.push_back({name, field::text(value)});
  return table;
}

void declare_status(Options& options) {
  const auto settings = options.flag("--settings", "List the settings that the daemon is using");
  options.examples({"skelcast status", "skelcast status --settings"});
  options.runs([=](const Output& output) {
    const json status = ask_daemon("status");
    if (output.json) {
      print_json(status);
    } else if (*settings) {
      output.print(settings_table(status));
    } else {
      field::print_facts(facts_of(status), output);
    }
    return 0;
  });
}

void declare_metrics(Options& options) {
  options.examples({"skelcast metrics | grep probes"});
  options.runs([](const Output& output) {
    const json metrics = ask_daemon("metrics");
    output.json ? print_json(metrics) : fmt::print("{}", field::text(metrics.at("text")));
    return 0;
  });
}

const Command kStatus{Group::daemon, "status", "Show the daemon's health", declare_status};
const Command kMetrics{Group::daemon, "metrics", "Print the daemon's Prometheus metrics", declare_metrics};

}  // namespace
}  // namespace skelcast::cli::status_command
