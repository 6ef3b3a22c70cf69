#include "cli/command.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <map>
#include <new>
#include <utility>

#include "core/installation.hpp"

namespace skelcast::cli {
namespace {

constexpr int kExitFailure = 1;
constexpr int kExitUsage = 2;

struct Declaration {
  const char* summary;
  void (*declare)(Options&);
};

std::map<std::pair<Group, std::string>, Declaration>& registered_commands() {
  static std::map<std::pair<Group, std::string>, Declaration> commands;
  return commands;
}

int report_failure(const std::exception& error, int exit_status) {
  fmt::print(stderr, "skelcast: {}\n", printable(error.what()));
  return exit_status;
}

}  // namespace

template <class T>
std::shared_ptr<T> Options::argument(const std::string& names, const std::string& help) {
  auto value = std::make_shared<T>();
  app_->add_option_function<T>(
          names, [value](const T& given) { *value = given; }, help)
      ->required();
  return value;
}

template <class T>
std::shared_ptr<std::optional<T>> Options::option(const std::string& names, const std::string& help) {
  auto value = std::make_shared<std::optional<T>>();
  app_->add_option_function<T>(
      names, [value](const T& given) { *value = given; }, help);
  return value;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type
#define SKELCAST_OPTION_TYPE(T)                                                             \
  template std::shared_ptr<T> Options::argument<T>(const std::string&, const std::string&); \
  template std::shared_ptr<std::optional<T>> Options::option<T>(const std::string&, const std::string&)
// NOLINTEND(bugprone-macro-parentheses)
SKELCAST_OPTION_TYPE(std::string);
SKELCAST_OPTION_TYPE(std::vector<std::string>);
SKELCAST_OPTION_TYPE(std::uint32_t);
SKELCAST_OPTION_TYPE(std::uint64_t);
SKELCAST_OPTION_TYPE(double);

std::shared_ptr<bool> Options::flag(const std::string& names, const std::string& help) {
  auto value = std::make_shared<bool>(false);
  app_->add_flag_callback(
      names, [value] { *value = true; }, help);
  return value;
}

void Options::examples(const std::vector<std::string>& command_lines) {
  app_->footer(fmt::format("Examples:\n  {}", fmt::join(command_lines, "\n  ")));
}

Options Options::subcommand(const std::string& name, const std::string& summary) {
  app_->require_subcommand(1);
  return {*app_->add_subcommand(name, summary)->group("Commands")->footer(""), *exit_status_};
}

void Options::runs(Body body, bool has_short_forms) {
  const auto names = [&](const std::string& letter, const std::string& word) {
    return has_short_forms ? letter + "," + word : word;
  };
  auto output = std::make_shared<Output>();
  app_->add_flag("--json", output->json, "Print one JSON document");
  app_->add_flag(names("-n", "--noheader"), output->no_header, "Leave out table headers");
  app_->add_flag(names("-p", "--parsable"), output->parsable, "End each field with '|'");
  app_->add_flag(names("-P", "--parsable2"), output->parsable_without_end, "Separate fields with '|'");
  app_->callback([output, body = std::move(body), status = exit_status_] { *status = body(*output); });
}

void Options::runs_with_foreign_words(
    std::function<int(const std::vector<std::string>&, const Output&)> body) {
  runs([app = app_, body = std::move(body)](const Output& output) { return body(app->remaining(), output); },
       false);
  app_->allow_extras();
}

Command::Command(Group group, const char* name, const char* summary, void (*declare)(Options&)) {
  registered_commands()[{group, name}] = {summary, declare};
}

int run_command_line(int argc, char** argv) {
  CLI::App app{"Predicts the runtimes of jobs from short skeletons, for Slurm.", "skelcast"};
  app.set_version_flag("-V,--version", fmt::format("skelcast {}", core::version()));
  app.require_subcommand(0, 1);
  int exit_status = 0;
  for (const auto& [key, declaration] : registered_commands()) {
    const char* heading = key.first == Group::offline ? "Without Slurm" : "On a cluster";
    Options options{*app.add_subcommand(key.second, declaration.summary)->group(heading), exit_status};
    declaration.declare(options);
  }
  try {
    app.parse(argc, argv);
    if (!app.get_subcommands().empty()) return exit_status;
    fmt::print(stderr, "{}", app.help());
    return kExitUsage;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  } catch (const UsageError& error) {
    return report_failure(error, kExitUsage);
  } catch (const std::bad_alloc&) {
    std::fputs(
        "skelcast: out of memory; give it a smaller input, or raise the limit that `ulimit -v` shows\n",
        stderr);
    return kExitFailure;
  } catch (const std::exception& error) {
    return report_failure(error, kExitFailure);
  }
}

}  // namespace skelcast::cli
