// The description as one web page.
#include <fmt/format.h>

#include "skeleton/describe.hpp"
#include "skeleton/description/charts.hpp"
#include "skeleton/description/wording.hpp"
#include "skeleton/limits.hpp"

namespace skelcast::skeleton {
namespace {

// The colours stay distinct under the common kinds of colour blindness.
constexpr std::string_view kPageStyle = R"(
:root { color-scheme: light dark; }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 960px; margin: 2em auto; padding: 0 1em; }
h1 { font-size: 1.6em; overflow-wrap: anywhere; }
h2 { font-size: 1.15em; margin: 1.8em 0 0; }
p { margin: 0.2em 0 0.8em; }
th { text-align: left; padding-right: 1.5em; vertical-align: top; }
pre { font-size: 13px; overflow-x: auto; padding: 1em; background: #8881; }
svg { width: 100%; font-size: 12px; fill: currentColor; }
rect { shape-rendering: crispEdges; }
.key { display: inline-block; width: 0.8em; height: 0.8em; margin: 0 0.3em 0 0.8em; }
.frame { fill: none; stroke: #8886; }
.waiting { fill: #8883; background: #8883; }
.compute { fill: #0072b2; background: #0072b2; }
.message { fill: #e69f00; background: #e69f00; }
.collective { fill: #cc79a7; background: #cc79a7; }
.file { fill: #009e73; background: #009e73; }
)";

constexpr std::string_view kPageLayout = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Skeleton of {program}</title>
<style>{style}</style>
<h1>Skeleton of {program}</h1>
<table>
{facts}</table>
<h2>Sample</h2>
<p>Where the windows lie in the run. Each row is a stratum of like slices, with its share of the time.</p>
{sample}
<h2>Timeline</h2>
<p>The windows side by side. Compute is to scale, and a rank's calls share the rest of the window equally.<br>
<span class="key compute"></span>compute <span class="key message"></span>messages
<span class="key collective"></span>collectives <span class="key file"></span>file I/O
<span class="key waiting"></span>waiting</p>
{timeline}
<h2>Communication matrix</h2>
<p>Bytes in messages and collectives over the whole run, estimated from the weighted windows.</p>
{matrix}
<h2>Folded program</h2>
<p>All ranks as one program, with the mean compute time before each call.</p>
<pre>{listing}</pre>
</html>
)";

/// For the content of an element; users' text never goes into an attribute.
std::string escape_markup(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '&' || letter == '<' || letter == '>') {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += letter;
    }
  }
  return escaped;
}

}  // namespace

std::string describe_as_html(const Skeleton& skeleton) {
  auto facts = description::facts_of(skeleton);
  for (const Warning& warning : skeleton.warnings) {
    facts.emplace_back("Warning", description::plain(warning.text));
  }
  std::string rows;
  for (const auto& [label, value] : facts) {
    rows += fmt::format("<tr><th>{}</th><td>{}</td></tr>\n", label, escape_markup(value));
  }

  return fmt::format(
      fmt::runtime(kPageLayout),
      fmt::arg("program", escape_markup(description::plain(skeleton.identity.program))),
      fmt::arg("style", kPageStyle), fmt::arg("facts", rows),
      fmt::arg("sample", description::sample_chart(skeleton)),
      fmt::arg("timeline", description::timeline_chart(skeleton)),
      fmt::arg("matrix", description::matrix_chart(skeleton)),
      fmt::arg("listing", escape_markup(description::program_listing(skeleton, limits::kStatements))));
}

}  // namespace skelcast::skeleton
