#include "recognition/shell/walk.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "recognition/shell/foresight.hpp"
#include "recognition/shell/parser.hpp"
#include "recognition/shell/text_operators.hpp"
#include "recognition/shell/walker.hpp"

namespace skelcast::recognition::shell {
namespace {

constexpr std::size_t kCostOfACommand = 256;

std::size_t bytes_in(const Setting& setting) {
  return joined(setting.reads).text.size() + joined(setting.writes).text.size() + setting.fed.text.size() +
         setting.guard.text.size() + (setting.reads.size() + setting.writes.size()) * sizeof(Value);
}

}  // namespace

Walk walk(std::string_view script, Variables known, bool bare_submission) {
  return Walker(std::move(known), bare_submission).run(script);
}

Walker::Walker(Variables known, bool bare_submission)
    : variables_(std::move(known)),
      expander_(
          variables_, budget_, [this](std::string_view source) { return substitute(source); },
          bare_submission) {}

Walk Walker::run(std::string_view script) {
  visit(parsed_.emplace_back(parse(script)));
  setting_.in_trap = true;
  for (const std::string& handler : std::exchange(trap_handlers_, {})) {
    flow_ = Flow::onward;
    visit_text(handler);
  }
  return {std::move(invocations_), expander_.names_read(), std::move(unexported_)};
}

void Walker::visit_text(std::string_view source) {
  budget_.spend(source.size() * sizeof(Value));
  try {
    visit(parsed_.emplace_back(parse(source)));
  } catch (const SyntaxError&) {
    // The shell would carry on after this, so the rest of the script still counts.
    record({Value::unknown(source, {.runtime = true})});
  }
}

Value Walker::substitute(std::string_view source) {
  const std::size_t first = invocations_.size();
  const Values prefix = std::exchange(prefix_, {});
  const Values writes = std::exchange(setting_.writes, {});
  const int depth = ++setting_.substitutions;
  in_subshell(
      [&] { visit_text(source.starts_with('<') ? "cat " + std::string(source) : std::string(source)); });
  prefix_ = prefix;
  setting_.writes = writes;
  --setting_.substitutions;
  std::vector<Invocation> printing;
  std::ranges::copy_if(std::span(invocations_).subspan(first), std::back_inserter(printing),
                       [&](const Invocation& each) { return each.setting.substitutions == depth; });
  return foreseen_output(printing);
}

Walker::Status Walker::visit(const Commands& commands) {
  Status status;
  for (const Command& command : commands) {
    if (flow_ != Flow::onward) break;
    status = visit(command);
  }
  return status;
}

Walker::Status Walker::visit(const Command& command) {
  const NestingGuard guard(budget_.depth);
  const Setting outer = setting_;
  if (command.background) setting_.background = ++background_jobs_;
  redirect(command.redirects);
  budget_.spend(kCostOfACommand + bytes_in(setting_));
  Status status = std::visit([this](const auto& node) { return visit_node(node); }, command.node);
  setting_ = outer;
  return status;
}

void Walker::redirect(const std::vector<Redirect>& redirects) {
  for (const Redirect& each : redirects) {
    Value target = expander_.text(each.target);
    const bool device = target.text.starts_with("/dev/") && !target.text.starts_with("/dev/shm/");
    if (device && each.kind != Redirect::Kind::text) continue;
    if (each.kind == Redirect::Kind::read) setting_.reads.push_back(target);
    const bool own_descriptor = each.kind == Redirect::Kind::descriptor && !among(target.text, "0 1 2 -");
    if (each.kind == Redirect::Kind::write || own_descriptor) setting_.writes.push_back(target);
    if (each.kind == Redirect::Kind::text) setting_.fed = std::move(target);
  }
}

void Walker::in_subshell(const std::function<void()>& body) {
  budget_.spend(variables_.bytes());
  Variables outer = variables_;
  body();
  variables_ = std::move(outer);
  flow_ = Flow::onward;
}

void Walker::take_all(const Value& condition, std::span<const std::function<void()>> ways) {
  const Variables before = variables_;
  const Value outer_guard = setting_.guard;
  std::optional<Variables> after;
  for (std::size_t i = 0; i < ways.size(); ++i) {
    setting_.guard = joined(Values{outer_guard, condition, Value::literal(std::to_string(i))});
    variables_ = before;
    ways[i]();
    budget_.spend(before.bytes() + variables_.bytes() + setting_.guard.text.size());
    // A way that ends the script leaves nothing behind for the commands that follow.
    if (std::exchange(flow_, Flow::onward) == Flow::leave_script) continue;
    if (after) {
      // Merging copies the condition into every variable that differs.
      budget_.spend(condition.text.size() * (after->bytes() + variables_.bytes()) / kCostOfACommand);
      after->merge(variables_, condition);
    } else {
      after = variables_;
    }
  }
  variables_ = after.value_or(before);
  setting_.guard = outer_guard;
}

void Walker::take_perhaps(const Value& condition, const std::function<void()>& way) {
  take_all(condition, std::array<std::function<void()>, 2>{way, [] {}});
}

Walker::Status Walker::visit_node(const Arithmetic& arithmetic) {
  Value condition = expander_.with_values(Value::literal(arithmetic.expression));
  const Value result = expander_.arithmetic(arithmetic.expression);
  const auto success = result.certain() ? std::optional(result.text != "0") : std::nullopt;
  return {success, true, condition += result};
}

Walker::Status Walker::visit_node(const Group& group) {
  if (!group.subshell) return visit(group.body);
  Status status;
  in_subshell([&] { status = visit(group.body); });
  return status;
}

Walker::Status Walker::visit_node(const Pipeline& pipeline) {
  Status status;
  for (const Command& stage : pipeline.stages) {
    const std::size_t first = invocations_.size();
    in_subshell([&] { status = visit(stage); });
    Value upstream;
    for (const Invocation& each : std::span(invocations_).subspan(first)) {
      upstream += joined(Values{each.setting.fed, joined(each.words)});
      for (const Value& file : each.setting.reads) upstream += joined(Values{{}, file});
    }
    setting_.fed = std::move(upstream);
  }
  if (pipeline.negated && status.success) status.success = !*status.success;
  return status;
}

Walker::Status Walker::visit_node(const Chain& chain) {
  Status status = visit(chain.links.front());
  for (std::size_t i = 1; i < chain.links.size() && flow_ == Flow::onward; ++i) {
    const bool needs_success = chain.needs_success[i - 1];
    if (status.success) {
      if (*status.success == needs_success) status = visit(chain.links[i]);
    } else if (!status.asked && needs_success) {
      status = visit(chain.links[i]);
      flow_ = Flow::onward;
      status.success.reset();
    } else {
      Status next;
      take_perhaps(status.condition, [&] { next = visit(chain.links[i]); });
      status.condition += next.condition;
    }
  }
  return status;
}

Walker::Status Walker::visit_node(const If& branch) {
  const Status condition = visit(branch.condition);
  if (flow_ != Flow::onward) return {};
  if (condition.success) return visit(*condition.success ? branch.then : branch.otherwise);
  take_all(condition.condition, std::array<std::function<void()>, 2>{[&] { visit(branch.then); },
                                                                     [&] { visit(branch.otherwise); }});
  return {std::nullopt, false, condition.condition};
}

Walker::Status Walker::visit_node(const Case& selection) {
  Value condition = expander_.text(selection.subject);
  const Value subject = condition;
  std::vector<std::function<void()>> ways;
  for (const CaseArm& arm : selection.arms) {
    bool possible = false;
    for (const Word& word : arm.patterns) {
      const Value pattern = expander_.text(word);
      const bool decidable = (subject.certain() && pattern.certain()) || pattern.text == "*";
      const auto matched = decidable ? matches_pattern(subject.text, pattern.text) : std::nullopt;
      if (matched == true && ways.empty()) return visit(arm.body);
      possible |= matched != false;
      condition += pattern;
    }
    if (possible) ways.emplace_back([this, &arm] { visit(arm.body); });
  }
  if (ways.size() == 1) ways.emplace_back([] {});
  take_all(condition, ways);
  return {std::nullopt, false, condition};
}

bool Walker::iterate(const Commands& body) {
  visit(body);
  const bool ends = flow_ >= Flow::leave_loop;
  if (flow_ <= Flow::leave_loop) flow_ = Flow::onward;
  return !ends;
}

Walker::Status Walker::visit_node(const ForEach& loop) {
  const Values items = expander_.fields(loop.items);
  Value list = joined(items);
  list.origin.runtime |= has_wildcard(list.text);
  const bool countable = !list.origin.runtime && std::ranges::all_of(items, &Value::readable);
  const bool listed =
      countable && items.size() <= kLongestSequence && list.text.find("..") == std::string::npos;

  expander_.note_read(loop.variable);  // Counting the turns is a use.
  std::size_t done = 0;
  for (; listed && done < items.size() && budget_.plentiful(); ++done) {
    assign(loop.variable, {items[done]});
    if (!iterate(loop.body)) return {};
  }
  if (done == items.size()) return {};

  setting_.repeats_unknown |= list.origin.runtime;
  Value item = Value::unknown(list.text, list.origin);
  item.origin.runtime = true;
  variables_.set(loop.variable, std::move(item));
  take_perhaps(list, [&] { iterate(loop.body); });
  return {};
}

Walker::Status Walker::visit_node(const While& loop) {
  Status condition = visit(loop.condition);
  for (std::size_t done = 0; condition.success && flow_ == Flow::onward; ++done) {
    if (*condition.success == loop.until) return {};
    if (done == kLongestSequence || !budget_.plentiful()) break;
    if (!iterate(loop.body)) return {};
    visit(loop.step);
    condition = visit(loop.condition);
  }
  if (flow_ != Flow::onward) return {};
  setting_.repeats_unknown = true;
  take_perhaps(condition.condition, [&] { iterate(loop.body); });
  return {};
}

Walker::Status Walker::visit_node(const Function& function) {
  functions_[function.name] = &function.body;
  return {};
}

}  // namespace skelcast::recognition::shell
