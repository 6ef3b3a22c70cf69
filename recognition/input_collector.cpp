#include "recognition/input_collector.hpp"

#include <algorithm>

#include "recognition/command_roles.hpp"

namespace skelcast::recognition {
namespace {

constexpr std::size_t kMaxPathsOfAKind = 64;
constexpr std::size_t kMaxPathBytes = 4096;

bool is_undecided(const shell::Value& value) { return value.origin.runtime || value.origin.submission; }

}  // namespace

void InputCollector::raise_kind(InputKind kind) { paths_.kind = std::max(paths_.kind, kind); }

void InputCollector::add(std::vector<std::string>& list, const shell::Value& path) {
  if (!path.readable() || path.text.size() > kMaxPathBytes || written_.contains(path.text)) return;
  const bool pattern = shell::has_wildcard(path.text);
  std::vector<std::string>& target = pattern ? paths_.directories : list;
  const std::string text =
      pattern ? path.text.substr(0, path.text.rfind('/', path.text.find_first_of("*?"))) : path.text;
  if (std::ranges::find(target, text) != target.end()) return;
  if (target.size() < kMaxPathsOfAKind) return target.push_back(text);
  paths_.has_unknown |= &target != &paths_.candidates;
}

void InputCollector::add_program(const ProgramArguments& arguments, const shell::Invocation& invocation,
                                 const shell::Value& directory) {
  shell::Values inputs = arguments.inputs;
  inputs.insert(inputs.end(), invocation.setting.reads.begin(), invocation.setting.reads.end());
  for (const shell::Value& input : inputs) {
    raise_kind(is_undecided(input) ? InputKind::runtime : InputKind::named);
    paths_.has_unknown |=
        !shell::resolved_path(directory, input).readable() && !input.origin.job && !directory.origin.job;
    if (shell::has_wildcard(input.text)) raise_kind(InputKind::directory);
    add(paths_.files, shell::resolved_path(directory, input));
  }
  for (const shell::Value& each : arguments.executables)
    add(paths_.executables, shell::resolved_path(directory, each));
  for (const shell::Value& each : arguments.candidates)
    add(paths_.candidates, shell::resolved_path(directory, each));

  add_words_of(invocation.setting.fed.text, directory);

  if (arguments.implicit_input && inputs.empty()) {
    raise_kind(InputKind::directory);
    // A directory made for this one job is filled from the one that it was submitted in.
    add(paths_.directories, directory.origin.job ? shell::Value::literal(work_dir_) : directory);
  }
  paths_.has_unknown |= is_undecided(directory) && !directory.readable();
  if (is_undecided(directory) || shell::joined(arguments.words).origin.runtime || arguments.resumes ||
      arguments.program.empty() || invocation.setting.repeats_unknown) {
    raise_kind(InputKind::runtime);
  }
}

void InputCollector::add_words_of(std::string_view text, const shell::Value& directory) {
  constexpr const char* kBreaks = " \t\n\"'=,;";
  text = text.substr(0, kMaxPathBytes);
  // Half of the room is left for the words of later commands.
  for (std::size_t at = 0; paths_.candidates.size() < kMaxPathsOfAKind / 2 &&
                           (at = text.find_first_not_of(kBreaks, at)) != std::string_view::npos;) {
    const std::string_view word = text.substr(at, text.find_first_of(kBreaks, at) - at);
    at += word.size();
    if (word.find_first_not_of("0123456789./+-") != std::string_view::npos && !shell::has_wildcard(word))
      add(paths_.candidates, shell::resolved_path(directory, shell::Value::literal(word)));
  }
}

void InputCollector::add_staging(std::span<const shell::Value> words, const shell::Invocation& invocation) {
  const std::string_view name = shell::base_name(words.front().text);
  const CommandRole role = role_of(name);
  add_words_of(invocation.setting.fed.text, invocation.directory);
  if (role == CommandRole::cosmetic || (role == CommandRole::chore && name != "tee")) return;
  shell::Values operands;
  std::ranges::copy_if(words.subspan(1), std::back_inserter(operands),
                       [](const shell::Value& word) { return !word.text.starts_with('-'); });
  if (shell::among(name, "sed awk gawk grep egrep tar") && operands.size() > 1)
    operands.erase(operands.begin());

  std::optional<shell::Value> destination;
  if (shell::among(name, "cp mv ln rsync scp sbcast") && operands.size() > 1) {
    destination = operands.back();
    operands.pop_back();
  }
  const bool only_prints = role != CommandRole::utility && invocation.setting.writes.empty();
  const bool edits_in_place = name == "tee" || (name == "sed" && only_prints);
  operands.insert(operands.end(), invocation.setting.reads.begin(), invocation.setting.reads.end());
  for (const shell::Value& source : operands) {
    const bool surely_read = !edits_in_place && !only_prints && !named_like_output(source.text);
    const shell::Value path = shell::resolved_path(invocation.directory, source);
    paths_.has_unknown |=
        destination && !path.readable() && !path.origin.job && !written_.contains(path.text);
    if (name != "tee") add(surely_read ? paths_.files : paths_.candidates, path);
    if (edits_in_place) add_written(source, invocation.directory);
    if (!destination) continue;
    add_written(*destination, invocation.directory);
    add_written({destination->text + '/' + std::string(shell::base_name(source.text)), {}},
                invocation.directory);
  }
}

void InputCollector::add_image(const shell::Value& path, const shell::Value& directory) {
  const shell::Value image = shell::resolved_path(directory, path);
  if (!path.text.empty() && written_.contains(image.text)) return;
  paths_.has_unknown |= path.text.empty() || !image.readable() || shell::has_wildcard(image.text);
  if (!path.text.empty()) add(paths_.executables, {image.text + '/', image.origin});
}

void InputCollector::add_sourced(const shell::Value& path, const shell::Value& directory) {
  add(paths_.executables, shell::resolved_path(directory, path));
}

void InputCollector::add_written(const shell::Value& path, const shell::Value& directory) {
  const shell::Value written = shell::resolved_path(directory, path);
  if (written.text != directory.text) written_.insert(written.text);
}

}  // namespace skelcast::recognition
