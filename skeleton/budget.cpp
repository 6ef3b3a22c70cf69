#include "skeleton/budget.hpp"

#include <algorithm>

namespace skelcast::skeleton {

std::chrono::nanoseconds probe_budget(std::chrono::nanoseconds run) {
  using namespace std::chrono_literals;
  constexpr std::chrono::nanoseconds kFiftiethOfAMinute = 1200ms;
  constexpr std::chrono::nanoseconds kLongest = 30s;
  return std::min({run / 4, std::max(kFiftiethOfAMinute, run / 100), kLongest});
}

std::chrono::nanoseconds window_budget(std::chrono::nanoseconds run) {
  using namespace std::chrono_literals;
  constexpr std::chrono::nanoseconds kLaunch = 300ms;
  constexpr std::chrono::nanoseconds kShortest = 150ms;
  // The other half is for the warm-up, and for repeats or a slower target.
  return std::max(kShortest, (probe_budget(run) - kLaunch) / 2);
}

}  // namespace skelcast::skeleton
