// The token game, as the solver and the simulation both play it.
#pragma once

#include <algorithm>

#include "estimator/petri/net.hpp"

namespace skelcast::estimator::petri {

/// Tokens, by place.
using Marking = std::vector<std::uint32_t>;

[[nodiscard]] inline Marking initial_marking(const Net& net) {
  Marking marking(net.places.size());
  std::ranges::transform(net.places, marking.begin(), &Place::tokens);
  return marking;
}

/// Zero for a transition that is timed, or not enabled.
[[nodiscard]] inline double immediate_weight(const Transition& transition, const Marking& marking) {
  const bool is_enabled =
      transition.is_immediate() &&
      std::ranges::all_of(transition.inputs, [&](PlaceIndex place) { return marking[place] > 0; });
  return is_enabled ? marking[transition.inputs.front()] : 0;
}

inline void fire(const Transition& transition, Marking& marking) {
  for (const PlaceIndex place : transition.inputs) --marking[place];
  for (const PlaceIndex place : transition.outputs) ++marking[place];
}

}  // namespace skelcast::estimator::petri
