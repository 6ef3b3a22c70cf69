// A generalised stochastic Petri net whose arcs all have weight one. Pure.
//
// A timed transition has one input place, which feeds no other, and works on all of its tokens at once. All
// competition is therefore between immediate transitions, which win in proportion to the tokens in their
// first input.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/time.hpp"

namespace skelcast::estimator::petri {

using PlaceIndex = std::size_t;

struct Place {
  std::string name;
  std::uint32_t tokens = 0;
};

struct Transition {
  std::string name;
  std::vector<PlaceIndex> inputs;
  std::vector<PlaceIndex> outputs;
  /// Zero for an immediate one. The time has a gamma distribution, which is exponential at a variation of
  /// one.
  core::Seconds mean{0};
  double variation = 1;
  /// Each firing is one task done.
  bool is_counted = false;

  [[nodiscard]] bool is_immediate() const { return mean.count() <= 0; }
};

struct Net {
  std::vector<Place> places;
  std::vector<Transition> transitions;

  PlaceIndex add_place(std::string name, std::uint32_t tokens = 0) {
    places.push_back({std::move(name), tokens});
    return places.size() - 1;
  }
};

inline constexpr std::size_t kMaxExactStates = 600;

// Both give the counted firings a second, in the steady state.

/// Solves the net's Markov chain, with a time of less variation as up to eight exponential stages. Nothing
/// for a net that needs more, or has over kMaxExactStates.
[[nodiscard]] std::optional<double> solve(const Net& net);

/// Repeatable.
[[nodiscard]] double simulate(const Net& net);

/// A place/transition net of ISO/IEC 15909-2, with the times as tool-specific labels.
[[nodiscard]] std::string as_pnml(const Net& net);

}  // namespace skelcast::estimator::petri
