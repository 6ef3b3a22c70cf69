#include "cli/report/summary.hpp"

#include <fmt/format.h>

#include "cli/answer_fields.hpp"

namespace skelcast::cli::report {
namespace {

using nlohmann::json;

std::string headline_of(const json& gain, bool is_active) {
  const double share = gain.at("turnaround_gain");
  std::string text = fmt::format(
      "With Skelcast the mean turnaround {} {:.0f}% {}, by a simulation of {} jobs that ran here. ",
      is_active ? "is" : "would have been", 100 * std::abs(share), share < 0 ? "longer" : "shorter",
      field::text(gain.at("jobs")));
  text += gain.at("resembles_what_happened").get<bool>()
              ? "Its waits are like the real ones."
              : "Its waits are unlike the real ones, so do not rely on it: it has no jobs outside the scope, "
                "GPUs, limits on users or outages.";
  if (!gain.at("has_classes").get<bool>())
    text += " All nodes were taken as one pool, so placement is not counted.";
  return text;
}

Section gain_section(const json& gain, bool is_active) {
  if (gain.is_null()) return {"The gain", "No job has run in this period."};
  Table waits{.header = {"Schedule", "Mean wait", "Weighted wait", "Longest wait", "Mean turnaround"}};
  for (const auto& [key, name] : {std::pair{"happened", "What happened"},
                                  {"without", "Simulated, without Skelcast"},
                                  {"with", "Simulated, with Skelcast"}}) {
    std::vector<std::string>& row = waits.rows.emplace_back(1, name);
    for (const char* figure :
         {"mean_wait_seconds", "weighted_mean_wait_seconds", "max_wait_seconds", "mean_turnaround_seconds"})
      row.push_back(field::duration(gain.at(key).at(figure)));
  }
  Table groups{.header = {"Who gains and who pays", "Jobs", "Waiting without", "Saved", "Lost"}};
  const auto add = [&](const std::string& name, const json& group) {
    groups.rows.push_back(
        {name, field::text(group.at("jobs")), field::duration(group.at("wait_without_seconds")),
         field::duration(group.at("saved_seconds")), field::duration(group.at("lost_seconds"))});
  };
  add("All jobs", gain);
  for (const json& group : gain.at("by_size"))
    add("Size " + field::text(group.at("name")) + " of the machine", group);
  for (const json& group : gain.at("by_account")) {
    if (!field::text(group.at("name")).empty()) add("Account " + field::text(group.at("name")), group);
  }
  return {"The gain", headline_of(gain, is_active), {waits, groups}};
}

Section reach_section(const json& status) {
  const json& coverage = status.at("coverage");
  Table table{.header = {"Jobs that were", "Of jobs", "Of core-hours", "Commonest reasons why not"}};
  for (const char* service : {"predicted", "watched", "probed", "placed"}) {
    const json& figures = coverage.at(service);
    table.rows.push_back({service, field::percent(figures.at("share_of_jobs")),
                          field::percent(figures.at("share_of_core_hours")), ""});
    for (const json& each : figures.at("reasons_why_not")) {
      if (!table.rows.back().back().empty()) table.rows.emplace_back(table.header.size());
      table.rows.back().back() =
          fmt::format("{}: {}", field::text(each.at("jobs")), field::text(each.at("reason")));
    }
  }
  return {"Coverage",
          fmt::format("Of the {} jobs of all users that have ended since the daemon started at {}.",
                      field::text(coverage.at("jobs")), field::instant(status.at("started"))),
          {table}};
}

Section promotions_section(const json& promotions) {
  if (promotions.empty()) return {"Promotions", "No promoted job has ended in this period."};
  Table table{.header = {"Job", "Started", "Predicted", "Elapsed", "Outcome", "Delay caused"}};
  for (const json& each : promotions) {
    table.rows.push_back({field::text(each.at("job")), field::instant(each.at("started")),
                          field::duration(each.at("predicted_seconds")),
                          field::duration(each.at("elapsed_seconds")), field::text(each.at("outcome")),
                          field::duration(each.at("delay_seconds"))});
  }
  return {"Promotions", "The delay is that of the blocked job.", {table}};
}

}  // namespace

std::vector<Section> summary_of(const json& data) {
  const json& status = data.at("status");
  std::vector<Section> sections;
  if (data.contains("gain")) sections.push_back(gain_section(data.at("gain"), status.at("mode") == "active"));
  if (!status.at("coverage").is_null()) sections.push_back(reach_section(status));
  sections.push_back(promotions_section(data.at("promotions")));
  return sections;
}

}  // namespace skelcast::cli::report
