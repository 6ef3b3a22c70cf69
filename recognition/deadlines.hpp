// The lengths of time that a text input mentions. Any of them may tell its program when to stop.
#pragma once

#include <string_view>
#include <vector>

#include "core/time.hpp"

namespace skelcast::recognition {

inline constexpr std::size_t kMaxDeadlines = 16;

/// Adds each number that follows a word of time on its line, in every unit that it may have, up to the limit.
/// Most are no deadlines: only a run that lasts just that long shows one.
void add_possible_deadlines(std::string_view text, std::vector<core::Seconds>& deadlines);

}  // namespace skelcast::recognition
