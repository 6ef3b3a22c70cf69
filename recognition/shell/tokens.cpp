#include "recognition/shell/tokens.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "recognition/shell/words.hpp"

namespace skelcast::recognition::shell {
namespace {

// Longer operators come before their prefixes.
constexpr std::array<std::string_view, 12> kControlOperators = {";;&", ";;", ";&", "&&", "||", "|&",
                                                                ";",   "&",  "|",  "(",  ")",  "\n"};
constexpr std::array<std::string_view, 12> kRedirectOperators = {"<<<", "<<-", "&>>", "<<", ">>", "&>",
                                                                 ">&",  "<&",  ">|",  "<>", "<",  ">"};

std::string_view leading_operator(std::string_view text, const std::array<std::string_view, 12>& operators) {
  for (const std::string_view candidate : operators) {
    if (text.starts_with(candidate)) return candidate;
  }
  return {};
}

Redirect::Kind direction_of(std::string_view sign, const Word& target) {
  if (sign.starts_with("<<")) return Redirect::Kind::text;
  const std::string_view name = bare_text(target);
  const bool names_descriptor = !name.empty() && name.find_first_not_of("0123456789-") == std::string::npos;
  if (sign.ends_with('&') && names_descriptor) return Redirect::Kind::descriptor;
  return sign.starts_with('<') ? Redirect::Kind::read : Redirect::Kind::write;
}

class Tokeniser {
 public:
  explicit Tokeniser(std::string_view source) : source_(source) {}

  std::vector<Token> run() {
    for (skip_blanks(); position_ < source_.size(); skip_blanks()) {
      if (tokens_.size() >= kMaxTokens) {
        throw LimitExceeded("it has more than " + std::to_string(kMaxTokens) + " words");
      }
      if (rest().starts_with('#')) {
        position_ = std::min(source_.find('\n', position_), source_.size());
      } else if (!read_arithmetic() && !read_redirect() && !read_control()) {
        read_plain_word();
      }
    }
    tokens_.emplace_back();
    return std::move(tokens_);
  }

 private:
  [[nodiscard]] std::string_view rest() const { return source_.substr(position_); }

  void skip_blanks() {
    while (rest().starts_with(' ') || rest().starts_with('\t') || rest().starts_with("\\\n")) {
      position_ += rest().starts_with('\\') ? 2U : 1U;
    }
  }

  bool read_arithmetic() {
    if (!rest().starts_with("((")) return false;
    const std::size_t end = closing_bracket(source_, position_ + 1);
    if (!source_.substr(end).starts_with("))")) return false;
    const std::string_view expression = source_.substr(position_ + 2, end - position_ - 2);
    tokens_.push_back({Token::Kind::arithmetic, std::string(expression), {}});
    position_ = end + 2;
    return true;
  }

  bool read_redirect() {
    const std::size_t digits = std::min(rest().find_first_not_of("0123456789"), rest().size());
    const std::string_view sign = leading_operator(rest().substr(digits), kRedirectOperators);
    if (sign.empty() || in_test_ || (digits > 0 && sign.starts_with('&'))) return false;
    if (sign.size() == 1 && rest().substr(digits + 1).starts_with('(')) return false;  // <(command)
    position_ += digits + sign.size();
    skip_blanks();
    Word target = read_word(source_, position_);
    if (target.empty()) throw SyntaxError("a redirection has no target");
    if (sign == "<<" || sign == "<<-") awaiting_body_.push_back(tokens_.size());
    const Redirect::Kind direction = direction_of(sign, target);
    tokens_.push_back({Token::Kind::redirect, std::string(sign), std::move(target), direction});
    return true;
  }

  bool read_control() {
    const std::string_view sign = leading_operator(rest(), kControlOperators);
    if (sign.empty() || (in_test_ && sign != ";")) return false;
    in_test_ = false;
    position_ += sign.size();
    tokens_.push_back({Token::Kind::control, std::string(sign), {}});
    if (sign == "\n") {
      for (const std::size_t index : awaiting_body_) read_here_document(tokens_[index]);
      awaiting_body_.clear();
    }
    return true;
  }

  void read_plain_word() {
    const std::size_t start = position_;
    Word word = read_word(source_, position_);
    // Inside [[ ]] the operators are ordinary words.
    if (position_ == start) word = {{WordPart::Kind::literal, true, std::string(1, source_[position_++])}};
    if (bare_text(word) == "[[") in_test_ = true;
    if (bare_text(word) == "]]") in_test_ = false;
    tokens_.push_back({Token::Kind::word, {}, std::move(word)});
  }

  void read_here_document(Token& redirect) {
    std::string delimiter;
    for (const WordPart& part : redirect.word) delimiter += part.text;
    std::string body;
    while (position_ < source_.size()) {
      std::string_view line = rest().substr(0, rest().find('\n'));
      position_ = std::min(position_ + line.size() + 1, source_.size());
      if (redirect.text == "<<-") line.remove_prefix(std::min(line.find_first_not_of('\t'), line.size()));
      if (line == delimiter) break;
      body.append(line).push_back('\n');
    }
    const bool verbatim = std::ranges::any_of(redirect.word, &WordPart::quoted);
    redirect.word = verbatim ? Word{{WordPart::Kind::literal, true, std::move(body)}} : read_template(body);
  }

  std::string_view source_;
  std::size_t position_ = 0;
  std::vector<Token> tokens_;
  std::vector<std::size_t> awaiting_body_;
  bool in_test_ = false;
};

}  // namespace

std::vector<Token> tokenise(std::string_view source) { return Tokeniser(source).run(); }

}  // namespace skelcast::recognition::shell
