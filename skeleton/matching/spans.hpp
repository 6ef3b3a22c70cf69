// Stretches of a run's time.
#pragma once

#include <chrono>
#include <vector>

namespace skelcast::skeleton::matching {

using Duration = std::chrono::nanoseconds;

struct Span {
  Duration begin{};
  Duration end{};

  [[nodiscard]] Duration length() const { return end - begin; }
  bool operator==(const Span&) const = default;
};

/// The time that lies in both lists, each of which is in order and free of overlaps.
[[nodiscard]] std::vector<Span> intersect(const std::vector<Span>& left, const std::vector<Span>& right);

}  // namespace skelcast::skeleton::matching
