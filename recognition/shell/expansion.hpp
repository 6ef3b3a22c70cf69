// Expands words against the variables known so far. It opens no file and starts no program.
#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "recognition/shell/syntax.hpp"
#include "recognition/shell/variables.hpp"

namespace skelcast::recognition::shell {

/// Bounds the time and memory that one script may cost, in units of about one byte handled.
class Budget {
 public:
  /// Throws LimitExceeded once it is used up.
  void spend(std::size_t units);
  /// Loops are unrolled only while this holds, which leaves most of the budget for the rest.
  [[nodiscard]] bool plentiful() const { return spent_ < kTotal / 16; }

  int depth = 0;  ///< For NestingGuard; shared, since commands and words nest within each other.

 private:
  static constexpr std::size_t kTotal = std::size_t{32} << 20U;
  std::size_t spent_ = 0;
};

class Expander {
 public:
  /// What `$(source)` would print.
  using Substitute = std::function<Value(std::string_view source)>;

  /// `bare_submission`: the job has no arguments, and its environment sets none of the script's variables.
  Expander(Variables& variables, Budget& budget, Substitute substitute, bool bare_submission);

  /// With braces expanded and unquoted values split, as for a command's arguments.
  [[nodiscard]] Values fields(std::span<const Word> words);
  /// Unsplit, as for an assignment.
  [[nodiscard]] Value text(const Word& word);
  /// Evaluates an arithmetic expression, with any assignment in it.
  Value arithmetic(std::string_view expression);
  /// An arithmetic expression with each name replaced by its value.
  [[nodiscard]] Value with_values(const Value& expression);

  void note_read(std::string_view name) { names_read_.emplace(name); }
  [[nodiscard]] const std::set<std::string, std::less<>>& names_read() const { return names_read_; }

 private:
  void add_fields(const Word& word, Values& fields);
  Values expand(const WordPart& part);
  Values parameter(std::string_view source);
  Values elements(std::string_view name, std::string_view index);
  Values with_default(std::string_view name, Values values, std::string_view operation);
  Value calculated(Value expression);

  Variables& variables_;
  Budget& budget_;
  Substitute substitute_;
  bool bare_submission_;
  std::set<std::string, std::less<>> names_read_;
};

}  // namespace skelcast::recognition::shell
