// The signs in a script that the clock ends its work, so that its length says nothing about that work.
#pragma once

#include <span>
#include <string_view>

#include "recognition/script_command.hpp"

namespace skelcast::recognition {

/// Whether an option's name, or an input deck written by the script, tells a program to stop by the clock.
[[nodiscard]] bool mentions_wall_clock(std::string_view text);

/// Whether an option or a variable of this name, which may be empty, gives a program a time to stop.
[[nodiscard]] bool sets_deadline(std::string_view name, const shell::Value& value);

/// Whether the script sleeps beside a program, and then stops it or ends.
[[nodiscard]] bool is_ended_by_timer(std::span<const ScriptCommand> commands);

}  // namespace skelcast::recognition
