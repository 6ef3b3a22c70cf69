// Chooses a curve's shape by cross-validation. There are too many shapes to try them all, so a beam search
// improves the best so far one factor or one term at a time. The runners-up are kept: where they disagree
// with the winner, the interval widens.
#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <boost/math/tools/minima.hpp>
#include <cmath>
#include <limits>
#include <unordered_set>
#include <utility>

#include "scaling/curve.hpp"

namespace skelcast::scaling {
namespace {

/// The beam and the shortlist are for each number of terms.
struct SearchEffort {
  std::size_t beam;
  std::size_t rounds;
  std::size_t shortlist;
};
constexpr SearchEffort kQuickSearch{1, 4, 10};
constexpr SearchEffort kFullSearch{3, 8, 40};

struct ScoredShape {
  double score;
  Shape shape;
  bool expanded = false;
};

struct ShapeHash {
  std::size_t operator()(const Shape& shape) const { return boost::hash_range(shape.begin(), shape.end()); }
};

/// The rate at which `a + b * exp(rate * x)` fits best, for parameter `d` alone.
double exponential_rate(const Sample& sample, std::size_t d) {
  constexpr double kMostFoldings = 24;
  constexpr double kStep = 2;
  constexpr int kBitsOfPrecision = 20;
  const double range = sample.axes[d].most - sample.axes[d].least;
  Term exponential{};
  exponential[d] = 1;
  Vocabulary vocabulary(sample.axes.size(), std::vector<Factor>(2));
  const auto scatter_at = [&](double foldings) {
    vocabulary[d][1].rate = foldings / range;
    const std::optional<Curve> curve = CurveFitter(sample, vocabulary).fit({Term{}, exponential});
    return curve ? curve->scatter : std::numeric_limits<double>::max();
  };
  std::pair best{scatter_at(1), 1.0};
  for (int step = 0; step < kMostFoldings; ++step) {
    const double foldings = kStep * (step + 0.5) - kMostFoldings;
    best = std::min(best, {scatter_at(foldings), foldings});
  }
  const double foldings = boost::math::tools::brent_find_minima(scatter_at, best.second - kStep,
                                                                best.second + kStep, kBitsOfPrecision)
                              .first;
  return (foldings == 0 ? 1 : foldings) / range;
}

class ShapeSearch {
 public:
  ShapeSearch(const Sample& sample, const Vocabulary& vocabulary, SearchEffort effort)
      : vocabulary_(vocabulary), fitter_(sample, vocabulary), effort_(effort) {}

  std::vector<Shape> shortlist() {
    seed();
    for (std::size_t round = 0; round < effort_.rounds; ++round) {
      keep_best();
      std::vector<Shape> beam;
      std::array<std::size_t, kMaxTerms + 1> of_size{};
      for (ScoredShape& each : scored_) {
        if (++of_size[each.shape.size()] <= effort_.beam && !std::exchange(each.expanded, true))
          beam.push_back(each.shape);
      }
      for (const Shape& shape : beam) try_neighbours(shape);
    }
    keep_best();
    // A constant fits any points, so no part of the sample is left without a curve.
    std::vector<Shape> shapes = {{Term{}}};
    for (const ScoredShape& each : scored_) {
      if (each.shape != shapes.front()) shapes.push_back(each.shape);
    }
    return shapes;
  }

 private:
  /// Each number of terms has its own places, or sums that approximate a simple law would crowd it out.
  void keep_best() {
    std::ranges::stable_sort(scored_, {}, &ScoredShape::score);
    std::array<std::size_t, kMaxTerms + 1> of_size{};
    std::erase_if(scored_,
                  [&](const ScoredShape& each) { return ++of_size[each.shape.size()] > effort_.shortlist; });
  }

  void consider(Shape shape) {
    std::ranges::sort(shape);
    if (shape.empty() || std::ranges::adjacent_find(shape) != shape.end() || !seen_.insert(shape).second)
      return;
    if (const std::optional<Curve> curve = fitter_.fit(shape)) scored_.push_back({curve->score, shape});
  }

  /// Every product of basic factors; with one parameter, every sum of two as well.
  void seed() {
    std::vector<Term> terms(1);
    for (std::size_t d = 0; d < vocabulary_.size(); ++d) {
      for (Term term : std::exchange(terms, {})) {
        for (term[d] = 0; term[d] < kBasicFactors; ++term[d]) terms.push_back(term);
      }
    }
    for (const Term& term : terms) {
      consider({term});
      consider({Term{}, term});
      if (vocabulary_.size() > 1) continue;
      for (const Term& other : terms) {
        consider({term, other});
        consider({Term{}, term, other});
      }
    }
  }

  void try_neighbours(const Shape& shape) {
    try_adding(shape, Term{});
    for (std::size_t t = 0; t < shape.size(); ++t) {
      Shape smaller = shape;
      smaller.erase(smaller.begin() + static_cast<std::ptrdiff_t>(t));
      consider(smaller);
    }
    for (std::size_t d = 0; d < vocabulary_.size(); ++d) {
      for (std::size_t factor = 0; factor < vocabulary_[d].size(); ++factor) {
        try_factor(shape, d, static_cast<std::uint8_t>(factor));
      }
    }
  }

  void try_factor(const Shape& shape, std::size_t d, std::uint8_t factor) {
    Term alone{};
    alone[d] = factor;
    try_adding(shape, alone);
    for (std::size_t t = 0; t < shape.size(); ++t) {
      Shape changed = shape;
      changed[t][d] = factor;
      consider(changed);
      try_adding(shape, changed[t]);
      // Terms that share a factor, such as a step count, usually change it together.
      for (Term& term : changed) {
        if (term[d] == shape[t][d] && term != Term{}) term[d] = factor;
      }
      consider(changed);
    }
  }

  void try_adding(Shape shape, const Term& term) {
    if (shape.size() == kMaxTerms) return;
    shape.push_back(term);
    consider(std::move(shape));
  }

  const Vocabulary& vocabulary_;
  CurveFitter fitter_;
  SearchEffort effort_;
  std::unordered_set<Shape, ShapeHash> seen_;
  std::vector<ScoredShape> scored_;
};

class RankedCurves : public Regressor {
 public:
  RankedCurves(const Sample& sample, Vocabulary vocabulary, std::span<const Shape> shapes)
      : vocabulary_(std::move(vocabulary)) {
    constexpr double kNegligibleNats = 7;
    CurveFitter fitter(sample, vocabulary_);
    for (const Shape& shape : shapes) {
      if (std::optional<Curve> curve = fitter.fit(shape)) curves_.push_back(std::move(*curve));
    }
    // Values too large to square fit nothing. A curve without terms predicts zero, and loses the contest.
    if (curves_.empty()) curves_.emplace_back();
    std::ranges::stable_sort(curves_, {}, &Curve::score);
    const double best = curves_.front().score;
    std::erase_if(curves_, [&](const Curve& curve) { return curve.score > best + kNegligibleNats; });
  }

  [[nodiscard]] std::vector<Opinion> opinions(const Coordinates& at) const override {
    std::vector<Opinion> all;
    double total = 0;
    for (const Curve& curve : curves_) {
      Opinion opinion = curve.opinion(vocabulary_, at);
      if (!all.empty() && !std::isfinite(opinion.mean + opinion.error)) continue;
      opinion.weight = std::exp(curves_.front().score - curve.score);
      total += opinion.weight;
      all.push_back(opinion);
    }
    for (Opinion& opinion : all) opinion.weight /= total;
    return all;
  }

  [[nodiscard]] std::string text(std::span<const std::string> names) const override {
    return curves_.front().text(vocabulary_, names);
  }

 private:
  Vocabulary vocabulary_;
  std::vector<Curve> curves_;
};

}  // namespace

Learner tune_curves(const Sample& sample, bool quick) {
  constexpr std::size_t kMostPointsSearched = 200;
  const Sample searched = sample.thinned(kMostPointsSearched);
  Vocabulary vocabulary(sample.axes.size(), factor_choices(quick));
  for (std::size_t d = 0; d < vocabulary.size(); ++d)
    vocabulary[d].push_back({.rate = exponential_rate(searched, d)});
  std::vector<Shape> shapes =
      ShapeSearch(searched, vocabulary, quick ? kQuickSearch : kFullSearch).shortlist();
  return [vocabulary = std::move(vocabulary), shapes = std::move(shapes)](const Sample& part) {
    return std::make_unique<RankedCurves>(part, vocabulary, shapes);
  };
}

}  // namespace skelcast::scaling
