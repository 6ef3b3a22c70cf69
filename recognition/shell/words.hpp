// Reads one shell word: its quotes, escapes and substitutions. Nothing is expanded here.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "recognition/shell/syntax.hpp"

namespace skelcast::recognition::shell {

/// Reads the word that starts at `position`, and moves `position` past it.
[[nodiscard]] Word read_word(std::string_view source, std::size_t& position);

/// Reads text in which only `$`, backquotes and backslashes are special, as in a here-document.
[[nodiscard]] Word read_template(std::string_view text);

/// Reads all of `text` as one word, blanks included, as after `:-` in `${name:-text}`.
[[nodiscard]] Word read_operand(std::string_view text);

/// The position of the bracket that closes the `(` or `{` at `open`. Throws SyntaxError without one.
[[nodiscard]] std::size_t closing_bracket(std::string_view source, std::size_t open);

/// The word's text when it has no quotes or substitutions, as a keyword must; otherwise empty.
[[nodiscard]] std::string_view bare_text(const Word& word);

/// The length of the variable name that `text` starts with; 0 when there is none.
[[nodiscard]] std::size_t name_length(std::string_view text);

/// Splits `name=value`, `name+=value` or `name[index]=value`.
[[nodiscard]] std::optional<Assignment> as_assignment(const Word& word);

}  // namespace skelcast::recognition::shell
