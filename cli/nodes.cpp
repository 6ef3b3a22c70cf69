// `skelcast nodes`: shows, measures and overrides the daemon's node classes. `classify` is in its own file.
#include "cli/nodes.hpp"

#include <fmt/format.h>

#include <thread>
#include <utility>

#include "cli/answer_fields.hpp"
#include "cli/daemon_client.hpp"
#include "clustering/distinction.hpp"
#include "core/hostlist.hpp"

namespace skelcast::cli {
namespace {

constexpr std::chrono::milliseconds kSurveyPollPeriod{500};
/// A survey moves on only in the daemon's passes.
constexpr std::chrono::seconds kPatienceWithAPass{45};

std::string hostlist_of(const nlohmann::json& names) {
  return names.empty() ? "-" : core::compress_hostlist(names.get<std::vector<std::string>>());
}

std::vector<std::string> nodes_named(const std::string& hostlist) {
  try {
    std::vector<std::string> names = core::expand_hostlist(hostlist);
    if (names.empty()) throw std::invalid_argument("the list of nodes is empty; write one such as n[01-04]");
    return names;
  } catch (const std::invalid_argument& error) {
    throw UsageError(error.what());
  }
}

std::string link_text(const nlohmann::json& link) {
  if (link.is_null()) return "-";
  return clustering::describe(core::LinkRates{core::Seconds{link.at("latency_seconds").get<double>()},
                                              link.at("bytes_per_second").get<double>()});
}

int print_classes(const nlohmann::json& answer, const Output& output) {
  if (output.json) {
    print_json(answer);
    return 0;
  }
  Table table{.header = {"Class", "Nodes", "Speed", "Spread", "Link", "Outliers", "Hardware", "Nearest"}};
  for (const nlohmann::json& node_class : answer.at("classes")) {
    const auto distinction = node_class.at("distinction").get<std::string>();
    const bool marked = node_class.at("pinned").get<bool>() && output.for_people();
    table.rows.push_back(
        {node_class.at("class").get<std::string>() + (marked ? " (pinned)" : ""),
         hostlist_of(node_class.at("nodes")), fmt::format("{:.2f}", node_class.at("speed").get<double>()),
         fmt::format("{:.0f}%", 100 * node_class.at("spread").get<double>()),
         link_text(node_class.at("between_nodes")), hostlist_of(node_class.at("outliers")),
         node_class.at("hardware").get<std::string>(), distinction.empty() ? "-" : distinction});
  }
  output.print(table);

  const std::string trouble = printable(field::text(answer.at("trouble")));
  const bool with_prose = output.for_people() && !output.no_header;
  if (!trouble.empty()) fmt::print(with_prose ? stdout : stderr, "Trouble: {}\n", trouble);
  if (!with_prose) return 0;
  if (!answer.at("unclassified").empty()) {
    fmt::print("Not surveyed yet: {}\n", printable(hostlist_of(answer.at("unclassified"))));
  }
  if (answer.at("surveying").get<bool>()) fmt::print("A survey is under way.\n");
  return 0;
}

/// Returns at the first trouble: on a large cluster, waiting for every node to fail would take long.
nlohmann::json await_survey(nlohmann::json answer) {
  using Steady = std::chrono::steady_clock;
  Progress progress;
  const auto start = Steady::now();
  auto last_pass_seen = start;
  nlohmann::json passes;
  while (answer.at("surveying").get<bool>() && answer.at("trouble").is_null()) {
    progress.show("surveying the idle nodes, " + core::format_duration(Steady::now() - start));
    std::this_thread::sleep_for(kSurveyPollPeriod);
    const nlohmann::json status = ask_daemon("status");
    if (std::exchange(passes, status.at("passes")) != status.at("passes")) last_pass_seen = Steady::now();
    if (Steady::now() > last_pass_seen + kPatienceWithAPass && !status.at("trouble").is_null())
      throw std::runtime_error("the survey is held up: " + field::text(status.at("trouble")));
    answer = ask_daemon("nodes.list");
  }
  return answer;
}

int survey(const std::vector<std::string>& nodes, bool wait, const Output& output) {
  nlohmann::json answer = ask_daemon("nodes.survey", {{"nodes", nodes}});
  if (wait) answer = await_survey(std::move(answer));
  print_classes(answer, output);
  return answer.at("trouble").is_null() ? 0 : 1;
}

void declare_nodes_survey(Options options) {
  auto hostlist = options.option<std::string>("NODES", "A hostlist; all nodes by default");
  auto no_wait = options.flag("--no-wait", "Return at once, while the daemon surveys");
  options.examples({"skelcast nodes survey", "skelcast nodes survey --no-wait 'n[01-16]'"});
  options.runs([=](const Output& output) {
    const auto nodes = *hostlist ? nodes_named(**hostlist) : std::vector<std::string>{};
    return survey(nodes, !*no_wait, output);
  });
}

void declare_nodes_pin(Options options) {
  auto name = options.argument<std::string>("CLASS", "An existing class, or a name for a new one");
  auto hostlist = options.argument<std::string>("NODES", "A hostlist");
  options.examples({"skelcast nodes pin bigmem 'm[1-4]'", "skelcast nodes pin class2 n17"});
  options.runs([=](const Output& output) {
    if (name->empty()) throw UsageError("the class name is empty; `skelcast nodes unpin` lifts a pin");
    return print_classes(ask_daemon("nodes.pin", {{"nodes", nodes_named(*hostlist)}, {"class", *name}}),
                         output);
  });
}

void declare_nodes_unpin(Options options) {
  auto hostlist = options.argument<std::string>("NODES", "A hostlist");
  options.examples({"skelcast nodes unpin 'm[1-4]'"});
  options.runs([=](const Output& output) {
    return print_classes(ask_daemon("nodes.pin", {{"nodes", nodes_named(*hostlist)}, {"class", nullptr}}),
                         output);
  });
}

void declare_nodes_list(Options options) {
  options.examples({"skelcast nodes list", "skelcast nodes list --json"});
  options.runs([](const Output& output) { return print_classes(ask_daemon("nodes.list"), output); });
}

void declare_nodes(Options& options) {
  declare_nodes_list(options.subcommand("list", "Show the node classes"));
  declare_nodes_survey(options.subcommand("survey", "Measure idle nodes again (administrators)"));
  declare_nodes_pin(
      options.subcommand("pin", "Keep nodes in a class, whatever is measured (administrators)"));
  declare_nodes_unpin(options.subcommand("unpin", "Let measurements decide again (administrators)"));
  declare_nodes_classify(options.subcommand("classify", "Group hwloc topology files; needs no daemon"));
  options.examples({"skelcast nodes list", "skelcast nodes survey 'n[01-16]'",
                    "skelcast nodes pin bigmem 'm[1-4]'", "skelcast nodes classify topologies/*.xml"});
}

const Command kNodes{Group::daemon, "nodes", "Show, measure or override the node classes", declare_nodes};

}  // namespace
}  // namespace skelcast::cli
