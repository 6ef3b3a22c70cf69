// skelcast cache: looking at the cache and keeping it. cache_files.cpp moves skeletons in and out.
#include <fmt/core.h>

#include <set>

#include "cli/answer_fields.hpp"
#include "cli/cache_files.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"

namespace skelcast::cli::cache_command {
namespace {

using nlohmann::json;

constexpr std::size_t kShownIdDigits = 12;
constexpr const char* kIdHelp = "A skeleton's id, or its first digits";

Table skeleton_table(const json& skeletons, const Output& output) {
  Table table{.header = {"Id", "User", "Program", "Ranks", "Traced", "Size", "LastUsed", "Shared"}};
  for (const json& skeleton : skeletons) {
    const std::string id = field::text(skeleton.at("id"));
    table.rows.push_back({output.for_people() ? id.substr(0, kShownIdDigits) : id,
                          field::text(skeleton.at("user")), field::text(skeleton.at("program")),
                          field::text(skeleton.at("ranks")), field::duration(skeleton.at("traced_seconds")),
                          field::size(skeleton.at("bytes")), field::instant(skeleton.at("last_used")),
                          field::text(skeleton.at("shared"))});
  }
  return table;
}

Table result_table(const json& results, const Output& output) {
  Table table{.header = {"Class", "Source", "Ranks", "Predicted", "Low", "High", "Cost", "Taken", "Failure"}};
  for (const json& result : results) {
    const auto time = [&](const char* name) { return field::runtime(result.value(name, json()), output); };
    table.rows.push_back({field::text(result.at("class")), field::text(result.at("source")),
                          field::text(result.at("ranks")), time("predicted_seconds"), time("low_seconds"),
                          time("high_seconds"), time("cost_node_seconds"), field::instant(result.at("taken")),
                          field::text(result.at("failure"))});
  }
  return table;
}

void print_skeleton(const json& skeleton, const Output& output) {
  field::Facts facts{{"Id", field::text(skeleton.at("id"))},
                     {"User", field::text(skeleton.at("user"))},
                     {"Program", field::text(skeleton.at("program"))},
                     {"Ranks", field::text(skeleton.at("ranks"))},
                     {"Nodes", field::text(skeleton.at("nodes"))},
                     {"Threads", field::text(skeleton.at("threads"))},
                     {"Traced", field::runtime(skeleton.at("traced_seconds"), output)},
                     {"Compute", field::runtime(skeleton.at("compute_seconds"), output)},
                     {"Communication", field::runtime(skeleton.at("communication_seconds"), output)},
                     {"I/O", field::runtime(skeleton.at("io_seconds"), output)},
                     {"Traced on", field::text(skeleton.at("traced_on"))},
                     {"Reference replay", field::text(skeleton.at("has_reference"))},
                     {"Partial", field::text(skeleton.at("partial"))},
                     {"Size", field::size(skeleton.at("bytes"))},
                     {"Created", field::instant(skeleton.at("created"))},
                     {"Last used", field::instant(skeleton.at("last_used"))},
                     {"Shared", field::text(skeleton.at("shared"))}};
  for (const json& warning : skeleton.at("warnings")) facts.emplace_back("Warning", field::text(warning));
  field::print_facts(facts, output);
  if (!output.for_people() || skeleton.at("results").empty()) return;
  fmt::print("\n");
  output.print(result_table(skeleton.at("results"), output));
}

void declare_list(Options options) {
  const auto user = options.option<std::string>("-u,--user", "Only this user's");
  options.examples({"skelcast cache list", "skelcast cache list --user alice -nP"});
  options.runs([=](const Output& output) {
    const json answer = ask_daemon("cache.list", {{"user", field::argument(*user)}});
    output.json ? print_json(answer) : output.print(skeleton_table(answer.at("skeletons"), output));
    return 0;
  });
}

void declare_show(Options options) {
  const auto id = options.argument<std::string>("ID", kIdHelp);
  options.examples({"skelcast cache show 3fa9c2"});
  options.runs([=](const Output& output) {
    const json skeleton = ask_daemon("cache.show", {{"id", *id}});
    output.json ? print_json(skeleton) : print_skeleton(skeleton, output);
    return 0;
  });
}

void declare_remove(Options options) {
  const auto ids = options.argument<std::vector<std::string>>("ID", kIdHelp);
  options.examples({"skelcast cache remove 3fa9c2 77b0e1"});
  options.runs([=](const Output& output) {
    // A mistyped id stops the command before anything is removed.
    std::set<std::string> found;
    for (const std::string& id : *ids)
      found.insert(field::text(ask_daemon("cache.show", {{"id", id}}).at("id")));
    for (const std::string& id : found) ask_daemon("cache.remove", {{"id", id}});
    field::print_outcome({{"removed", found}}, fmt::format("Skeletons removed: {}", found.size()), output);
    return 0;
  });
}

void declare_share(Options options) {
  const auto id = options.argument<std::string>("ID", kIdHelp);
  const auto off = options.flag("--off", "Make it private again");
  options.examples({"skelcast cache share 3fa9c2", "skelcast cache share 3fa9c2 --off"});
  options.runs([=](const Output& output) {
    const json skeleton = ask_daemon("cache.share", {{"id", *id}, {"shared", !*off}});
    field::print_outcome(
        skeleton,
        fmt::format("Skeleton {} is {}", field::text(skeleton.at("id")), *off ? "private" : "shared"),
        output);
    return 0;
  });
}

void declare_gc(Options options) {
  options.examples({"skelcast cache gc"});
  options.runs([](const Output& output) {
    const json answer = ask_daemon("cache.gc");
    field::print_outcome(answer,
                         fmt::format("Records removed: {}. The cache holds {}",
                                     field::text(answer.at("removed")), field::size(answer.at("bytes"))),
                         output);
    return 0;
  });
}

void declare_verify(Options options) {
  const auto repair = options.flag("--repair", "Remove the damaged records");
  options.examples({"skelcast cache verify", "skelcast cache verify --repair"});
  options.runs([=](const Output& output) {
    const json answer = ask_daemon("cache.verify", {{"repair", *repair}});
    const json& problems = answer.at("problems");
    if (!output.json) {
      for (const json& problem : problems) fmt::print("{}\n", field::text(problem));
    }
    std::string verdict =
        fmt::format("Records checked: {}. Problems: {}", field::text(answer.at("records")), problems.size());
    if (!problems.empty()) verdict += *repair ? ", now removed" : "; --repair removes the damaged records";
    field::print_outcome(answer, verdict, output);
    return answer.at("ok").get<bool>() ? 0 : 1;
  });
}

void declare(Options& options) {
  declare_list(options.subcommand("list", "List the skeletons that you may see"));
  declare_show(options.subcommand("show", "Show a skeleton and its results on each class"));
  declare_add(options.subcommand("add", "Add a skeleton made by skelcast record"));
  declare_remove(options.subcommand("remove", "Remove skeletons, with their results"));
  declare_export(options.subcommand("export", "Write one skeleton, or all, to files"));
  declare_import(options.subcommand("import", "Add what export wrote"));
  declare_share(options.subcommand("share", "Let every user see a skeleton (administrators)"));
  declare_gc(options.subcommand("gc", "Apply retention and quotas now (administrators)"));
  declare_verify(options.subcommand("verify", "Check every record (administrators)"));
  options.examples({"skelcast cache list", "skelcast cache export 3fa9c2 -o melt.skel"});
}

const Command kCommand{Group::daemon, "cache", "Manage the cached skeletons", declare};

}  // namespace
}  // namespace skelcast::cli::cache_command
