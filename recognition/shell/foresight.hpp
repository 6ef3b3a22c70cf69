// The results of the few commands that follow from their words alone: `test`, `seq`, `basename` and the like.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

#include "recognition/shell/invocation.hpp"
#include "recognition/shell/variables.hpp"

namespace skelcast::recognition::shell {

/// Longer sequences stay as one word, such as `{1..1000}`.
inline constexpr std::size_t kLongestSequence = 64;

/// Whether a command is run for its answer, so that its failure is no surprise.
[[nodiscard]] bool asks_a_question(std::span<const Value> words);

/// The answer of `true`, `false`, or a `test` that compares certain values. Nothing otherwise.
[[nodiscard]] std::optional<bool> foreseen_answer(std::span<const Value> words);

/// What the commands of one `$(...)` print: the text if it follows, else an unknown value.
[[nodiscard]] Value foreseen_output(std::span<const Invocation> commands);

/// Expands one `{a,b}` or `{1..4}` in an unquoted word. Nothing when there is none.
[[nodiscard]] std::optional<Values> expand_braces(std::string_view word);

}  // namespace skelcast::recognition::shell
