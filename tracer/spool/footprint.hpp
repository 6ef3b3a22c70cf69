// How much memory the tracer takes in a rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace skelcast::tracer {

/// In entries. It is less in a launch so wide that the skeleton builder could not hold it all.
[[nodiscard]] std::size_t default_budget(int ranks);

/// The default budget, halved until the whole tracer fits a small share of the `room` that the rank has left.
/// Nothing when even the smallest does not. The tracer's thread gets a copy of `thread_local_bytes`.
[[nodiscard]] std::optional<std::size_t> budget_within(std::uint64_t room, int ranks,
                                                       std::size_t thread_local_bytes);

/// The most that the tracer's heap may grow to.
[[nodiscard]] std::size_t heap_bytes_for(std::size_t budget);

}  // namespace skelcast::tracer
