#include "skeleton/program/program_tree.hpp"

#include <algorithm>
#include <bitset>
#include <functional>

namespace skelcast::skeleton::program {
namespace {

/// Roughly which symbols occur in a node.
using Vocabulary = std::bitset<256>;

Vocabulary vocabulary_of(const Node& node) {
  Vocabulary vocabulary;
  if (node.body.empty()) vocabulary.set(node.symbol % vocabulary.size());
  for (const Node& inner : node.body) vocabulary |= vocabulary_of(inner);
  return vocabulary;
}

/// The table of a longest common subsequence in which two loops count by the calls that they share.
class Alignment {
 public:
  Alignment(const std::vector<Node>& left, const std::vector<Node>& right)
      : columns_(right.size() + 1), best_((left.size() + 1) * columns_), likeness_(best_.size()) {
    std::vector<Vocabulary> right_words(right.size());
    std::ranges::transform(right, right_words.begin(), vocabulary_of);
    for (std::size_t row = left.size(); row-- > 0;) {
      const Vocabulary left_words = vocabulary_of(left[row]);
      for (std::size_t column = right.size(); column-- > 0;) {
        const std::size_t cell = row * columns_ + column;
        likeness_[cell] = likeness(left[row], left_words, right[column], right_words[column]);
        best_[cell] = std::max({best_[cell + columns_], best_[cell + 1], paired_score(cell)});
      }
    }
  }

  [[nodiscard]] bool pairs(std::size_t row, std::size_t column) const {
    const std::size_t cell = row * columns_ + column;
    return likeness_[cell] > 0 && best_[cell] == paired_score(cell);
  }

  [[nodiscard]] bool skips_left(std::size_t row, std::size_t column) const {
    const std::size_t cell = row * columns_ + column;
    return best_[cell] == best_[cell + columns_];
  }

 private:
  static std::uint32_t likeness(const Node& left, const Vocabulary& left_words, const Node& right,
                                const Vocabulary& right_words) {
    if (left.body.empty() != right.body.empty()) return 0;
    if (left.body.empty()) return left.symbol == right.symbol ? 1 : 0;
    const std::size_t shared = (left_words & right_words).count();
    const bool alike = 3 * shared >= std::min(left_words.count(), right_words.count());
    return alike ? static_cast<std::uint32_t>(2 * shared) : 0;
  }

  [[nodiscard]] std::uint32_t paired_score(std::size_t cell) const {
    return likeness_[cell] + best_[cell + columns_ + 1];
  }

  std::size_t columns_;
  std::vector<std::uint32_t> best_;  ///< Of the two suffixes that start at each cell.
  std::vector<std::uint32_t> likeness_;
};

void absorb(Node& into, Node other) {
  into.body = merge(std::move(into.body), std::move(other.body));
  into.fewest_trips = std::min(into.fewest_trips, other.fewest_trips);
  into.most_trips = std::max(into.most_trips, other.most_trips);
  into.groups.insert(into.groups.end(), other.groups.begin(), other.groups.end());
  into.measures.add(other.measures);
}

bool is_elided(const Node& node) { return node.body.empty() && node.symbol == kElidedSymbol; }

/// A loop counts as its costliest call. By their sums, loops would crowd out every call that they hold.
double cost_of(const Node& node) {
  double cost = node.body.empty() ? node.measures.total_seconds : 0;
  for (const Node& inner : node.body) cost = std::max(cost, cost_of(inner));
  return cost;
}

void collect_costs(const std::vector<Node>& nodes, std::vector<double>& costs) {
  for (const Node& node : nodes) {
    if (!is_elided(node)) costs.push_back(cost_of(node));
    collect_costs(node.body, costs);
  }
}

/// Keeps what costs more than `threshold`, and `ties` of the nodes that cost exactly that.
void keep_costly(std::vector<Node>& nodes, double threshold, std::size_t& ties) {
  std::vector<Node> kept;
  for (Node& node : nodes) {
    const double cost = cost_of(node);
    if (!is_elided(node) && (cost > threshold || (cost == threshold && ties > 0))) {
      if (cost == threshold) --ties;
      keep_costly(node.body, threshold, ties);
      kept.push_back(std::move(node));
      continue;
    }
    if (kept.empty() || !is_elided(kept.back())) kept.emplace_back();
    std::vector<std::uint32_t>& groups = kept.back().groups;
    groups.insert(groups.end(), node.groups.begin(), node.groups.end());
    std::ranges::sort(groups);
    groups.erase(std::unique(groups.begin(), groups.end()), groups.end());
  }
  nodes = std::move(kept);
}

}  // namespace

void Measures::add(const Measures& other) {
  executions += other.executions;
  fewest_bytes = std::min(fewest_bytes, other.fewest_bytes);
  most_bytes = std::max(most_bytes, other.most_bytes);
  compute_seconds += other.compute_seconds;
  total_seconds += other.total_seconds;
}

std::vector<Node> merge(std::vector<Node> left, std::vector<Node> right) {
  if (left.empty()) return right;
  const Alignment alignment(left, right);
  std::vector<Node> merged;
  std::size_t row = 0;
  std::size_t column = 0;
  while (row < left.size() || column < right.size()) {
    const bool both_remain = row < left.size() && column < right.size();
    if (both_remain && alignment.pairs(row, column)) {
      merged.push_back(std::move(left[row++]));
      absorb(merged.back(), std::move(right[column++]));
    } else if (both_remain ? alignment.skips_left(row, column) : row < left.size()) {
      merged.push_back(std::move(left[row++]));
    } else {
      merged.push_back(std::move(right[column++]));
    }
  }
  return merged;
}

std::uint64_t prune(std::vector<Node>& nodes, std::size_t limit) {
  std::vector<double> costs;
  collect_costs(nodes, costs);
  if (costs.size() <= limit) return 0;
  const auto last_kept = costs.begin() + static_cast<std::ptrdiff_t>(limit) - 1;
  std::ranges::nth_element(costs, last_kept, std::greater<>{});
  auto ties = static_cast<std::size_t>(std::count(costs.begin(), last_kept + 1, *last_kept));
  keep_costly(nodes, *last_kept, ties);
  return costs.size() - limit;
}

}  // namespace skelcast::skeleton::program
