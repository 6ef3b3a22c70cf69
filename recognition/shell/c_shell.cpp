#include "recognition/shell/c_shell.hpp"

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/replace.hpp>

#include "recognition/shell/value.hpp"
#include "recognition/shell/words.hpp"

namespace skelcast::recognition::shell {
namespace {

std::string_view without_leading(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

std::string c_shell_line(std::string_view line);

std::string c_shell_control(std::string_view keyword, std::string_view rest) {
  const std::size_t open = rest.find('(');
  if (open == std::string_view::npos) throw SyntaxError("'" + std::string(keyword) + "' has no bracket");
  const std::size_t close = closing_bracket(rest, open);
  const std::string inside(rest.substr(open + 1, close - open - 1));
  if (keyword == "foreach") return "for " + std::string(rest.substr(0, open)) + " in " + inside + "; do";

  const std::string test = "test -e \"" + boost::erase_all_copy(inside, "\"") + '"';
  if (keyword == "while") return "while " + test + "; do";
  const std::string_view command = without_leading(rest.substr(close + 1), " \t");
  if (command.starts_with("then")) return (keyword == "else" ? "elif " : "if ") + test + "; then";
  return test + " && " + (command.starts_with("if") ? std::string(command) : c_shell_line(command));
}

std::string c_shell_line(std::string_view line) {
  line = without_leading(line, " \t");
  const std::string_view keyword = line.substr(0, line.find_first_of(" \t("));
  const std::string_view rest = without_leading(line.substr(keyword.size()), " \t");
  const std::string name(rest.substr(0, name_length(rest)));
  const std::string value(without_leading(rest.substr(name.size()), " \t="));
  if (keyword == "setenv") return "export " + name + '=' + value;
  if (keyword == "set") return name + '=' + value;
  if (keyword == "@") return "((" + std::string(rest.substr(0, rest.find('#'))) + "))";
  if (keyword == "end") return "done";
  if (keyword == "endif") return "fi";
  if (among(keyword, "switch case default: breaksw endsw goto limit unlimit unsetenv")) return ":";
  if (among(keyword, "if while foreach") || (keyword == "else" && name == "if")) {
    return c_shell_control(keyword, rest);
  }
  return boost::replace_all_copy(boost::replace_all_copy(std::string(line), ">&!", ">"), ">>&", ">>");
}

}  // namespace

std::string from_c_shell(std::string_view script) {
  std::string translated;
  while (!script.empty()) {
    const std::size_t length = std::min(script.find('\n'), script.size());
    translated.append(c_shell_line(script.substr(0, length))).push_back('\n');
    script.remove_prefix(std::min(length + 1, script.size()));
  }
  return translated;
}

}  // namespace skelcast::recognition::shell
