#include "skeleton/matching/spans.hpp"

#include <algorithm>

namespace skelcast::skeleton::matching {

std::vector<Span> intersect(const std::vector<Span>& left, const std::vector<Span>& right) {
  std::vector<Span> both;
  for (auto one = left.begin(), other = right.begin(); one != left.end() && other != right.end();) {
    const Span overlap{std::max(one->begin, other->begin), std::min(one->end, other->end)};
    if (overlap.length() > Duration(0)) both.push_back(overlap);
    ++(one->end < other->end ? one : other);
  }
  return both;
}

}  // namespace skelcast::skeleton::matching
