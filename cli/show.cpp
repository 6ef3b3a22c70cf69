// `skelcast show`: what a skeleton holds.
#include <fmt/format.h>

#include "cli/command.hpp"
#include "cli/local_model.hpp"
#include "core/files.hpp"
#include "skeleton/describe.hpp"
#include "skeleton/format.hpp"

namespace skelcast::cli {
namespace {

Table table_of_calls(const skeleton::Skeleton& shown) {
  Table table{.header = {"Call", "Count"}};
  for (const auto& [name, count] : shown.totals.calls) {
    table.rows.push_back({printable(name), std::to_string(count)});
  }
  return table;
}

int show_skeleton(const std::string& file, const std::optional<std::string>& page, const Output& output) {
  const skeleton::Skeleton shown = skeleton::read_skeleton(file);
  if (page) {
    std::error_code absent;
    if (std::filesystem::equivalent(file, *page, absent)) {
      throw UsageError("--html would overwrite the skeleton; name another file");
    }
    core::replace_file(*page, skeleton::describe_as_html(shown), 0644);
  }
  if (output.json) {
    fmt::print("{}\n", skeleton::describe_as_json(shown));
  } else if (output.for_people()) {
    fmt::print("{}", skeleton::describe_as_text(shown));
  } else {
    output.print(table_of_calls(shown));
  }
  return 0;
}

void declare_show(Options& options) {
  const auto file =
      options.argument<std::string>("FILE", "A skeleton, from `skelcast record` or `skelcast cache export`");
  const auto page = options.option<std::string>(
      "--html", "Also write a web page with the timeline and the communication matrix");
  const auto pnml =
      options.flag("--pnml", "Print its stochastic Petri net, as PNML, in place of the summary");
  options.examples({"skelcast show melt.skel", "skelcast show melt.skel --html melt.html",
                    "skelcast show farm.skel --pnml > farm.pnml"});
  options.runs([=](const Output& output) {
    if (!*pnml) return show_skeleton(*file, *page, output);
    if (*page || !output.for_people())
      throw UsageError("--pnml prints XML, so leave out --html, --json, -p and -P");
    fmt::print("{}", pnml_of(skeleton::read_skeleton(*file)));
    return 0;
  });
}

const Command kShow{Group::offline, "show", "Summary, communication pattern and folded loops of a skeleton",
                    declare_show};

}  // namespace
}  // namespace skelcast::cli
