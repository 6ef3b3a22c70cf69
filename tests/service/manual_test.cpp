// The man pages, --help and bash completion keep up with the program.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <sstream>

#include "core/files.hpp"
#include "core/settings.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test::manual {
namespace {

/// A page's source without scdoc's escapes.
std::string man_page(const std::string& name) {
  std::string text = core::read_file(source_path("docs/man/" + name + ".scd"), 1 << 20);
  std::erase(text, '\\');
  return text;
}

std::vector<std::string> printed_with_completion(const std::string& script) {
  std::istringstream lines(output_of(fmt::format(
      "source {}; {}", shell_word(source_path("etc/bash-completion/skelcast").string()), script)));
  return {std::istream_iterator<std::string>(lines), {}};
}

std::vector<std::string> completions(const std::string& words) {
  return printed_with_completion(fmt::format(
      R"(COMP_WORDS=({}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); _skelcast; echo "${{COMPREPLY[@]}}")",
      words));
}

/// Returns the number of commands at and below this one.
int check_documented(const std::string& command, const std::string& page) {
  const auto subcommands = printed_with_completion("_skelcast_subcommands " + command);
  int commands = 0;
  for (const std::string& name : subcommands)
    commands += check_documented(fmt::format("{} {}", command, name), page);
  if (!subcommands.empty()) return commands;

  INFO(command);
  CHECK(page.find("*" + command + "*") != std::string::npos);
  CHECK_THAT(output_of(command + " --help"), Catch::Contains("Examples:"));
  for (const std::string& option : printed_with_completion("_skelcast_options " + command)) {
    INFO(option);
    CHECK(page.find("*" + option + "*") != std::string::npos);
  }
  return 1;
}

TEST_CASE("every command has examples, and is in skelcast(1) with all its options") {
  CHECK(check_documented("skelcast", man_page("skelcast.1")) >= 18);
}

TEST_CASE("every setting is in skelcast.conf(5), with its default") {
  const std::string page = man_page("skelcast.conf.5");
  for (const auto& setting : core::describe_settings({})) {
    const std::string heading =
        fmt::format("*{}* (default: {})", setting.name, setting.value.empty() ? "none" : setting.value);
    INFO(heading);
    CHECK(page.find(heading) != std::string::npos);
  }
}

TEST_CASE("bash completes commands, subcommands and options") {
  using Words = std::vector<std::string>;
  CHECK(completions("skelcast doc") == Words{"doctor"});
  CHECK(completions("skelcast cache ver") == Words{"verify"});
  CHECK(completions("skelcast cache verify --re") == Words{"--repair"});
  CHECK(completions("skelcast record -- mpirun --j").empty());
}

}  // namespace
}  // namespace skelcast::test::manual
