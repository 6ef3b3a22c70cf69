#include "skeleton/budget.hpp"

#include <algorithm>

namespace skelcast::skeleton {

std::chrono::nanoseconds probe_budget(std::chrono::nanoseconds run) {
  using namespace std::chrono_literals;
  constexpr std::chrono::nanoseconds fiftieth_of_a_minute = 1200ms;
  constexpr std::chrono::nanoseconds longest = 30s;
  return std::min({run / 4, std::max(fiftieth_of_a_minute, run / 100), longest});
}

std::chrono::nanoseconds window_budget(std::chrono::nanoseconds run) {
  using namespace std::chrono_literals;
  constexpr std::chrono::nanoseconds launch = 300ms;
  constexpr std::chrono::nanoseconds shortest = 150ms;
  // The other half is for the warm-up, and for repeats or a slower target.
  return std::max(shortest, (probe_budget(run) - launch) / 2);
}

}  // namespace skelcast::skeleton
