// Reads `sacct --json`. Only one job at a time is held as JSON, since a job takes kilobytes in that form.
#include <fmt/format.h>

#include <array>
#include <deque>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "simulator/log/fields.hpp"
#include "simulator/log/formats.hpp"

namespace skelcast::simulator::log {
namespace {

using nlohmann::json;

constexpr int kMaxJsonNesting = 64;

struct JsonField {
  std::string_view title;
  const char* path;
};

constexpr auto kJsonFields = std::to_array<JsonField>({
    {"JobID", "/job_id"},
    {"User", "/user"},
    {"UserName", "/association/user"},
    {"JobName", "/name"},
    {"Partition", "/partition"},
    {"Account", "/account"},
    {"WorkDir", "/working_directory"},
    {"Cluster", "/cluster"},
    {"State", "/state/current"},
    {"Submit", "/time/submission"},
    {"Eligible", "/time/eligible"},
    {"Start", "/time/start"},
    {"End", "/time/end"},
    {"ElapsedRaw", "/time/elapsed"},
    {"TimelimitRaw", "/time/limit"},
    {"NNodes", "/allocation_nodes"},
    {"AllocTRES", "/tres/allocated"},
    {"ReqCPUS", "/required/CPUs"},
});

/// Newer versions of Slurm wrap a number in an object, and list a state with its flags.
std::string scalar_text(const json& value) {
  const json* plain = &value;
  if (value.is_array() && !value.empty()) plain = &value.front();
  if (value.is_object() && value.value("set", true) && !value.value("infinite", false))
    plain = &value.at("number");
  if (plain->is_string()) return plain->get<std::string>();
  // Slurm's NO_VAL and INFINITE.
  const bool is_unset = *plain == 0xfffffffeU || *plain == 0xffffffffU;
  return plain->is_number() && !is_unset ? plain->dump() : "";
}

std::string tres_text(const json& list) {
  std::string text;
  for (const json& item : list) {
    const std::string name = scalar_text(item.value("name", json{}));
    text += fmt::format("{}{}{}={},", scalar_text(item.at("type")), name.empty() ? "" : "/", name,
                        scalar_text(item.at("count")));
  }
  return text;
}

Row json_row(const json& job, std::span<const Column> columns, std::size_t number) {
  if (!job.contains("time")) {
    throw std::runtime_error(fmt::format(
        "job {} of the JSON has no \"time\"; give the output of sacct --json, not of squeue or scontrol",
        number));
  }
  Row row;
  for (const JsonField& field : kJsonFields) {
    const Meaning meaning = columns[row.size()].meaning;
    const json::json_pointer path(field.path);
    std::string& text = row.emplace_back();
    if (job.contains(path))
      text = meaning == Meaning::tres ? tres_text(job.at(path)) : scalar_text(job.at(path));
    const bool is_instant =
        meaning == Meaning::eligible || meaning == Meaning::start || meaning == Meaning::end;
    if (is_instant && text == "0") text.clear();
  }
  check_row(columns, row, fmt::format("job {} of the JSON", number));
  return row;
}

std::deque<Row> json_rows(std::string_view text, std::span<const Column> columns) {
  std::deque<Row> rows;
  bool in_jobs = false;
  const auto take_job = [&](int depth, json::parse_event_t event, json& parsed) {
    if (depth > kMaxJsonNesting) {
      throw std::runtime_error(
          fmt::format("its JSON nests more than {} deep; give the output of sacct --json", kMaxJsonNesting));
    }
    if (depth == 1 && event == json::parse_event_t::key) in_jobs = parsed == "jobs";
    if (!in_jobs || depth != 2 || event != json::parse_event_t::object_end) return true;
    rows.push_back(json_row(parsed, columns, rows.size() + 1));
    return false;
  };
  try {
    if (json::parse(text, take_job).contains("jobs")) return rows;
  } catch (const json::exception& error) {
    throw std::runtime_error(
        fmt::format("its JSON is damaged ({:.200}); dump it again with sacct --json", error.what()));
  }
  throw std::runtime_error("it is JSON without a list of \"jobs\"; give the output of sacct --json");
}

}  // namespace

JobLog read_sacct_json(std::string_view text, std::string_view cluster) {
  std::vector<Column> columns;
  columns.reserve(kJsonFields.size());
  for (const JsonField& field : kJsonFields) columns.push_back(column_titled(field.title));
  std::deque<Row> rows = json_rows(text, columns);
  const auto next = [&]() -> std::optional<Row> {
    if (rows.empty()) return std::nullopt;
    Row row = std::move(rows.front());
    rows.pop_front();
    return row;
  };
  return read_accounting({columns, next}, cluster);
}

}  // namespace skelcast::simulator::log
