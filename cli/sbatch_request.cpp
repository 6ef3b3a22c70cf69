#include "cli/sbatch_request.hpp"

#include <fmt/format.h>
#include <strings.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <numeric>

#include "cli/command.hpp"
#include "core/hostlist.hpp"

namespace skelcast::cli {
namespace {

class SbatchReader {
 public:
  explicit SbatchReader(const SbatchValues& options) : options_(options) {}

  [[nodiscard]] bool has(std::string_view name) const { return options_.contains(name); }
  [[nodiscard]] std::string text(std::string_view name) const {
    return has(name) ? options_.find(name)->second : "";
  }

  /// The whole numbers in a value, and the signs between and after them. None when the option is absent.
  [[nodiscard]] std::pair<std::vector<std::uint32_t>, std::string> numbers(std::string_view name) const {
    constexpr std::uint32_t kLargest = 100'000'000;
    std::pair<std::vector<std::uint32_t>, std::string> found;
    const std::string value = text(name);
    for (const char *at = value.data(), *end = at + value.size(); has(name);) {
      const auto [stop, error] = std::from_chars(at, end, found.first.emplace_back());
      if (error != std::errc{} || found.first.back() > kLargest) refuse(name);
      at = std::find_if(stop, end, [](unsigned char sign) { return std::isdigit(sign) != 0; });
      found.second.append(stop, at);
      if (at == end) break;
    }
    return found;
  }

  /// Zero when the option is absent.
  [[nodiscard]] std::uint32_t count(std::string_view name) const {
    const auto [values, signs] = numbers(name);
    if (!signs.empty() || values == std::vector{0U}) refuse(name);
    return values.empty() ? 0 : values.front();
  }

  [[nodiscard]] std::uint64_t mebibytes(std::string_view name) const {
    const auto [values, unit] = numbers(name);
    if (values.empty()) return 0;
    const std::size_t power =
        std::string_view{"KMGT"}.find(unit.empty() ? 'M' : static_cast<char>(std::toupper(unit[0])));
    if (values.size() > 1 || power == std::string_view::npos) refuse(name);
    return ((std::uint64_t{values.front()} << (10 * power)) + 1023) / 1024;
  }

  /// Zero for no limit.
  [[nodiscard]] core::Seconds limit() const {
    for (const char* endless : {"-1", "infinite", "unlimited"}) {
      if (!has("time") || ::strcasecmp(text("time").c_str(), endless) == 0) return {};
    }
    static const std::map<std::string, std::vector<double>> kUnits{{"", {60}},
                                                                   {":", {60, 1}},
                                                                   {"::", {3600, 60, 1}},
                                                                   {"-", {86400, 3600}},
                                                                   {"-:", {86400, 3600, 60}},
                                                                   {"-::", {86400, 3600, 60, 1}}};
    const auto [values, signs] = numbers("time");
    const auto units = kUnits.find(signs);
    if (units == kUnits.end() || units->second.size() != values.size()) refuse("time");
    const core::Seconds exact{std::inner_product(values.begin(), values.end(), units->second.begin(), 0.0)};
    return exact < std::chrono::days{365} ? std::chrono::ceil<std::chrono::minutes>(exact) : core::Seconds{0};
  }

  [[noreturn]] void refuse(std::string_view name) const {
    throw UsageError(fmt::format("'{}' is no value for --{}", text(name), name));
  }

 private:
  const SbatchValues& options_;
};

void add_size(const SbatchReader& given, core::JobRequest& request) {
  const auto [nodes, signs] = given.numbers("nodes");
  if (signs != (nodes.size() == 2 ? "-" : "") || !std::ranges::is_sorted(nodes) ||
      (!nodes.empty() && nodes[0] == 0))
    given.refuse("nodes");
  const std::uint32_t per_node = std::max(given.count("ntasks-per-node"), given.count("tasks-per-node"));
  std::uint64_t tasks = given.count("ntasks");
  if (!nodes.empty()) {
    request.nodes = nodes.front();
    request.max_nodes = nodes.back();
  } else if (per_node > 0 && tasks > 0) {
    request.nodes = static_cast<std::uint32_t>((tasks + per_node - 1) / per_node);
  }
  if (tasks == 0) tasks = std::uint64_t{request.nodes} * std::max(per_node, 1U);
  request.cpus_per_task = std::max(given.count("cpus-per-task"), 1U);
  const auto cpus_of = [&](std::uint64_t count) {
    return static_cast<std::uint32_t>(std::min(static_cast<double>(count) * request.cpus_per_task, 4e9));
  };
  request.processors = cpus_of(tasks);
  request.cpus_per_node = cpus_of(std::max(per_node, 1U));

  core::add_gres(request.gres, given.text("gres"), request.nodes);
  const std::map<std::string_view, std::uint64_t> times{
      {"gpus", 1}, {"gpus-per-node", request.nodes}, {"gpus-per-task", tasks}};
  for (const auto& [name, count] : times) {
    for (const std::string& gpus : core::comma_separated(given.text(name)))
      core::add_gres(request.gres, "gpu:" + gpus, count);
  }
}

}  // namespace

core::JobRequest request_from(const SbatchValues& options) {
  const SbatchReader given{options};
  core::JobRequest request{.account = given.text("account"),
                           .qos = given.text("qos"),
                           .partitions = given.text("partition"),
                           .memory_per_node_mib = given.mebibytes("mem"),
                           .memory_per_cpu_mib = given.mebibytes("mem-per-cpu"),
                           .exclusive = given.has("exclusive"),
                           .constraint = given.text("constraint"),
                           .required_nodes = given.text("nodelist"),
                           .excluded_nodes = given.text("exclude"),
                           .reservation = given.text("reservation"),
                           .prefers_features = given.has("prefer"),
                           .time_limit = given.limit(),
                           .limit_is_default = !given.has("time"),
                           .has_time_min = given.has("time-min"),
                           .signalled = given.has("signal"),
                           .array = given.has("array"),
                           .container = given.has("container"),
                           .opted_out = given.text("skelcast") == "off"};
  add_size(given, request);
  return request;
}

}  // namespace skelcast::cli
