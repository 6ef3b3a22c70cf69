// The walker's handling of simple commands: assignments, functions and the builtins that change its state.
#include <algorithm>
#include <utility>

#include "recognition/shell/foresight.hpp"
#include "recognition/shell/walker.hpp"
#include "recognition/shell/words.hpp"

namespace skelcast::recognition::shell {
namespace {

bool is_variable_name(const Value& word) {
  return !word.text.empty() && name_length(word.text) == word.text.size();
}

/// `-c`, alone or in a cluster such as `-lc`.
bool is_command_option(const Value& word) {
  return word.text.starts_with('-') && !word.text.starts_with("--") && word.text.ends_with('c');
}

}  // namespace

Walker::Status Walker::visit_node(const Simple& simple) {
  if (simple.words.empty()) {
    for (const Assignment& assignment : simple.assignments) assign(assignment);
    return {std::nullopt, false, {}};
  }
  if (among(bare_text(simple.words.front()), "export declare typeset local readonly")) {
    declare(simple);
    return {};
  }
  Values words = expander_.fields(simple.words);
  if (words.empty()) return {};

  const bool asked = asks_a_question(words);
  Status status{foreseen_answer(words), asked, joined(Values{joined(words), setting_.fed})};
  // A test of certain values that is still undecided asks about files.
  if (!status.success && status.condition.certain()) status.condition.origin.runtime = true;

  if (const auto function = functions_.find(words.front().text); function != functions_.end()) {
    const Commands& body = *function->second;
    export_assignments(simple);
    call(body, std::move(words));
  } else if (!run_builtin(words) && !run_inline_shell(simple, words)) {
    Values environment;
    for (const Assignment& assignment : simple.assignments) {
      Value& entry = environment.emplace_back(Value::literal(assignment.name + '='));
      for (const Word& word : assignment.values) entry += expander_.text(word);
    }
    budget_.spend(exported_.size() * sizeof(Value) / 2);
    if (setting_.substitutions == 0) {
      for (const auto& [name, listed] : exported_) record_export(name);
    }
    record(std::move(words), std::move(environment));
  }
  return status;
}

void Walker::record(Values words, Values environment) {
  words.insert(words.begin(), prefix_.begin(), prefix_.end());
  Value directory = variables_.get("PWD");
  budget_.spend(sizeof(Invocation) + joined(prefix_).text.size() + prefix_.size() * sizeof(Value) +
                directory.text.size() + setting_.fed.text.size() + setting_.guard.text.size());
  invocations_.push_back({std::move(words), std::move(environment), std::move(directory), setting_});
}

void Walker::assign(const Assignment& assignment) {
  Values values = assignment.array ? expander_.fields(assignment.values)
                                   : Values{expander_.text(assignment.values.front())};
  if (assignment.append && assignment.array) {
    if (const Values* old = variables_.find(assignment.name)) {
      budget_.spend(joined(*old).text.size() + old->size() * sizeof(Value));
      values.insert(values.begin(), old->begin(), old->end());
    }
  } else if (assignment.append) {
    Value longer = variables_.get(assignment.name);
    budget_.spend(longer.text.size());
    values = {longer += values.front()};
  }
  assign(assignment.name, std::move(values));
}

void Walker::assign(const std::string& name, Values values) {
  const Value all = joined(values);
  // One that extends its inherited value, as in PATH=bin:$PATH, came exported.
  if (exports_all_ || all.text.find("${" + name + '}') != std::string::npos) exported_.try_emplace(name);
  variables_.set(name, std::move(values));
  if (exported_.contains(name)) return record_export(name);
  unexported_[name] += joined(Values{all, {}});
}

void Walker::record_export(const std::string& name) {
  const Values* values = variables_.find(name);
  if (values == nullptr) return;
  Value value = joined(*values);
  budget_.spend(value.text.size() + values->size());
  if (std::exchange(exported_[name], value) == value) return;
  unexported_.erase(name);
  const Values prefix = std::exchange(prefix_, {});
  record({Value::literal("export"), Value::literal(name), std::move(value)});
  prefix_ = prefix;
}

void Walker::export_assignments(const Simple& simple) {
  for (const Assignment& assignment : simple.assignments) {
    exported_.try_emplace(assignment.name);
    assign(assignment);
  }
}

void Walker::declare(const Simple& simple) {
  bool exports = bare_text(simple.words.front()) == "export";
  for (const Word& word : std::span(simple.words).subspan(1)) {
    const std::optional<Assignment> assignment = as_assignment(word);
    const Value text = assignment ? Value::literal(assignment->name) : expander_.text(word);
    const std::size_t equals = text.text.find('=');
    const std::string name = text.text.substr(0, equals);
    exports |= name.starts_with('-') && name.find('x') != std::string::npos;
    if (exports) exported_.try_emplace(name);
    if (assignment) {
      assign(*assignment);
    } else if (equals != std::string::npos || !text.readable()) {
      assign(name, {{text.text.substr(equals + 1), text.origin}});
    } else if (const auto function = functions_.find(name); exports && function != functions_.end()) {
      // Some other program is going to call it.
      take_perhaps(text, [&, body = function->second] { in_subshell([&] { visit(*body); }); });
    } else if (exports) {
      record_export(name);
    }
  }
  for (const Assignment& array : simple.assignments) assign(array);
}

void Walker::call(const Commands& body, Values words) {
  // A function that wraps a command of its own name, or that recurses, is followed once.
  auto entry = functions_.extract(words.front().text);
  const Values* outer = variables_.find(kPositionalParameters);
  const std::optional<Values> saved = outer != nullptr ? std::optional(*outer) : std::nullopt;
  if (saved) budget_.spend(joined(*saved).text.size() + saved->size() * sizeof(Value));
  words.erase(words.begin());
  variables_.set(kPositionalParameters, std::move(words));
  visit(body);
  if (flow_ != Flow::leave_script) flow_ = Flow::onward;
  variables_.forget(kPositionalParameters);
  if (saved) variables_.set(kPositionalParameters, *saved);
  functions_.insert(std::move(entry));
}

bool Walker::run_builtin(const Values& words) {
  const std::string& name = words.front().text;
  const auto operands = std::span(words).subspan(1);
  if (among(name, "cd pushd popd")) {
    change_directory(words);
  } else if (among(name, "read mapfile readarray getopts")) {
    read_into_variables(words);
  } else if (among(name, "exit return")) {
    flow_ = name == "exit" ? Flow::leave_script : Flow::leave_function;
  } else if (among(name, "break continue")) {
    flow_ = name == "break" ? Flow::leave_loop : Flow::next_iteration;
    if (!setting_.guard.text.empty()) record(words);
  } else if (name == "printf" && operands.size() > 2 && operands.front().text == "-v") {
    Value source = joined(operands.subspan(2));
    source.origin.runtime = true;
    assign(operands[1].text, {Value::unknown(source.text, source.origin)});
  } else if (name == "set" && !operands.empty() &&
             (operands.front().text == "--" || operands.front().text.find_first_of("-+") != 0)) {
    variables_.set(kPositionalParameters,
                   Values(operands.begin() + (operands.front().text == "--" ? 1 : 0), operands.end()));
  } else if (name == "set") {
    exports_all_ |= std::ranges::any_of(operands, [](const Value& word) {
      return word.text == "allexport" ||
             (word.text.starts_with('-') && word.text.find('a') != std::string::npos);
    });
  } else if (name == "eval" && !operands.empty() && operands.front().readable()) {
    visit_text(joined(operands).text);
  } else if (name == "let") {
    for (const Value& operand : operands) expander_.arithmetic(operand.text);
  } else if (name == "unset") {
    for (const Value& operand : operands) variables_.set(operand.text, Values{});
  } else if (const Values* arguments = variables_.find(kPositionalParameters); name == "shift") {
    if (arguments == nullptr || arguments->empty()) return true;
    budget_.spend(joined(*arguments).text.size() + arguments->size() * sizeof(Value));
    variables_.set(kPositionalParameters, Values(arguments->begin() + 1, arguments->end()));
  } else {
    if (name == "trap" && operands.size() > 1) trap_handlers_.push_back(operands.front().text);
    return false;
  }
  return true;
}

void Walker::change_directory(const Values& words) {
  const Value current = variables_.get("PWD");
  budget_.spend(current.text.size());
  Value next = words.size() > 1 ? words.back() : variables_.get("HOME");
  if (next.text == "-") next = variables_.get("OLDPWD");
  if (words.front().text == "pushd") directory_stack_.push_back(current);
  if (words.front().text == "popd") {
    if (directory_stack_.empty()) return;
    next = std::move(directory_stack_.back());
    directory_stack_.pop_back();
  }
  variables_.set("OLDPWD", current);
  variables_.set("PWD", resolved_path(current, next));
}

void Walker::read_into_variables(const Values& words) {
  Value source = joined(Values{joined(setting_.reads), setting_.fed});
  source.origin.runtime = true;
  source.origin.submission |= words.front().text == "getopts";
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (!is_variable_name(words[i])) continue;
    budget_.spend(source.text.size());
    variables_.set(words[i].text, Value::unknown(std::to_string(i) + source.text, source.origin));
  }
  record(words);
}

bool Walker::run_inline_shell(const Simple& simple, const Values& words) {
  const auto shell = std::ranges::find_if(
      words, [](const Value& word) { return among(base_name(word.text), "sh bash dash ksh zsh"); });
  if (shell == words.end() || among(words.front().text, "echo printf")) return false;
  auto option = shell + 1;
  while (option != words.end() && option->text.starts_with('-') && !is_command_option(*option)) ++option;
  if (words.end() - option < 2 || !is_command_option(*option)) return false;

  const Values outer = prefix_;
  prefix_.insert(prefix_.end(), words.begin(), shell);
  // Unknown pieces of the text are read again as variables, so their origin has to be carried over.
  const Value& source = *(option + 1);
  const std::size_t first = invocations_.size();
  in_subshell([&] {
    export_assignments(simple);
    if (words.end() - option > 3) variables_.set(kPositionalParameters, Values(option + 3, words.end()));
    visit_text(source.text);
  });
  for (Invocation& each : std::span(invocations_).subspan(first)) each.setting.fed.origin |= source.origin;
  prefix_ = outer;
  return true;
}

}  // namespace skelcast::recognition::shell
