#include "skeleton/markers.hpp"

#include <algorithm>

namespace skelcast::skeleton {

trace::Course with_telling_markers(trace::Course course) {
  if (course.empty()) return course;
  // With three, one whose count varies from run to run is outvoted.
  constexpr int kWitnesses = 3;
  std::map<core::Marker, std::vector<std::size_t>> moves;
  for (std::size_t index = 1; index < course.size(); ++index) {
    for (const auto& [marker, count] : course[index].counts) {
      if (count != course[index - 1].count_of(marker)) moves[marker].push_back(index);
    }
  }
  std::vector<int> witnesses(course.size());
  const auto gain = [&](const auto& entry) {
    return std::ranges::count_if(entry.second,
                                 [&](std::size_t index) { return witnesses[index] < kWitnesses; });
  };
  core::Markers kept = core::bit_of(core::kEndOfMpi);
  for (auto best = moves.end();
       (best = std::ranges::max_element(moves, {}, gain)) != moves.end() && gain(*best) > 1;
       moves.erase(best)) {
    kept |= core::bit_of(best->first);
    for (const std::size_t index : best->second) ++witnesses[index];
  }
  for (trace::Milestone& milestone : course)
    std::erase_if(milestone.counts,
                  [&](const auto& entry) { return (core::bit_of(entry.first) & kept) == 0; });
  return course;
}

core::Markers markers_of(const trace::Course& course) {
  if (course.empty()) return 0;
  core::Markers markers = 0;
  for (const auto& [marker, count] : course.back().counts) markers |= core::bit_of(marker);
  return markers;
}

}  // namespace skelcast::skeleton
