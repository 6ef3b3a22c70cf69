// The table of known column titles, and the kind of value that each admits.
#include "simulator/log/columns.hpp"

#include <algorithm>
#include <array>

#include "simulator/log/fields.hpp"

namespace skelcast::simulator::log {
namespace {

struct KnownTitle {
  std::string_view folded;
  Meaning meaning;
  int bare_unit_seconds = 0;
};

/// In order of preference within a meaning.
constexpr auto kKnownTitles = std::to_array<KnownTitle>({
    {"jobid", Meaning::job_id},
    {"jobidraw", Meaning::job_id},
    {"uid", Meaning::user},
    {"user", Meaning::user},
    {"username", Meaning::user},
    {"userid", Meaning::user},
    {"jobname", Meaning::name},
    {"name", Meaning::name},
    {"partition", Meaning::partition},
    {"queue", Meaning::partition},
    {"account", Meaning::account},
    {"workdir", Meaning::directory},
    {"eligible", Meaning::eligible},
    {"eligibletime", Meaning::eligible},
    {"submit", Meaning::submit},
    {"submittime", Meaning::submit},
    {"start", Meaning::start},
    {"starttime", Meaning::start},
    {"end", Meaning::end},
    {"endtime", Meaning::end},
    {"elapsedraw", Meaning::elapsed, 1},
    {"elapsed", Meaning::elapsed, 1},
    {"runtime", Meaning::elapsed, 1},
    {"timelimitraw", Meaning::limit, 60},
    {"timelimit", Meaning::limit},
    {"wallclockreq", Meaning::limit, 1},
    {"alloccpus", Meaning::cpus},
    {"ncpus", Meaning::cpus},
    {"reqcpus", Meaning::cpus},
    {"processorsreq", Meaning::cpus},
    {"cpus", Meaning::cpus},
    {"allocnodes", Meaning::nodes},
    {"nnodes", Meaning::nodes},
    {"reqnodes", Meaning::nodes},
    {"nodesreq", Meaning::nodes},
    {"nodes", Meaning::nodes},
    {"gpus", Meaning::gpus},
    {"gpusreq", Meaning::gpus},
    {"alloctres", Meaning::tres},
    {"reqtres", Meaning::tres},
    {"state", Meaning::state},
    {"cluster", Meaning::cluster},
    {"admincomment", Meaning::free_text},
    {"comment", Meaning::free_text},
    {"constraints", Meaning::free_text},
    {"container", Meaning::free_text},
    {"extra", Meaning::free_text},
    {"licenses", Meaning::free_text},
    {"stderr", Meaning::free_text},
    {"stdin", Meaning::free_text},
    {"stdout", Meaning::free_text},
    {"submitline", Meaning::free_text},
    {"systemcomment", Meaning::free_text},
    {"wckey", Meaning::free_text},
});

}  // namespace

bool Column::admits(std::string_view field) const {
  if (holds_free_text() || is_absent(field)) return true;
  if (field.find('\n') != std::string_view::npos) return false;
  switch (meaning) {
    case Meaning::submit:
    case Meaning::eligible:
    case Meaning::start:
    case Meaning::end:
      return parse_time(field).has_value();
    case Meaning::elapsed:
    case Meaning::limit:
      return parse_duration(field, bare_unit).has_value();
    case Meaning::cpus:
    case Meaning::nodes:
      return parse_count(field).has_value();
    default:
      return true;
  }
}

std::string_view Column::expectation() const {
  switch (meaning) {
    case Meaning::submit:
    case Meaning::eligible:
    case Meaning::start:
    case Meaning::end:
      return "a time with the year first, such as 2024-03-01T09:30:00, or seconds since 1970 "
             "(a zone's name other than UTC needs its --timezone)";
    case Meaning::elapsed:
    case Meaning::limit:
      return bare_unit ? "[D-]HH:MM:SS, or a number without thousands marks, of at most ten years"
                       : "[D-]HH:MM:SS of at most ten years (a column of minutes is titled TimelimitRaw)";
    case Meaning::cpus:
    case Meaning::nodes:
      return "a whole number without thousands marks, of at most 100 million";
    default:
      return "text on one line";
  }
}

std::optional<std::chrono::seconds> unit_named(std::string_view name) {
  std::string word = fold_word(name);
  if (word.size() > 2 && word.ends_with('s')) word.pop_back();
  if (word == "s" || word == "sec" || word == "second") return std::chrono::seconds{1};
  if (word == "min" || word == "minute") return std::chrono::minutes{1};
  if (word == "h" || word == "hr" || word == "hour") return std::chrono::hours{1};
  if (word == "d" || word == "day") return std::chrono::days{1};
  return std::nullopt;
}

Column column_titled(std::string_view title) {
  Column column;
  column.title = trim(title);
  const auto* known = std::ranges::find(kKnownTitles, fold_word(title), &KnownTitle::folded);
  if (known == kKnownTitles.end()) return column;
  column.meaning = known->meaning;
  column.preference = static_cast<std::size_t>(known - kKnownTitles.begin());
  if (known->bare_unit_seconds != 0) column.bare_unit = std::chrono::seconds{known->bare_unit_seconds};
  return column;
}

std::vector<std::size_t> positions_of(Meaning meaning, std::span<const Column> columns) {
  std::vector<std::size_t> positions;
  for (std::size_t position = 0; position < columns.size(); ++position) {
    if (columns[position].meaning == meaning) positions.push_back(position);
  }
  std::ranges::stable_sort(positions, {}, [&](std::size_t position) { return columns[position].preference; });
  return positions;
}

}  // namespace skelcast::simulator::log
