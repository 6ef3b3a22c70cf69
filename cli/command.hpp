// How a command joins `skelcast`. Each lives in its own file, which declares its options and registers it:
//
//   void declare_show(Options& options) {
//     auto file = options.argument<std::string>("FILE", "A skeleton");
//     options.runs([=](const Output& output) { return show(*file, output); });
//   }
//   const Command kShow{Group::offline, "show", "Describe a skeleton", declare_show};
//
// CLI11 does the parsing. It stays behind this header because it takes seconds to compile in each file.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "cli/output.hpp"

namespace CLI {
class App;
}

namespace skelcast::cli {

/// Wrong usage that the parser cannot see. Exits with status 2; any other exception exits with 1.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A command's body, which returns the exit status.
using Body = std::function<int(const Output&)>;

/// The options of one command. A value is filled in before the body runs. T is std::string,
/// std::vector<std::string>, std::uint32_t, std::uint64_t or double.
class Options {
 public:
  Options(CLI::App& app, int& exit_status) : app_(&app), exit_status_(&exit_status) {}

  /// A value that must be given: positional when named "FILE", an option when named "-o,--output".
  /// A positional list also takes everything after `--`.
  template <class T>
  std::shared_ptr<T> argument(const std::string& names, const std::string& help);

  /// The same, but it may be left out.
  template <class T>
  std::shared_ptr<std::optional<T>> option(const std::string& names, const std::string& help);

  std::shared_ptr<bool> flag(const std::string& names, const std::string& help);

  /// Shown at the end of --help.
  void examples(const std::vector<std::string>& command_lines);

  /// A command below this one, such as `list` below `cache`.
  [[nodiscard]] Options subcommand(const std::string& name, const std::string& summary);

  /// Sets the body, and adds --json, -n, -p and -P.
  void runs(Body body, bool has_short_forms = true);

  /// The same without -n, -p and -P, for a command that takes another program's options. The body gets those.
  void runs_with_foreign_words(std::function<int(const std::vector<std::string>&, const Output&)> body);

 private:
  CLI::App* app_;
  int* exit_status_;
};

enum class Group : std::uint8_t { offline, daemon };

class Command {
 public:
  Command(Group group, const char* name, const char* summary, void (*declare)(Options&));
};

/// Parses the command line, runs the command that it names, and returns the exit status.
int run_command_line(int argc, char** argv);

}  // namespace skelcast::cli
