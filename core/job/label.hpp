// Job ids as Slurm's commands show them: `123`, the task `123_4`, the waiting tasks `123_[5-9:2%4]`, and the
// component `123+1`.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "core/ids.hpp"

namespace skelcast::core {

/// The id before any `_` or `+`. Nothing for text of another form.
[[nodiscard]] std::optional<JobId> leading_id(std::string_view label);

/// How many tasks a list such as `1-9:2,12%4` names. Zero for text of another form.
[[nodiscard]] std::uint32_t count_tasks(std::string_view list);

/// Whether `asked` means this job, one of its waiting tasks, or its whole array.
[[nodiscard]] bool is_named_by(std::string_view label, std::string_view asked);

}  // namespace skelcast::core
