// What goes when room is short or time is up. Each function returns the number of records removed.
#pragma once

#include <cstddef>
#include <cstdint>

#include "skeleton_cache/tables.hpp"

namespace skelcast::skeleton_cache {

/// Removes the owner's least recently used skeletons until the rest take at most `bytes`.
std::size_t shrink_owner(Tables& tables, core::UserId owner, std::uint64_t bytes);

/// Removes records until all tables together take at most `bytes`. History loses its oldest while it has
/// over half of the room. Skeletons go from whoever holds most, so a heavy user cannot push out a light one.
std::size_t shrink_cache(Tables& tables, std::uint64_t bytes);

/// A clock that jumps, or a retention that is shortened, takes effect by no more than this at a time.
inline constexpr std::chrono::days kLargestExpiryStep{1};

/// Removes skeletons last used, and history stored, longer ago than `retention`.
std::size_t expire(Tables& tables, core::Instant now, std::chrono::seconds retention);

}  // namespace skelcast::skeleton_cache
