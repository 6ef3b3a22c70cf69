// The reference replay: the one that ran where the trace was taken, and is stored with the skeleton.
#pragma once

#include <optional>

#include "core/digest.hpp"
#include "skeleton/replay/result.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::skeleton::replay {

/// Ties a result to the windows that it timed. Attaching a reference does not change it.
[[nodiscard]] core::Digest sample_digest(const skeleton::Skeleton& skeleton);

/// Whether `result` is a replay of this skeleton's windows.
[[nodiscard]] bool belongs_to(const Result& result, const skeleton::Skeleton& skeleton);

/// Throws std::runtime_error when the result is another skeleton's, or timed no window.
void attach_reference(skeleton::Skeleton& skeleton, const Result& reference);

/// Nothing until one is attached. Throws core::FormatError when it is damaged.
[[nodiscard]] std::optional<Result> reference_of(const skeleton::Skeleton& skeleton);

}  // namespace skelcast::skeleton::replay
