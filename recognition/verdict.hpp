// A job's eligibility in the two words that `skelcast identify` prints.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/job/request.hpp"

namespace skelcast::recognition {

enum class Action : std::uint8_t {
  predict,
  observe,             ///< It is recorded, and ranked by its limit.
  observe_no_preload,  ///< It is watched from outside, and its MPI is never traced.
  none,
};

[[nodiscard]] Action action_for(const core::JobRequest& request);
[[nodiscard]] std::string_view to_string(Action action);

/// What about the script keeps Skelcast from placing or promoting the job. Empty when nothing does.
[[nodiscard]] std::string_view why_left_alone(core::JobRequest request);

}  // namespace skelcast::recognition
