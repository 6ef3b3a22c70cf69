#include "recognition/sbatch_options.hpp"

#include <algorithm>
#include <map>

#include "recognition/shell/value.hpp"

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

std::string long_name(char letter) {
  static const std::map<char, std::string> kNames{
      {'A', "account"}, {'a', "array"},   {'C', "constraint"},    {'c', "cpus-per-task"}, {'D', "chdir"},
      {'G', "gpus"},    {'H', "hold"},    {'i', "input"},         {'J', "job-name"},      {'k', "no-kill"},
      {'N', "nodes"},   {'n', "ntasks"},  {'O', "overcommit"},    {'p', "partition"},     {'Q', "quiet"},
      {'t', "time"},    {'v', "verbose"}, {'s', "oversubscribe"}, {'W', "wait"},          {'w', "nodelist"},
      {'x', "exclude"}};
  const auto found = kNames.find(letter);
  return found == kNames.end() ? "" : found->second;
}

/// These take a value only after `=`, if at all.
bool stands_alone(std::string_view name) {
  return shell::among(name,
                      "contiguous exclusive get-user-env hold ignore-pbs nice no-kill no-requeue overcommit "
                      "oversubscribe parsable propagate quiet reboot requeue spread-job stepmgr test-only "
                      "use-min-nodes verbose wait");
}

bool starts_with_dash(std::string_view word) { return word.size() > 1 && word.starts_with('-'); }

}  // namespace

std::vector<SbatchOption> take_options(std::span<const std::string>& words) {
  std::vector<SbatchOption> options;
  while (!words.empty() && starts_with_dash(words.front())) {
    const std::string& word = words.front();
    words = words.subspan(1);
    if (word == "--") break;
    const bool is_long = word.starts_with("--");
    const std::size_t name_end = is_long ? std::min(word.find('='), word.size()) : 2;
    SbatchOption& option =
        options.emplace_back(SbatchOption{is_long ? word.substr(2, name_end - 2) : long_name(word[1])});
    if (name_end < word.size()) {
      option.value = word.substr(name_end + (is_long ? 1 : 0));
    } else if (!stands_alone(option.name) && !words.empty() && !starts_with_dash(words.front())) {
      option.value = words.front();
      words = words.subspan(1);
    }
  }
  return options;
}

std::vector<SbatchOption> options_in_script(std::string_view script) {
  constexpr std::string_view kDirective = "#SBATCH";
  std::vector<SbatchOption> options;
  while (!script.empty()) {
    const std::string_view line = script.substr(0, script.find('\n'));
    script.remove_prefix(std::min(line.size() + 1, script.size()));
    const std::size_t first = line.find_first_not_of(" \t");
    if (first != std::string_view::npos && line[first] != '#') break;
    if (!line.starts_with(kDirective)) continue;
    const std::vector<std::string> all = directive_words(line.substr(kDirective.size()));
    for (std::span<const std::string> words = all; !words.empty();
         words = words.subspan(words.empty() ? 0 : 1)) {
      std::ranges::move(take_options(words), std::back_inserter(options));
      if (!words.empty() && shell::among(words.front(), "hetjob packjob")) options.push_back({words.front()});
    }
  }
  return options;
}

}  // namespace skelcast::recognition
