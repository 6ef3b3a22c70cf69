#include "recognition/shell/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "recognition/shell/syntax.hpp"
#include "recognition/shell/value.hpp"

namespace skelcast::recognition::shell {
namespace {

using Number = std::optional<std::int64_t>;

struct BinaryOperator {
  std::string_view sign;
  int precedence;
};

// Longer signs come before their prefixes.
constexpr std::array<BinaryOperator, 14> kBinaryOperators = {{{"**", 7},
                                                              {"||", 1},
                                                              {"&&", 2},
                                                              {"==", 3},
                                                              {"!=", 3},
                                                              {"<=", 4},
                                                              {">=", 4},
                                                              {"<", 4},
                                                              {">", 4},
                                                              {"+", 5},
                                                              {"-", 5},
                                                              {"*", 6},
                                                              {"/", 6},
                                                              {"%", 6}}};

Number raised(std::int64_t base, std::int64_t exponent) {
  if (exponent < 0 || exponent > std::numeric_limits<std::int64_t>::digits) return std::nullopt;
  std::int64_t result = 1;
  for (std::int64_t i = 0; i < exponent; ++i) {
    if (__builtin_mul_overflow(result, base, &result)) return std::nullopt;
  }
  return result;
}

bool compared(std::string_view sign, std::int64_t left, std::int64_t right) {
  if (sign == "||") return left != 0 || right != 0;
  if (sign == "&&") return left != 0 && right != 0;
  if (sign == "==") return left == right;
  if (sign == "!=") return left != right;
  if (left == right) return sign.ends_with('=');
  return sign.starts_with('<') == (left < right);
}

Number combined(std::string_view sign, std::int64_t left, std::int64_t right) {
  std::int64_t result = 0;
  if (sign == "+") return __builtin_add_overflow(left, right, &result) ? Number{} : result;
  if (sign == "-") return __builtin_sub_overflow(left, right, &result) ? Number{} : result;
  if (sign == "*") return __builtin_mul_overflow(left, right, &result) ? Number{} : result;
  if (sign == "**") return raised(left, right);
  if (sign == "/" || sign == "%") {
    if (right == 0 || left == std::numeric_limits<std::int64_t>::min()) return std::nullopt;
    return sign == "/" ? left / right : left % right;
  }
  return compared(sign, left, right) ? 1 : 0;
}

class Calculator {
 public:
  explicit Calculator(std::string_view expression) : rest_(expression) {}

  Number all() {
    const Number result = binary(0);
    skip_blanks();
    return rest_.empty() ? result : std::nullopt;
  }

 private:
  void skip_blanks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size())); }

  bool accept(std::string_view sign) {
    skip_blanks();
    if (!rest_.starts_with(sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  Number binary(int above) {
    Number left = operand();
    while (left) {
      skip_blanks();
      const auto* next = std::ranges::find_if(
          kBinaryOperators, [this](const BinaryOperator& each) { return rest_.starts_with(each.sign); });
      if (next == kBinaryOperators.end() || next->precedence <= above) break;
      accept(next->sign);
      const NestingGuard guard(depth_);
      const bool groups_rightward = next->sign == "**";
      const Number right = binary(next->precedence - (groups_rightward ? 1 : 0));
      left = right ? combined(next->sign, *left, *right) : std::nullopt;
    }
    return left;
  }

  Number operand() {
    const NestingGuard guard(depth_);
    if (accept("-")) {
      const Number positive = operand();
      return positive ? combined("-", 0, *positive) : std::nullopt;
    }
    if (accept("(")) {
      const Number inside = binary(0);
      return accept(")") ? inside : std::nullopt;
    }
    const bool decimal = accept("10#");
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    rest_.remove_prefix(digits.size());
    const bool octal = !decimal && digits.size() > 1 && digits.starts_with('0');
    return octal ? std::nullopt : as_integer(digits);
  }

  std::string_view rest_;
  int depth_ = 0;
};

}  // namespace

std::optional<std::int64_t> calculate(std::string_view expression) { return Calculator(expression).all(); }

}  // namespace skelcast::recognition::shell
