#include "cli/doctor/slurm_facts.hpp"

#include <unistd.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>
#include <sstream>

#include "core/hostlist.hpp"
#include "core/process.hpp"

namespace skelcast::cli::doctor {
namespace {

using Row = std::vector<std::string>;

std::optional<std::string> printed_by(std::vector<std::string> words) {
  core::Command command{std::move(words)};
  command.words.insert(command.words.begin(), "/usr/bin/env");
  for (char** variable = environ; *variable != nullptr; ++variable)
    command.environment.emplace_back(*variable);
  try {
    return core::run_as(core::UserId{::geteuid()}, command, "", {.time = std::chrono::seconds{15}});
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

std::optional<std::vector<Row>> sacctmgr_rows(Row query, const std::string& columns) {
  query.insert(query.begin(), {"sacctmgr", "--noheader", "--parsable2", "show"});
  query.push_back("format=" + columns);
  const auto printed = printed_by(std::move(query));
  if (!printed) return std::nullopt;
  const std::size_t width = core::comma_separated(columns).size();
  std::vector<Row> rows;
  std::istringstream lines(*printed);
  for (std::string line; std::getline(lines, line);)
    boost::split(rows.emplace_back(), line, boost::is_any_of("|")).resize(width);
  return rows;
}

}  // namespace

std::string value_of(const Keys& keys, const std::string& key) {
  const auto found = keys.find(key);
  return found != keys.end() ? found->second : "";
}

std::string installed_slurm_version() {
  // It prints "slurm-wlm 22.05.8".
  std::istringstream words(printed_by({"scontrol", "--version"}).value_or(""));
  std::string package;
  std::string version;
  words >> package >> version;
  return version;
}

std::optional<Keys> running_configuration() {
  std::istringstream lines(printed_by({"scontrol", "show", "config"}).value_or(""));
  Keys keys;
  for (std::string line; std::getline(lines, line);) {
    const auto equals = line.find(" = ");
    if (equals == std::string::npos) continue;
    const std::string value = boost::trim_copy(line.substr(equals + 3));
    keys[boost::trim_copy(line.substr(0, equals))] = value == "(null)" ? "" : value;
  }
  return keys.empty() ? std::nullopt : std::optional(keys);
}

std::vector<Keys> running_partitions() {
  std::istringstream lines(printed_by({"scontrol", "--all", "--oneliner", "show", "partition"}).value_or(""));
  std::vector<Keys> partitions;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("PartitionName=")) continue;
    Keys& keys = partitions.emplace_back();
    std::istringstream words(line);
    for (std::string word; words >> word;) {
      const auto equals = word.find('=');
      if (equals != std::string::npos && !word.ends_with("=(null)"))
        keys[word.substr(0, equals)] = word.substr(equals + 1);
    }
  }
  return partitions;
}

std::optional<Accounting> stored_accounting(const std::string& cluster, const std::string& user) {
  const auto associations =
      sacctmgr_rows({"association", "cluster=" + cluster}, "account,user,parentname,qos,defaultqos");
  if (!associations) return std::nullopt;
  const auto qos = sacctmgr_rows({"qos"}, "name,usagefactor,preemptmode,preempt");
  const auto users = sacctmgr_rows({"user", "name=" + user}, "defaultaccount");
  if (!qos || !users) return std::nullopt;

  Accounting accounting{.default_account = users->empty() ? "" : users->front().front()};
  for (const Row& row : *associations)
    accounting.associations.push_back({row[0], row[1], row[2], core::comma_separated(row[3]), row[4]});
  for (const Row& row : *qos) accounting.qos[row[0]] = {std::strtod(row[1].c_str(), nullptr), row[2], row[3]};
  return accounting;
}

}  // namespace skelcast::cli::doctor
