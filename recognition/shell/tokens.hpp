// Cuts a script into words, operators and redirections, dropping comments and joining continued lines.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "recognition/shell/syntax.hpp"

namespace skelcast::recognition::shell {

struct Token {
  enum class Kind : std::uint8_t { word, control, redirect, arithmetic, end };
  Kind kind = Kind::end;
  std::string text;  ///< An operator ("\n" included), or the expression inside `(( ))`.
  Word word;         ///< The word, or the target of a redirection.
  Redirect::Kind direction = Redirect::Kind::descriptor;
};

/// The last token is always `end`. A here-document arrives inside its redirection.
[[nodiscard]] std::vector<Token> tokenise(std::string_view source);

}  // namespace skelcast::recognition::shell
