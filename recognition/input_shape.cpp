#include "recognition/input_shape.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>
#include <string>

#include "recognition/command_roles.hpp"
#include "recognition/fingerprint.hpp"
#include "recognition/shell/value.hpp"

namespace skelcast::recognition {
namespace {

constexpr std::string_view kDeckBreaks = " \t\r=:()[]{}<>\"'#!";
/// A statement with more numbers is a row of a table.
constexpr std::size_t kMostNumbersInASetting = 8;
constexpr std::size_t kRankOfUnnamedFiles = 2 * kMostNumbersInASetting;

bool hints_at_a_secret(std::string_view text) {
  const std::string letters = letters_of(text);
  return letters.starts_with("pin") ||
         shell::holds_any(letters, {"token", "pass", "pwd", "secret", "key", "auth", "credential", "licen",
                                    "account", "login", "otp", "pincode"});
}

/// Nothing for a word that is no number, or that has the looks of an id: many digits, or a leading zero.
std::optional<double> quantity_in(std::string_view word) {
  constexpr std::size_t kMostDigitsOfACount = 7;
  constexpr double kLargest = 1e30;
  if (word.starts_with('+')) word.remove_prefix(1);
  if (word.empty() || word.find_first_not_of("0123456789.+-eEdD") != std::string_view::npos)
    return std::nullopt;
  std::string text(word);
  std::ranges::replace_if(
      text, [](char each) { return each == 'd' || each == 'D'; }, 'e');  // Fortran's exponent.
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc{} || end != text.data() + text.size() || std::abs(number) > kLargest)
    return std::nullopt;
  // Single precision is enough for a model, and too little to give a long string of digits back.
  if (text.find_first_of(".eE") != std::string::npos) return static_cast<double>(static_cast<float>(number));
  const bool padded = text.size() > 1 && text.starts_with('0');
  if (padded || text.find_last_not_of('0') + 1 > kMostDigitsOfACount) return std::nullopt;
  return number;
}

}  // namespace

void InputShape::add_text(std::string_view name, std::string_view text, bool named) {
  digest_ = digest_.with(name).with("text");
  const bool secret_file = hints_at_a_secret(shell::base_name(name));
  bool secret = false;
  while (!text.empty()) {
    const std::string_view statement = text.substr(0, text.find_first_of("\n,;"));
    text.remove_prefix(std::min(statement.size() + 1, text.size()));
    // Numbers on their own belong to the words before them.
    if (letters_of(statement).find_first_not_of("0123456789") != std::string::npos)
      secret = hints_at_a_secret(statement);
    add_statement(statement, named, secret || secret_file);
  }
}

void InputShape::add_statement(std::string_view statement, bool named, bool secret) {
  std::vector<double> numbers;
  std::string form;
  for (std::string_view rest = statement; !rest.empty();) {
    const std::string_view word = rest.substr(0, std::max<std::size_t>(rest.find_first_of(kDeckBreaks), 1));
    rest.remove_prefix(word.size());
    // Columns move with the width of a number.
    if (word == " " || word == "\t") continue;
    const std::optional<double> number = secret ? std::nullopt : quantity_in(word);
    if (number) numbers.push_back(*number);
    form.append(number ? "\n" : word) += ' ';
  }
  digest_ = digest_.with(form);
  const std::string letters = letters_of(form);
  if (numbers.empty() || shell::holds_any(letters, {"seed"})) return;
  const bool counts =
      shell::holds_any(letters, {"step", "iter", "run", "size", "time", "epoch", "cycle", "count"});
  const std::size_t crowd =
      letters.empty() ? kMostNumbersInASetting : std::min(numbers.size(), kMostNumbersInASetting);
  const std::size_t rank = crowd + (counts ? 0 : kMostNumbersInASetting) + (named ? 0 : kRankOfUnnamedFiles);
  for (const double number : numbers) add(rank, false, number);
}

void InputShape::add_opaque(std::string_view name, std::size_t size, bool named) {
  digest_ = digest_.with(name).with("opaque");
  add(named ? 0 : kRankOfUnnamedFiles + kMostNumbersInASetting, true, static_cast<double>(size));
}

void InputShape::add(std::size_t rank, bool is_size, double value) {
  best_.push_back({rank, ++count_, is_size, value});
  std::push_heap(best_.begin(), best_.end());
  if (best_.size() < kMaxMeasures) return;
  std::pop_heap(best_.begin(), best_.end());
  rest_ += best_.back().value;
  best_.pop_back();
}

std::vector<core::Parameter> InputShape::measures() && {
  std::ranges::sort(best_, {}, &Measure::position);
  std::vector<core::Parameter> measures;
  measures.reserve(best_.size() + 1);
  for (const Measure& each : best_)
    measures.push_back({(each.is_size ? "size" : "number") + std::to_string(each.position), each.value});
  if (count_ > best_.size()) measures.push_back({"rest", rest_});
  return measures;
}

}  // namespace skelcast::recognition
