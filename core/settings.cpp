#include "core/settings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>
#include <variant>

namespace skelcast::core {
namespace {

constexpr std::string_view kSettingPrefix = "skelcast_";
constexpr double kMinute = 60;
constexpr double kHour = 60 * kMinute;
constexpr double kDay = 24 * kHour;
constexpr double kLongestTime = 3650 * kDay;

using NameList = std::vector<std::string>;

struct SettingSpec {
  std::string_view name;
  std::variant<Mode Settings::*, bool Settings::*, std::uint32_t Settings::*, double Settings::*,
               Seconds Settings::*, std::string Settings::*, std::filesystem::path Settings::*,
               NameList Settings::*>
      field;
  std::string_view meaning;
  /// The allowed range of a number, or of a duration in seconds.
  double least = 0;
  double most = 0;
};

constexpr auto kSettingSpecs = std::to_array<SettingSpec>({
    {"mode", &Settings::mode, "off, shadow (predict and record only) or active"},
    {"partitions", &Settings::partitions, "Partitions that Skelcast may touch; empty means all"},
    {"accounts", &Settings::accounts, "Accounts that Skelcast may touch; empty means all"},
    {"users", &Settings::users, "Users whose jobs Skelcast may touch; empty means all"},
    {"qos", &Settings::qos, "QOS whose jobs Skelcast may touch; empty means all"},
    {"exclude_partitions", &Settings::exclude_partitions, "Partitions that Skelcast may not touch"},
    {"exclude_accounts", &Settings::exclude_accounts, "Accounts that Skelcast may not touch"},
    {"exclude_users", &Settings::exclude_users, "Users whose jobs Skelcast may not touch"},
    {"exclude_qos", &Settings::exclude_qos, "QOS whose jobs Skelcast may not touch"},
    {"state_dir", &Settings::state_dir, "The cache and the snapshot, on the controller's local disk"},
    {"spool_dir", &Settings::spool_dir, "Traces and probes, on a file system that all nodes share"},
    {"port", &Settings::port, "TCP port on which the daemon answers the CLI", 1, 65535},
    {"metrics_file", &Settings::metrics_file, "Prometheus text file to keep current; empty writes none"},
    {"interval", &Settings::interval, "Time between the daemon's passes over the queue", 0.2, kMinute},
    {"rpc_rate", &Settings::rpc_rate, "Most calls a second to slurmctld about single jobs", 1, 1000},
    {"tracing", &Settings::tracing, "Watch jobs, and trace their MPI launches"},
    {"placement", &Settings::placement, "Steer jobs to the class where they finish first"},
    {"promotion", &Settings::promotion, "Start jobs in gaps that their own limit would not fit"},
    {"max_bonus", &Settings::max_bonus, "Largest bonus for a short job, as time spent waiting", 0, 30 * kDay},
    {"probe_percent", &Settings::probe_percent, "Share of a day's node time that probes may use", 0, 100},
    {"probe_allowance", &Settings::probe_allowance, "Node time that probes may use at once", 0, 365 * kDay},
    {"probe_min_work", &Settings::probe_min_work, "Least computing outside MPI that gets a skeleton", 1,
     kLongestTime},
    {"probe_max_time", &Settings::probe_max_time, "Deadline of one replay", 1, kHour},
    {"probe_max_nodes", &Settings::probe_max_nodes, "Wider jobs are modelled, not probed", 0, 1e6},
    {"probe_max_age", &Settings::probe_max_age, "Age at which a probe is repeated", 1, kLongestTime},
    {"probe_user", &Settings::probe_user, "The unprivileged user who runs probes and surveys"},
    {"probe_qos", &Settings::probe_qos, "QOS for probes, which nobody else may use"},
    {"probe_scratch", &Settings::probe_scratch, "Shared folder for replayed I/O; empty means the spool"},
    {"mpi", &Settings::mpi, "The srun --mpi type that launches probes and surveys"},
    {"mpi_for_mpich", &Settings::mpi_for_mpich, "The same, for probes of jobs whose MPI has MPICH's ABI"},
    {"mpi_owners", &Settings::mpi_owners, "Users beside root whose MPI installations probes may load"},
    {"survey_parallel", &Settings::survey_parallel, "Most survey jobs at a time", 1, 1e4},
    {"cache_mib", &Settings::cache_mib, "Size of the cache in MiB", 16, 1e7},
    {"user_quota_mib", &Settings::user_quota_mib, "One user's share of skeletons in MiB", 1, 1e7},
    {"retention", &Settings::retention, "How long unused skeletons and history are kept", 1, kLongestTime},
});

constexpr std::array<std::pair<char, double>, 4> kDurationUnits{
    {{'d', kDay}, {'h', kHour}, {'m', kMinute}, {'s', 1}}};

std::string_view trim_blanks(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n\"";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

NameList split_items(std::string_view text, char separator) {
  NameList items;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(separator), text.size());
    if (const auto item = trim_blanks(text.substr(0, end)); !item.empty()) items.emplace_back(item);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return items;
}

std::string in_lower_case(std::string_view text) {
  std::string lower{text};
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

template <class Number>
std::optional<double> number_in_range(std::string_view text, const SettingSpec& spec, double unit = 1) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  const double value = static_cast<double>(number) * unit;
  const bool in_range = value >= spec.least && value <= spec.most;
  if (error != std::errc{} || end != text.data() + text.size() || !in_range) return std::nullopt;
  return value;
}

std::string show_value(Mode mode) { return std::string{name_of(mode)}; }
std::string show_value(bool flag) { return flag ? "yes" : "no"; }
std::string show_value(std::uint32_t number) { return fmt::to_string(number); }
std::string show_value(double number) { return fmt::to_string(number); }
std::string show_value(const std::string& text) { return text; }
std::string show_value(const std::filesystem::path& path) { return path.string(); }
std::string show_value(const NameList& names) { return fmt::format("{}", fmt::join(names, ":")); }
std::string show_value(Seconds duration) {
  for (const auto& [suffix, unit] : kDurationUnits) {
    const double count = duration.count() / unit;
    if (count >= 1 && count == std::floor(count)) return fmt::format("{}{}", count, suffix);
  }
  return fmt::format("{}s", duration.count());
}

/// Each read_value stores the value and returns nothing, or returns what a good value looks like.
using Expectation = std::optional<std::string>;

Expectation read_value(std::string_view text, const SettingSpec& /*spec*/, Mode& mode) {
  for (const Mode candidate : {Mode::off, Mode::shadow, Mode::active}) {
    if (in_lower_case(text) != name_of(candidate)) continue;
    mode = candidate;
    return std::nullopt;
  }
  return "off, shadow or active";
}

Expectation read_value(std::string_view text, const SettingSpec& /*spec*/, bool& flag) {
  const std::string word = in_lower_case(text);
  const bool yes = word == "yes" || word == "on" || word == "true" || word == "1";
  const bool no = word == "no" || word == "off" || word == "false" || word == "0";
  if (!yes && !no) return "yes or no";
  flag = yes;
  return std::nullopt;
}

Expectation read_value(std::string_view text, const SettingSpec& spec, std::uint32_t& number) {
  const auto value = number_in_range<std::uint32_t>(text, spec);
  if (!value) return fmt::format("a whole number from {} to {}", spec.least, spec.most);
  number = static_cast<std::uint32_t>(*value);
  return std::nullopt;
}

Expectation read_value(std::string_view text, const SettingSpec& spec, double& number) {
  const auto value = number_in_range<double>(text, spec);
  if (!value) return fmt::format("a number from {} to {}", spec.least, spec.most);
  number = *value;
  return std::nullopt;
}

Expectation read_value(std::string_view text, const SettingSpec& spec, Seconds& duration) {
  std::string digits = in_lower_case(text);
  double unit = 1;
  for (const auto& [suffix, seconds] : kDurationUnits) {
    if (!digits.ends_with(suffix)) continue;
    digits.pop_back();
    unit = seconds;
    break;
  }
  const auto value = number_in_range<double>(digits, spec, unit);
  if (!value || (digits.size() == text.size() && *value != 0)) {
    return fmt::format("a time from {} to {} with its unit, s, m, h or d", show_value(Seconds{spec.least}),
                       show_value(Seconds{spec.most}));
  }
  duration = Seconds{*value};
  return std::nullopt;
}

Expectation read_value(std::string_view text, const SettingSpec& /*spec*/, std::string& word) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.'; };
  if (!std::ranges::all_of(text, plain)) return "a name of letters, digits, '_', '-' and '.'";
  word = text;
  return std::nullopt;
}

Expectation read_value(std::string_view text, const SettingSpec& /*spec*/, std::filesystem::path& path) {
  if (text.empty() && path.empty()) return std::nullopt;
  if (!text.starts_with('/')) return "an absolute path";
  path = text;
  return std::nullopt;
}

Expectation read_value(std::string_view text, const SettingSpec& /*spec*/, NameList& names) {
  if (text.find_first_of(" \t;=") != std::string_view::npos) return "a list of names with ':' between them";
  names = split_items(text, ':');
  return std::nullopt;
}

/// Deals with an item that cannot be understood, and says how.
std::string_view fall_back(std::string_view name, Settings& settings, bool& turns_off) {
  if (name == "skelcast_interval" || name == "skelcast_metrics_file") return "the default is used";
  // Nothing is erased by a guess at what was meant.
  if (name == "skelcast_retention") {
    settings.retention = Seconds{kLongestTime};
    return "nothing expires until it is mended";
  }
  turns_off = true;
  return "Skelcast is off until it is mended";
}

}  // namespace

std::string_view name_of(Mode mode) {
  if (mode == Mode::off) return "off";
  return mode == Mode::shadow ? "shadow" : "active";
}

bool admits(const NameList& scope, const NameList& excluded, std::string_view name) {
  // Slurm keeps accounts and QOS in lower case, however they were typed.
  const auto is_it = [&](const std::string& each) { return in_lower_case(each) == in_lower_case(name); };
  return (scope.empty() || std::ranges::count(scope, name) > 0) && std::ranges::none_of(excluded, is_it);
}

bool Settings::covers_partition(std::string_view name) const {
  return admits(partitions, exclude_partitions, name);
}

ParsedSettings parse_settings(std::string_view priority_parameters) {
  ParsedSettings parsed;
  std::string open_list;
  bool turns_off = false;
  const auto report = [&](std::string_view name, const std::string& problem) {
    parsed.problems.push_back(fmt::format("{}: {}", problem, fall_back(name, parsed.settings, turns_off)));
  };
  for (const std::string_view item : split_items(priority_parameters, ',')) {
    const std::size_t equals = std::min(item.find('='), item.size());
    const std::string name = in_lower_case(trim_blanks(item.substr(0, equals)));
    const std::string list_before = std::exchange(open_list, "");
    if (!name.starts_with(kSettingPrefix)) {
      if (equals == item.size() && !list_before.empty()) {
        report(name, fmt::format("'{}' follows {}, whose names take ':' between them", item, list_before));
      } else if (name.starts_with("skelcast")) {
        report(name, name + " is not a setting of skelcast.conf(5)");
      }
      continue;
    }
    const auto* spec =
        std::ranges::find(kSettingSpecs, name.substr(kSettingPrefix.size()), &SettingSpec::name);
    if (spec == kSettingSpecs.end()) {
      report(name, name + " is not a setting of skelcast.conf(5)");
      continue;
    }
    const std::string_view text = trim_blanks(item.substr(std::min(equals + 1, item.size())));
    const Expectation expected =
        std::visit([&](auto field) { return read_value(text, *spec, parsed.settings.*field); }, spec->field);
    if (expected) report(name, fmt::format("{}={} is not {}", name, text, *expected));
    if (std::holds_alternative<NameList Settings::*>(spec->field)) open_list = name;
  }
  if (turns_off) parsed.settings.mode = Mode::off;
  return parsed;
}

std::vector<SettingDescription> describe_settings(const Settings& settings) {
  std::vector<SettingDescription> descriptions;
  descriptions.reserve(kSettingSpecs.size());
  for (const SettingSpec& spec : kSettingSpecs) {
    descriptions.push_back({fmt::format("{}{}", kSettingPrefix, spec.name),
                            std::visit([&](auto field) { return show_value(settings.*field); }, spec.field),
                            spec.meaning});
  }
  return descriptions;
}

}  // namespace skelcast::core
