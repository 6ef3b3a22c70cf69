#include "recognition/shell/words.hpp"

#include <cctype>
#include <string>
#include <utility>

namespace skelcast::recognition::shell {
namespace {

constexpr auto kNotFound = std::string_view::npos;

bool is_one_of(char character, std::string_view set) { return set.find(character) != kNotFound; }

/// The position of the next `quote` that no backslash escapes.
std::size_t closing_quote(std::string_view source, std::size_t from, char quote) {
  for (std::size_t i = from; i < source.size(); ++i) {
    if (source[i] == quote) return i;
    if (source[i] == '\\') ++i;
  }
  throw SyntaxError(std::string("a ") + quote + " is never closed");
}

std::size_t closing_apostrophe(std::string_view source, std::size_t from) {
  const std::size_t end = source.find('\'', from);
  if (end == kNotFound) throw SyntaxError("a ' is never closed");
  return end;
}

class WordReader {
 public:
  WordReader(std::string_view source, std::size_t position) : source_(source), position_(position) {}

  [[nodiscard]] std::size_t position() const { return position_; }
  [[nodiscard]] Word take() { return std::move(word_); }

  void read_unquoted(std::string_view terminators) {
    while (position_ < source_.size()) {
      const char character = source_[position_];
      if (is_one_of(character, "<>") && peek(1) == '(') {
        ++position_;
        read_bracketed(WordPart::Kind::command, true);
      } else if (is_one_of(character, "?*+@!") && peek(1) == '(' && !terminators.empty()) {
        const std::size_t end = closing_bracket(source_, position_ + 1) + 1;
        append(source_.substr(position_, end - position_), false);
        position_ = end;
      } else if (is_one_of(character, terminators)) {
        return;
      } else {
        read_unquoted_piece(character);
      }
    }
  }

  /// Reads to the closing double quote, or to the end of the source when `to_end`.
  void read_quoted(bool to_end) {
    append("", true);
    while (position_ < source_.size()) {
      const char character = source_[position_];
      if (character == '"' && !to_end) {
        ++position_;
        return;
      }
      if (character == '\\' && is_one_of(peek(1), "$`\"\\\n")) {
        read_escape();
      } else if (!read_substitution(true)) {
        append(source_.substr(position_++, 1), true);
      }
    }
    if (!to_end) throw SyntaxError("a \" is never closed");
  }

 private:
  [[nodiscard]] char peek(std::size_t ahead) const {
    return position_ + ahead < source_.size() ? source_[position_ + ahead] : '\0';
  }

  void add_part(WordPart::Kind kind, bool quoted, std::string_view text) {
    if (word_.size() >= kMaxTokens) throw LimitExceeded("one word has too many parts");
    word_.push_back({kind, quoted, std::string(text)});
  }

  void append(std::string_view text, bool quoted) {
    if (!word_.empty() && word_.back().kind == WordPart::Kind::literal && word_.back().quoted == quoted) {
      word_.back().text += text;
    } else {
      add_part(WordPart::Kind::literal, quoted, text);
    }
  }

  void read_unquoted_piece(char character) {
    if (character == '\\' && position_ + 1 < source_.size()) {
      read_escape();
    } else if (character == '\'') {
      const std::size_t end = closing_apostrophe(source_, position_ + 1);
      append(source_.substr(position_ + 1, end - position_ - 1), true);
      position_ = end + 1;
    } else if (character == '$' && peek(1) == '\'') {
      const std::size_t end = closing_quote(source_, position_ + 2, '\'');
      append(source_.substr(position_ + 2, end - position_ - 2), true);
      position_ = end + 1;
    } else if (character == '"') {
      ++position_;
      read_quoted(false);
    } else if (!read_substitution(false)) {
      append(source_.substr(position_++, 1), false);
    }
  }

  void read_escape() {
    if (peek(1) != '\n') append(source_.substr(position_ + 1, 1), true);
    position_ += 2;
  }

  void read_bracketed(WordPart::Kind kind, bool quoted) {
    const std::size_t end = closing_bracket(source_, position_);
    std::string_view inside = source_.substr(position_ + 1, end - position_ - 1);
    if (kind == WordPart::Kind::command && inside.starts_with('(') &&
        closing_bracket(inside, 0) + 1 == inside.size()) {
      kind = WordPart::Kind::arithmetic;
      inside = inside.substr(1, inside.size() - 2);
    }
    add_part(kind, quoted, inside);
    position_ = end + 1;
  }

  bool read_substitution(bool quoted) {
    if (peek(0) == '`') {
      const std::size_t end = closing_quote(source_, position_ + 1, '`');
      add_part(WordPart::Kind::command, quoted, source_.substr(position_ + 1, end - position_ - 1));
      position_ = end + 1;
      return true;
    }
    if (peek(0) != '$') return false;
    if (is_one_of(peek(1), "({")) {
      ++position_;
      read_bracketed(peek(0) == '(' ? WordPart::Kind::command : WordPart::Kind::variable, quoted);
      return true;
    }
    std::size_t length = name_length(source_.substr(position_ + 1));
    if (is_one_of(peek(1), "0123456789@*#?$!-")) length = 1;
    if (length == 0) return false;
    add_part(WordPart::Kind::variable, quoted, source_.substr(position_ + 1, length));
    position_ += 1 + length;
    return true;
  }

  std::string_view source_;
  std::size_t position_;
  Word word_;
};

}  // namespace

Word read_word(std::string_view source, std::size_t& position) {
  WordReader reader(source, position);
  reader.read_unquoted(" \t\n;&|()<>");
  position = reader.position();
  return reader.take();
}

Word read_template(std::string_view text) {
  WordReader reader(text, 0);
  reader.read_quoted(true);
  return reader.take();
}

Word read_operand(std::string_view text) {
  WordReader reader(text, 0);
  reader.read_unquoted("");
  return reader.take();
}

std::size_t closing_bracket(std::string_view source, std::size_t open) {
  std::string awaited(1, source[open] == '(' ? ')' : '}');
  for (std::size_t i = open + 1; i < source.size(); ++i) {
    const char character = source[i];
    const bool in_quotes = awaited.back() == '"';
    const bool after_dollar = source[i - 1] == '$';
    if (character == '\\') {
      ++i;
    } else if (character == awaited.back()) {
      awaited.pop_back();
      if (awaited.empty()) return i;
    } else if (character == '(' && (after_dollar || awaited.back() == ')')) {
      awaited += ')';
    } else if (character == '{' && after_dollar) {
      awaited += '}';
    } else if (character == '"') {
      awaited += '"';
    } else if (character == '\'' && !in_quotes) {
      i = closing_apostrophe(source, i + 1);
    } else if (character == '#' && awaited.back() == ')' && is_one_of(source[i - 1], " \t\n")) {
      i = source.find('\n', i);
      if (i == kNotFound) break;
    }
    if (std::cmp_greater(awaited.size(), kMaxNesting)) {
      throw LimitExceeded("it nests deeper than " + std::to_string(kMaxNesting) + " levels");
    }
  }
  throw SyntaxError(std::string("a ") + source[open] + " is never closed");
}

std::string_view bare_text(const Word& word) {
  if (word.size() != 1 || word.front().kind != WordPart::Kind::literal || word.front().quoted) return {};
  return word.front().text;
}

std::size_t name_length(std::string_view text) {
  if (text.empty() || std::isdigit(static_cast<unsigned char>(text.front())) != 0) return 0;
  std::size_t length = 0;
  while (length < text.size() &&
         (std::isalnum(static_cast<unsigned char>(text[length])) != 0 || text[length] == '_')) {
    ++length;
  }
  return length;
}

std::optional<Assignment> as_assignment(const Word& word) {
  if (word.empty() || word.front().kind != WordPart::Kind::literal || word.front().quoted)
    return std::nullopt;
  const std::string_view head = word.front().text;
  const std::size_t length = name_length(head);
  if (length == 0) return std::nullopt;

  Assignment assignment;
  assignment.name = head.substr(0, length);
  const std::string_view rest = head.substr(length);
  assignment.array = rest.starts_with('[');
  assignment.append = assignment.array || rest.starts_with("+=");
  if (!assignment.append && !rest.starts_with('=')) return std::nullopt;

  const std::string_view sign = assignment.array ? "]=" : "=";
  for (auto part = word.begin(); part != word.end(); ++part) {
    const std::size_t found = part->kind == WordPart::Kind::literal ? part->text.find(sign) : kNotFound;
    if (found == kNotFound) continue;
    Word value(part, word.end());
    value.front().text.erase(0, found + sign.size());
    assignment.values.push_back(std::move(value));
    return assignment;
  }
  return std::nullopt;
}

}  // namespace skelcast::recognition::shell
