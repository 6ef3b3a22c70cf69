// The inverse of folding, by which tests and benchmarks check that it lost nothing.
#pragma once

#include "skeleton/folding/fold.hpp"

namespace skelcast::skeleton::folding {

[[nodiscard]] inline std::vector<Symbol> unfold(std::span<const Line> lines) {
  std::vector<Symbol> text = lines_of_events(lines);
  for (Symbol& event : text) event = lines[event].value;
  return text;
}

}  // namespace skelcast::skeleton::folding
