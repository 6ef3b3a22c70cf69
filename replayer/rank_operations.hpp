// Finds operations of one kind in a skeleton.
#pragma once

#include <variant>

#include "skeleton/skeleton.hpp"

namespace skelcast::replayer {

/// Calls `visit` with each `Kind` that `rank` performs, in every window.
template <class Kind>
void for_each_of(const skeleton::Skeleton& skeleton, skeleton::Rank rank, const auto& visit) {
  for (const skeleton::Window& window : skeleton.windows) {
    for (const skeleton::Operation& operation : window.operations[rank]) {
      if (const auto* found = std::get_if<Kind>(&operation)) visit(*found);
    }
  }
}

/// Calls `visit` with each `Kind` that any rank performs in the window.
template <class Kind>
void for_each_of(const skeleton::Window& window, const auto& visit) {
  for (const auto& operations : window.operations) {
    for (const skeleton::Operation& operation : operations) {
      if (const auto* found = std::get_if<Kind>(&operation)) visit(*found);
    }
  }
}

}  // namespace skelcast::replayer
