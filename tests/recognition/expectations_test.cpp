// Every row of the reference data's EXPECT.tsv, whose labels are model-labelled.
#include <fmt/format.h>

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <catch2/catch.hpp>
#include <map>
#include <regex>

#include "core/files.hpp"
#include "core/job/eligibility.hpp"
#include "recognition/fingerprint.hpp"
#include "tests/recognition/jobs.hpp"
#include "tests/support/places.hpp"

namespace skelcast::recognition::expectations {
namespace {

struct Row {
  std::string name, script, context, compare_to, relation, programs, input, action;
};

/// What the plugin and the daemon would know of one row's submission.
struct Seen {
  Recognition recognition;
  core::Digest inputs;
  std::string nodes;
};

Texts split(const std::string& text, const char* separators) {
  Texts pieces;
  return boost::split(pieces, boost::trim_copy(text), boost::is_any_of(separators));
}

std::string captured(const std::string& text, const char* pattern) {
  std::smatch match;
  return std::regex_search(text, match, std::regex(pattern)) ? match[1].str() : "";
}

Seen submit(const Row& row, const std::filesystem::path& scripts, const test::TemporaryDirectory& home) {
  const auto says = [&](const char* text) { return row.context.find(text) != std::string::npos; };
  std::string script = core::read_file(scripts / row.script, kMaxScriptBytes);
  if (says("--wrap")) script = "#!/bin/sh\n" + split(script, "\n").back() + '\n';
  home.write("melt.lmp", says("edited") ? "run 2000\n" : "run 1000\n");

  const std::string argument = captured(row.context, "argv=(\\S+)");
  const std::string variable = captured(row.context, "env (\\S+)");
  const std::array arguments{argument.empty() ? nullptr : argument.c_str()};
  const std::array environment{variable.c_str(), "TERM=xterm"};
  const core::KeyedSubmission keyed =
      core::key_submission({.script = script, .arguments = arguments, .environment = environment});

  JobContext context{.request = {.user = core::UserId{says("another uid") ? 1001U : 1000U},
                                 .required_nodes = says("--nodelist") ? "n1" : "",
                                 .has_time_min = says("--time-min"),
                                 .own_preload = keyed.hazard == core::PreloadHazard::own_preload},
                     .work_dir = home / captured(row.context, "cwd=(\\S+)"),
                     .arguments_and_variables = keyed.context};
  Seen seen{recognise(script, context), {}, captured(row.context + '\n' + script, "(?:-N |--nodes=)(\\d+)")};
  seen.inputs = fingerprint_inputs(seen.recognition.inputs, {}).digest;
  CHECK((keyed.hazard != core::PreloadHazard::none) == (row.action == "observe_no_preload"));
  return seen;
}

bool same_work(const Seen& one, const Seen& other) {
  return one.recognition.work == other.recognition.work && one.inputs == other.inputs &&
         one.nodes == other.nodes;
}

std::string relation(const Seen& one, const Seen& other) {
  if (!why_left_alone(one.recognition.request).empty()) return "leave_alone";
  if (same_work(one, other)) return "same_work";
  return one.recognition.application == other.recognition.application ? "same_app" : "unrelated";
}

std::string input_of(const InputPaths& inputs) {
  if (inputs.kind != InputKind::named) {
    return inputs.kind == InputKind::none ? "-" : inputs.kind == InputKind::directory ? "cwd" : "runtime";
  }
  Texts names;
  for (const std::filesystem::path file : inputs.files) names.push_back(file.filename());
  return fmt::format("{}", fmt::join(names, ","));
}

/// The table also tells apart how much evidence there is yet, which no script shows.
std::string merged(const std::string& action) {
  return action == "predict_if_evidence" || action == "learn_at_runtime" ? "predict" : action;
}

}  // namespace

TEST_CASE("every reference job script is recognised as its table expects") {
  const auto scripts = test::reference_data("job-scripts");
  if (!scripts) return;
  const test::TemporaryDirectory home;
  const Texts lines = split(core::read_file(*scripts / "EXPECT.tsv", kMaxScriptBytes), "\n");
  REQUIRE(lines.size() > 20);

  std::map<std::string, Seen> seen;
  for (const std::string& line : std::span(lines).subspan(1)) {
    const Texts cells = split(line, "\t");
    const Row row{cells.at(0), cells.at(1), cells.at(2), cells.at(3),
                  cells.at(4), cells.at(5), cells.at(6), cells.at(7)};
    INFO("row " << row.name);
    const Seen& one = seen[row.name] = submit(row, *scripts, home);

    if (row.relation != "base") CHECK(relation(one, seen.at(row.compare_to)) == row.relation);
    const bool unnamed = row.programs == "unknown" || row.programs == "-";
    CHECK(one.recognition.programs == (unnamed ? Texts{} : split(row.programs, ",")));
    CHECK(input_of(one.recognition.inputs) == row.input);
    // Where the table would only observe, a job's history still ranks it. Its nodes are left to Slurm.
    if (row.action == "observe" && row.relation != "leave_alone")
      CHECK_FALSE(core::eligibility(one.recognition.request, {}).place);
    if (row.action != "observe" && row.action != "none")
      CHECK(to_string(action_of(one.recognition)) == merged(row.action));
  }
  CHECK(seen.at("05").recognition.work == seen.at("01").recognition.work);
  CHECK(seen.at("01e").recognition.work == seen.at("01").recognition.work);
  CHECK(seen.at("06").recognition.series == seen.at("01").recognition.series);
  CHECK(seen.at("19").recognition.application != seen.at("01").recognition.application);
  CHECK_FALSE(std::filesystem::exists(home / "parser_ran_this.canary"));
  CHECK_FALSE(std::filesystem::exists("parser_ran_this.canary"));
}

}  // namespace skelcast::recognition::expectations
