#include "cli/report/page.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <cmath>

#include "cli/answer_fields.hpp"
#include "cli/report/charts.hpp"
#include "cli/report/summary.hpp"
#include "core/hostlist.hpp"

namespace skelcast::cli::report {
namespace {

using nlohmann::json;

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Skelcast report</title>
<style>
:root { color-scheme: light dark; --ink: #1c2430; --faint: #5b6675; --rule: #dde2e8; --paper: #fff }
@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --faint: #9aa5b4; --rule: #333b47; --paper: #14181f } }
body { font: 15px/1.5 system-ui, sans-serif; color: var(--ink); background: var(--paper);
       max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { margin-bottom: 0 }
h2 { margin: 2.2rem 0 .3rem; font-size: 1.2rem }
p { color: var(--faint); margin: .3rem 0 .8rem }
.table { overflow-x: auto; margin-bottom: 1rem }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .3rem .8rem; border-bottom: 1px solid var(--rule); vertical-align: top }
td { overflow-wrap: break-word; max-width: 26rem }
dt { font-weight: 600; margin-top: .5rem } dd { margin: 0; color: var(--faint) }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(18rem, 1fr)); gap: 1rem }
svg text { font-size: 13px; fill: var(--faint) }
.probe { color: #0a7fc2 } .model { color: #d9730d } .history { color: #8e68c9 }
.grid { stroke: var(--rule) }
.ideal { stroke: var(--faint); stroke-dasharray: 5 4 }
.interval { stroke: currentColor; opacity: .3 }
circle { fill: currentColor; opacity: .75 }
polyline { fill: none; stroke: currentColor; stroke-width: 2 }
</style></head><body>
)";

constexpr std::string_view kWords = R"(<h2>Words</h2>
<dl>
<dt>Wait, turnaround<dd>From when a job was free to run until it started, and until it ended. A weighted wait counts each job by its core-hours.
<dt>Saved, lost<dd>Summed over the jobs that start sooner with Skelcast, and over those that start later.
<dt>Shadow, active<dd>In shadow mode Skelcast only records what it would change. In active mode it changes it.
<dt>Watched<dd>Measured from outside while it ran, which can give a skeleton: a few seconds of the same kind of work.
<dt>Class, survey<dd>Nodes that perform alike, and the short jobs that find that out. An outlier is slower than its class, and the spread is how far the others differ.
<dt>Probe, budget<dd>A replay of a skeleton on one class, and the node time that those may use.
<dt>Placed<dd>Kept to the class where it should finish first.
<dt>Promotion, blocked job<dd>A start in the gap before a job that waits for more nodes, by one that should end in time although its limit is longer.
<dt>Source<dd>What a prediction rests on: a probe, a model of the work, or the history of earlier runs.
<dt>Bound, interval<dd>Nine jobs in ten should end before the 90% bound, and as many inside the 90% interval.
<dt>Site factor, reservation, contract<dd>Priority that Skelcast adds; its hold on a blocked job's start; a running job's agreement with its prediction.
</dl>
)";

std::string escaped(const std::string& text) {
  return boost::property_tree::xml_parser::encode_char_entities(printable(text));
}

struct Cell {
  std::string text;
  /// From 0 to 1.
  double shade = 0;
};

using Row = std::vector<Cell>;

std::string table(const std::vector<std::string>& header, const std::vector<Row>& rows) {
  std::string html = R"(<div class="table"><table><tr>)";
  for (const std::string& name : header) html += fmt::format("<th>{}</th>", name);
  html += "</tr>\n";
  for (const Row& row : rows) {
    html += "<tr>";
    for (const Cell& cell : row) {
      html += cell.shade > 0 ? fmt::format(R"css(<td style="background: rgb(217 115 13 / {:.2f})">)css",
                                           0.6 * cell.shade)
                             : "<td>";
      html += escaped(cell.text) + "</td>";
    }
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
}

std::string section(std::string_view heading, const std::string& note, const std::string& body = "") {
  return fmt::format("<h2>{}</h2>\n<p>{}</p>\n{}", heading, escaped(note), body);
}

std::string summary_sections(const json& data) {
  std::string html;
  for (const Section& part : summary_of(data)) {
    std::string body;
    for (const Table& each : part.tables) {
      std::vector<Row> rows;
      for (const std::vector<std::string>& cells : each.rows)
        std::ranges::transform(cells, std::back_inserter(rows.emplace_back()),
                               [](const std::string& text) { return Cell{text}; });
      body += table(each.header, rows);
    }
    html += section(part.heading, part.note, body);
  }
  return html;
}

std::string plots_section(const json& data) {
  constexpr std::string_view kHeading = "Predicted against actual";
  std::vector<Point> points;
  for (const json& point : data.at("points")) {
    points.push_back({point.at("job"), escaped(point.at("source")), point.at("predicted_seconds"),
                      point.at("low_seconds"), point.at("high_seconds"), point.at("elapsed_seconds"),
                      point.at("quantile")});
  }
  if (points.empty()) return section(kHeading, "No job with a prediction has completed in this period.");
  const std::string note = fmt::format(
      "The latest {} completed jobs that had a prediction. Both plots follow the dashed line when all is "
      "well; a curve below it means bounds that are too tight.",
      points.size());
  constexpr std::string_view kLegend =
      R"(<p><b class="probe">&#9679; probe</b> &ensp; <b class="model">&#9679; model</b> &ensp; )"
      R"(<b class="history">&#9679; history</b></p>)";
  return section(kHeading, note,
                 fmt::format(R"({}<div class="plots">{}{}</div>)", kLegend, scatter_chart(points),
                             coverage_chart(points)));
}

std::string coverage_section(const json& data) {
  std::vector<Row> rows;
  for (const json& row : data.at("sources")) {
    rows.push_back({{field::text(row.at("source"))},
                    {field::text(row.at("jobs"))},
                    {field::percent(row.at("accuracy"))},
                    {field::percent(row.at("median_error"))},
                    {field::percent(row.at("coverage_90"))},
                    {field::percent(row.at("interval_coverage"))}});
  }
  return section(
      "Accuracy and interval coverage",
      "Accuracy is the mean of shorter / longer. The answer is what scheduling used. The last two rows "
      "need no Skelcast: the user's own limit, and the mean of their last two jobs.",
      table({"Source", "Jobs", "Accuracy", "Median error", "Under the 90% bound", "In the 90% interval"},
            rows));
}

Cell link_cell(const json& link) {
  if (link.is_null()) return {"not measured"};
  const double microseconds = 1e6 * link.at("latency_seconds").get<double>();
  constexpr double kDecadesShaded = 3;
  return {fmt::format("{:.1f} \u00b5s, {:.0f} MB/s", microseconds,
                      link.at("bytes_per_second").get<double>() / 1e6),
          std::clamp(std::log10(1 + microseconds) / kDecadesShaded, 0.0, 1.0)};
}

std::string classes_section(const json& nodes) {
  if (nodes.at("classes").empty()) return section("Node classes", "No node has been surveyed yet.");
  std::vector<Row> classes;
  std::vector<Row> latencies;
  for (const json& node_class : nodes.at("classes")) {
    const Cell name{field::text(node_class.at("class"))};
    classes.push_back({name,
                       {core::compress_hostlist(node_class.at("nodes"))},
                       {fmt::format("{:.2f}", node_class.at("speed").get<double>())},
                       {field::percent(node_class.at("spread"))},
                       {core::compress_hostlist(node_class.at("outliers"))},
                       {field::text(node_class.at("hardware"))},
                       {field::text(node_class.at("distinction"))}});
    latencies.push_back({name, link_cell(node_class.at("within_node")),
                         link_cell(node_class.at("between_nodes")),
                         link_cell(node_class.at("beyond_class"))});
  }
  return section(
             "Node classes", "Speed is relative to the fastest class.",
             table({"Class", "Nodes", "Speed", "Spread", "Outliers", "Hardware", "Set apart by"}, classes)) +
         section("Latency map", "Between two MPI ranks, as surveyed. Stronger colour is higher latency.",
                 table({"Class", "Within a node", "Within the class", "To other classes"}, latencies));
}

std::string probes_section(const json& status) {
  const json& probes = status.at("probes");
  if (probes.at("finished").is_null()) return section("Probe cost", "Hidden by PrivateData=jobs.");
  const Row row{{field::text(probes.at("finished"))},
                {field::text(probes.at("failed"))},
                {field::duration(probes.at("cost_node_seconds"))},
                {field::duration(probes.at("budget_node_seconds"))}};
  return section(
      "Probe cost",
      "For the whole cluster, since the daemon started at " + field::instant(status.at("started")) + ".",
      table({"Finished", "Failed", "Node time used", "Budget left"}, {row}));
}

std::string changes_section(const json& changes) {
  constexpr std::string_view kHeading = "What was changed, and what shadow mode would have changed";
  if (changes.at("kinds").empty()) return section(kHeading, "Nothing in this period.");
  std::vector<Row> kinds;
  for (const json& kind : changes.at("kinds")) {
    kinds.push_back({{field::text(kind.at("kind"))},
                     {field::text(kind.at("applied"))},
                     {field::text(kind.at("withheld"))}});
  }
  std::string body = table({"Action", "Jobs changed", "Jobs it would have changed"}, kinds);
  std::vector<Row> withheld;
  for (const json& action : changes.at("withheld")) {
    withheld.push_back({{field::text(action.at("job"))},
                        {field::instant(action.at("time"))},
                        {field::text(action.at("kind"))},
                        {field::text(action.at("after"))},
                        {field::text(action.at("reason"))}});
  }
  if (!withheld.empty()) body += table({"Job", "Time", "Withheld action", "Value", "Reason"}, withheld);
  return section(kHeading, fmt::format("Among the latest {} jobs.", field::text(changes.at("jobs_searched"))),
                 body);
}

}  // namespace

std::string page(const json& data) {
  const json& status = data.at("status");
  const std::string scope =
      fmt::format("Jobs of {} in the {} days before {}. Skelcast {}, in {} mode.",
                  data.at("user").is_null() ? "all users" : field::text(data.at("user")),
                  field::text(data.at("days")), field::instant(data.at("generated")),
                  field::text(status.at("version")), field::text(status.at("mode")));
  return fmt::format("{}<h1>Skelcast report</h1>\n<p>{}</p>\n", kHead, escaped(scope)) +
         summary_sections(data) + plots_section(data) + coverage_section(data) +
         classes_section(data.at("nodes")) + probes_section(status) + changes_section(data.at("changes")) +
         std::string{kWords} + "</body></html>\n";
}

}  // namespace skelcast::cli::report
