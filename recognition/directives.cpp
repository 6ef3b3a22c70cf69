#include "recognition/directives.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "recognition/launch_line.hpp"

namespace skelcast::recognition {
namespace {

/// Splits at blanks outside quotes, drops the quotes, and stops at a comment.
std::vector<std::string> directive_words(std::string_view line) {
  constexpr std::size_t kLongestDirective = 4096;
  std::vector<std::string> words(1);
  char quote = '\0';
  for (const char character : line.substr(0, kLongestDirective)) {
    if (quote == '\0' && character == '#') break;
    if ((character == '"' || character == '\'') && (quote == '\0' || quote == character)) {
      quote = quote == '\0' ? character : '\0';
    } else if (quote != '\0' || (character != ' ' && character != '\t')) {
      words.back() += character;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

std::string_view long_name(char short_name) {
  constexpr std::array<std::pair<char, std::string_view>, 8> kNames = {{{'n', "ntasks"},
                                                                        {'N', "nodes"},
                                                                        {'a', "array"},
                                                                        {'i', "input"},
                                                                        {'w', "nodelist"},
                                                                        {'G', "gpus"},
                                                                        {'J', "job-name"},
                                                                        {'D', "chdir"}}};
  const auto* found = std::ranges::find(kNames, short_name, &std::pair<char, std::string_view>::first);
  return found == kNames.end() ? std::string_view{} : found->second;
}

void apply_directive(std::string_view name, std::string_view value, Directives& directives) {
  JobContext& context = directives.context;
  core::JobRequest& request = context.request;
  const bool counts_tasks =
      (name.starts_with("ntasks") || shell::among(name, "nodes tasks-per-node")) && name != "ntasks-per-core";
  if (counts_tasks && !shell::among(value, "1 1-1") && !context.parallel()) request.processors *= 2;
  request.array |= name == "array";
  request.signalled |= name == "signal";
  request.has_time_min |= name == "time-min";
  request.prefers_features |= name == "prefer";
  if (shell::among(name, "nodelist nodefile")) request.required_nodes = value;
  if (name == "gres" || name.starts_with("gpus"))
    core::add_gres(request.gres, name == "gres" ? value : "gpu");
  request.container |= name.starts_with("container");
  if (shell::among(name, "container container-image"))
    directives.image = local_image("--" + std::string(name), shell::Value::literal(value));
  if (name == "input") directives.input = value;
  if (shell::among(name, "input export-file") || name.starts_with("container") ||
      (name == "export" && value.find('=') != std::string_view::npos))
    directives.given = directives.given.with(name).with(value);
  if (name == "job-name" && context.job_name.empty()) context.job_name = value;
  if (name == "chdir") directives.chdir = value;
}

void read_directive_line(std::string_view line, Directives& directives) {
  const std::vector<std::string> words = directive_words(line);
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    const std::string_view next = i + 1 < words.size() ? std::string_view(words[i + 1]) : std::string_view{};
    if (shell::among(word, "hetjob packjob")) {
      directives.context.request.heterogeneous = true;
    } else if (word.starts_with("--")) {
      const std::size_t equals = word.find('=');
      const std::string_view value = equals == std::string_view::npos ? next : word.substr(equals + 1);
      apply_directive(word.substr(0, equals).substr(2), value, directives);
    } else if (word.starts_with('-') && word.size() > 1) {
      apply_directive(long_name(word[1]), word.size() > 2 ? word.substr(2) : next, directives);
    }
  }
}

}  // namespace

Directives read_directives(std::string_view script, JobContext context) {
  constexpr std::string_view kDirective = "#SBATCH";
  Directives directives{.context = std::move(context)};
  while (!script.empty()) {
    const std::string_view line = script.substr(0, script.find('\n'));
    script.remove_prefix(std::min(line.size() + 1, script.size()));
    const std::size_t first = line.find_first_not_of(" \t");
    if (first != std::string_view::npos && line[first] != '#') break;
    if (line.starts_with(kDirective)) read_directive_line(line.substr(kDirective.size()), directives);
  }
  return directives;
}

}  // namespace skelcast::recognition
