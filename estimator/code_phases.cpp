#include "estimator/code_phases.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/time.hpp"

namespace skelcast::estimator {
namespace {

constexpr double kFewestSamples = 16;
/// Squared Hellinger distances, beyond what chance gives. Another CPU may run other code altogether.
constexpr double kWithinAPhase = 0.015;
constexpr double kUnrecognisable = 0.1;
/// Programs tidy up in code of their own, which a run that outlasts its model is not in.
constexpr double kShareForTidyingUp = 0.03;

struct Likeness {
  double from = 0;
  double to = 0;
  double distance = 0;
  double by_chance = 0;
};

double total_of(const trace::CodeCounts& counts) {
  return std::accumulate(counts.begin(), counts.end(), 0.0);
}

void compare(const trace::CodeCounts& one, const trace::CodeCounts& other, Likeness& likeness) {
  double overlap = 0;
  for (std::size_t page = 0; page < one.size(); ++page)
    overlap += std::sqrt(static_cast<double>(one[page]) * other[page]);
  likeness.distance = 1 - overlap / std::sqrt(total_of(one) * total_of(other));
  likeness.by_chance = static_cast<double>(one.size()) / 8 * (1 / total_of(one) + 1 / total_of(other));
}

}  // namespace

std::optional<double> nearest_in_phase(const trace::Course& model, const trace::CodeCounts& sampled,
                                       double position) {
  if (total_of(sampled) < kFewestSamples) return std::nullopt;
  std::vector<Likeness> stretches;
  double least = HUGE_VAL;
  const trace::Milestone start;
  const trace::Milestone* last = &start;
  for (const trace::Milestone& next : model) {
    Likeness& stretch =
        stretches.emplace_back(Likeness{core::Seconds{last->time}.count(), core::Seconds{next.time}.count()});
    // One that was hardly sampled may be any phase.
    if (const trace::CodeCounts there = trace::counted_since(last->code, next.code);
        total_of(there) >= kFewestSamples) {
      compare(sampled, there, stretch);
      least = std::min(least, std::max(stretch.distance - stretch.by_chance, 0.0));
    }
    last = &next;
  }
  if (least > kUnrecognisable) return std::nullopt;

  const double last_phase = (1 - kShareForTidyingUp) * stretches.back().to;
  double nearest = HUGE_VAL;
  for (const auto& [from, to, distance, by_chance] : stretches) {
    if (distance > least + 1.5 * by_chance + kWithinAPhase) continue;
    const double closest = std::clamp(position, from, to >= last_phase ? HUGE_VAL : to);
    if (closest == position) return std::nullopt;
    if (by_chance > 0 && std::abs(closest - position) < std::abs(nearest - position)) nearest = closest;
  }
  return nearest;
}

}  // namespace skelcast::estimator
