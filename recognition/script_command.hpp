// One program or command of a script, with the line that starts it.
#pragma once

#include "recognition/command_roles.hpp"
#include "recognition/launch_line.hpp"
#include "recognition/shell/invocation.hpp"

namespace skelcast::recognition {

struct ScriptCommand {
  const shell::Invocation* invocation;
  const LaunchLine* line;
  const Started* started;

  [[nodiscard]] std::string_view name() const {
    return started->words.empty() ? std::string_view{} : shell::base_name(started->words.front().text);
  }
  [[nodiscard]] CommandRole role() const {
    const shell::Values& words = started->words;
    if (name().empty()) return CommandRole::program;
    if (!started->unsure_name.empty() && role_of(name()) != CommandRole::shell) return CommandRole::program;
    if (name() == "eval" && words.size() > 1 && sets_up_environment(words[1].text))
      return CommandRole::modules;
    // A file in the job's own directories is no standard command, whatever it is called.
    const std::string& path = words.front().text;
    const bool launched_by_path = !line->launcher.empty() && path != name() && !path.starts_with("/bin/") &&
                                  !path.starts_with("/usr/bin/");
    const bool local = launched_by_path || (path.starts_with("./") && name() != "configure");
    return local && !named_like_script(name()) ? CommandRole::program : role_of(name());
  }
  [[nodiscard]] bool does_work() const {
    const shell::Values& words = invocation->words;
    const bool asks_version =
        words.size() == 2 && shell::among(words[1].text, "--version -version -V --help -h");
    if (invocation->setting.in_trap || asks_version) return false;
    if (started->words.empty()) return !line->launcher.empty() || !line->image.empty();
    return role() == CommandRole::program || role() == CommandRole::shell;
  }
};

}  // namespace skelcast::recognition
