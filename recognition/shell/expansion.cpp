#include "recognition/shell/expansion.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <utility>

#include "recognition/shell/arithmetic.hpp"
#include "recognition/shell/foresight.hpp"
#include "recognition/shell/text_operators.hpp"
#include "recognition/shell/words.hpp"

namespace skelcast::recognition::shell {
namespace {

/// Gathers the pieces of one word into fields.
class FieldBuilder {
 public:
  explicit FieldBuilder(Values& fields) : fields_(fields) {}

  void add_whole(const Value& piece) {
    if (!open_) fields_.emplace_back();
    open_ = true;
    fields_.back() += piece;
  }

  void add_split(const Value& piece) {
    std::string_view rest = piece.text;
    while (!rest.empty()) {
      const std::size_t length = std::min(rest.find_first_of(" \t\n"), rest.size());
      if (length == 0) {
        close();
      } else {
        add_whole({std::string(rest.substr(0, length)), piece.origin});
      }
      rest.remove_prefix(std::max<std::size_t>(length, 1));
    }
  }

  void close() { open_ = false; }

 private:
  Values& fields_;
  bool open_ = false;
};

/// The length of the name, number or special character that starts `${...}`.
std::size_t parameter_length(std::string_view source) {
  const std::size_t digits = std::min(source.find_first_not_of("0123456789"), source.size());
  return std::min(std::max({name_length(source), digits, std::size_t{1}}), source.size());
}

bool is_default_operator(std::string_view operation) {
  if (operation.starts_with(':')) operation.remove_prefix(1);
  return operation.find_first_of("-=+?") == 0;
}

}  // namespace

void Budget::spend(std::size_t units) {
  spent_ += units;
  if (spent_ > kTotal) throw LimitExceeded("its variables, loops and functions expand to too much");
}

Expander::Expander(Variables& variables, Budget& budget, Substitute substitute, bool bare_submission)
    : variables_(variables),
      budget_(budget),
      substitute_(std::move(substitute)),
      bare_submission_(bare_submission) {}

Values Expander::fields(std::span<const Word> words) {
  Values all;
  for (const Word& word : words) {
    const std::size_t before = all.size();
    if (const auto alternatives = expand_braces(bare_text(word))) {
      budget_.spend(joined(*alternatives).text.size());
      all.insert(all.end(), alternatives->begin(), alternatives->end());
    } else {
      add_fields(word, all);
    }
    budget_.spend((all.size() - before) * sizeof(Value));
  }
  return all;
}

void Expander::add_fields(const Word& word, Values& fields) {
  FieldBuilder builder(fields);
  for (const WordPart& part : word) {
    // The empty literal that opens a double quote must not turn an empty "$@" into a field.
    if (part.kind == WordPart::Kind::literal && part.text.empty() && word.size() > 1) continue;
    const Values pieces = expand(part);
    for (const Value& piece : pieces) {
      if (&piece != pieces.data()) builder.close();
      if (part.quoted || part.kind == WordPart::Kind::literal) {
        builder.add_whole(piece);
      } else {
        budget_.spend(piece.text.size() * sizeof(Value) / 2);
        builder.add_split(piece);
      }
    }
  }
}

Value Expander::text(const Word& word) {
  Value all;
  for (const WordPart& part : word) all += joined(expand(part));
  return all;
}

Values Expander::expand(const WordPart& part) {
  const NestingGuard guard(budget_.depth);
  budget_.spend(part.text.size());
  Values values;
  switch (part.kind) {
    case WordPart::Kind::literal:
      values = {Value::literal(part.text)};
      if (!part.quoted && (part.text == "~" || part.text.starts_with("~/"))) {
        values.front() = variables_.get("HOME");
        values.front().text += part.text.substr(1);
      }
      break;
    case WordPart::Kind::variable:
      values = parameter(part.text);
      break;
    case WordPart::Kind::command:
      values = {substitute_(part.text)};
      break;
    case WordPart::Kind::arithmetic:
      values = {arithmetic(part.text)};
      break;
  }
  for (const Value& value : values) budget_.spend(sizeof(Value) + value.text.size());
  return values;
}

Values Expander::parameter(std::string_view source) {
  if (source == "#") source = "#@";
  if (source.starts_with('!') && source.size() > 1) {
    return {Value::unknown(source, {.submission = true, .runtime = true})};
  }
  const bool wants_length = source.starts_with('#');
  if (wants_length) source.remove_prefix(1);
  const std::string_view name = source.substr(0, parameter_length(source));
  std::string_view operation = source.substr(name.size());
  std::string_view index;
  if (const std::size_t end = operation.rfind(']'); operation.starts_with('[') && end != std::string::npos) {
    index = operation.substr(1, end - 1);
    operation.remove_prefix(end + 1);
  }

  Values values = elements(name, index);
  if (wants_length) {
    const Value all = joined(values);
    if (!all.certain()) return {Value::unknown('#' + all.text, all.origin)};
    const bool counts_elements = among(name, "@ *") || among(index, "@ *");
    return {Value::literal(std::to_string(counts_elements ? values.size() : all.text.size()))};
  }
  if (operation.empty()) return values;
  if (is_default_operator(operation)) return with_default(name, std::move(values), operation);

  const Value edit = text(read_operand(operation));
  for (Value& value : values) {
    budget_.spend(std::min(value.text.size(), kLongestEditedText) * kLongestEditedText + edit.text.size());
    const auto result = value.readable() && edit.certain() ? edited(value.text, edit.text) : std::nullopt;
    value += edit;
    if (!result && value.certain()) value.origin.runtime = true;
    value = result ? Value{*result, value.origin} : Value::unknown(value.text, value.origin);
  }
  return values;
}

Values Expander::elements(std::string_view name, std::string_view index) {
  const auto position = as_integer(name);
  if (among(name, "@ *")) return elements(kPositionalParameters, "@");
  if (position > 0) {
    const Values* arguments = variables_.find(kPositionalParameters);
    if (arguments == nullptr) return {variables_.get(name)};
    return {std::cmp_less_equal(*position, arguments->size()) ? *(arguments->begin() + *position - 1)
                                                              : Value{}};
  }

  names_read_.emplace(name);
  const Values* values = variables_.find(name);
  if (values == nullptr && name == kPositionalParameters && bare_submission_) return {};
  if (index.empty()) return {variables_.get(name)};
  Values all = values != nullptr ? *values : Values{variables_.get(name)};
  if (among(index, "@ *")) return all;

  const Value at = arithmetic(index);
  const auto number = at.certain() ? as_integer(at.text) : std::nullopt;
  if (number >= 0 && std::cmp_less(*number, all.size())) return {*(all.begin() + *number)};
  Value element = joined(Values{joined(all), at});
  if (element.certain()) element.origin.runtime = true;
  return {Value::unknown(element.text, element.origin)};
}

Values Expander::with_default(std::string_view name, Values values, std::string_view operation) {
  if (operation.starts_with(':')) operation.remove_prefix(1);
  if (operation.front() == '?') return values;
  const Value current = joined(values);
  Value operand = text(read_operand(operation.substr(1)));
  const bool only_inherited = current == Value::unknown(name, {.submission = true});
  const bool unset = current.text.empty() || (only_inherited && bare_submission_);

  if (operation.front() == '+') {
    if (unset) return {Value{}};
    operand.origin |= current.origin;
    return {operand};
  }
  if (!unset && !only_inherited) return values;
  // The default is the best guess at a variable that the submission may have set.
  if (!unset) operand.origin.submission = true;
  if (operation.front() == '=') variables_.set(std::string(name), operand);
  return {operand};
}

Value Expander::arithmetic(std::string_view expression) {
  Value source = text(read_template(expression));
  boost::trim(source.text);
  if (source.text.empty()) return Value::literal("1");
  if (source.text.starts_with("++") || source.text.starts_with("--")) {
    std::rotate(source.text.begin(), source.text.begin() + 2, source.text.end());
  }
  const std::string name = source.text.substr(0, name_length(source.text));
  const std::string rest = boost::trim_copy(source.text.substr(name.size()));
  const bool steps = rest == "++" || rest == "--";
  const bool updates = rest.find_first_of("+-*/") == 0 && rest.find('=') == 1;
  const bool assigns = rest.starts_with('=') && !rest.starts_with("==");
  if (name.empty() || !(steps || updates || assigns)) return calculated(std::move(source));

  source.text = assigns ? rest.substr(1) : name + rest.front() + '(' + (steps ? "1" : rest.substr(2)) + ')';
  Value result = calculated(std::move(source));
  variables_.set(name, result);
  return result;
}

Value Expander::with_values(const Value& expression) {
  Value numeric{"", expression.origin};
  for (std::string_view rest = expression.text; !rest.empty();) {
    const std::size_t length = name_length(rest);
    const Value piece =
        length > 0 ? joined(elements(rest.substr(0, length), {})) : Value::literal(rest.substr(0, 1));
    budget_.spend(piece.text.size());
    numeric += piece;
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return numeric;
}

Value Expander::calculated(Value expression) {
  expression.origin.runtime |= expression.origin.clock;
  if (!expression.readable()) return Value::unknown(expression.text, expression.origin);
  Value numeric = with_values(expression);
  if (const auto number = calculate(numeric.text)) return {std::to_string(*number), numeric.origin};
  numeric.origin.runtime |= numeric.certain() || numeric.origin.clock;
  return Value::unknown(numeric.text, numeric.origin);
}

}  // namespace skelcast::recognition::shell
