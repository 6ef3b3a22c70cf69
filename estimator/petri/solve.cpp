// The steady state of a net's Markov chain, whose states are the markings in which no immediate transition is
// enabled.
#include <Eigen/LU>
#include <cmath>
#include <map>
#include <utility>

#include "estimator/petri/marking.hpp"

namespace skelcast::estimator::petri {
namespace {

constexpr double kMostStages = 8;
constexpr double kMostExponentialVariation = 1.1;

/// The sum of k exponential times has a variation of one over the root of k.
std::optional<Net> in_exponential_stages(const Net& net) {
  Net staged{.places = net.places};
  for (Transition rest : net.transitions) {
    const double stages = rest.is_immediate() ? 1 : std::round(1 / (rest.variation * rest.variation));
    if (stages > kMostStages || rest.variation > kMostExponentialVariation) return std::nullopt;
    rest.mean /= stages;
    for (int stage = 1; stage < stages; ++stage) {
      const PlaceIndex between = staged.add_place("");
      staged.transitions.push_back({"", std::exchange(rest.inputs, {between}), {between}, rest.mean});
    }
    staged.transitions.push_back(std::move(rest));
  }
  return staged;
}

/// Where immediate transitions take a marking, and with what probability.
std::map<Marking, double> settled(const Net& net, Marking from) {
  std::map<Marking, double> reached;
  for (std::map<Marking, double> open{{std::move(from), 1}}; !open.empty();) {
    for (const auto& [marking, chance] : std::exchange(open, {})) {
      double total = 0;
      for (const Transition& transition : net.transitions) total += immediate_weight(transition, marking);
      if (total == 0) reached[marking] += chance;
      for (const Transition& transition : net.transitions) {
        const double weight = immediate_weight(transition, marking);
        if (weight == 0) continue;
        Marking next = marking;
        fire(transition, next);
        open[std::move(next)] += chance * weight / total;
      }
    }
  }
  return reached;
}

}  // namespace

std::optional<double> solve(const Net& net) {
  const std::optional<Net> staged = in_exponential_stages(net);
  if (!staged) return std::nullopt;
  std::map<Marking, Eigen::Index> numbers;
  std::vector<const Marking*> states;
  const auto number_of = [&](const Marking& marking) {
    const auto [entry, is_new] = numbers.try_emplace(marking, std::ssize(states));
    if (is_new) states.push_back(&entry->first);
    return entry->second;
  };
  number_of(settled(*staged, initial_marking(*staged)).begin()->first);

  // A row holds the flows into one state, and on its diagonal those out of it.
  constexpr auto kMost = static_cast<Eigen::Index>(kMaxExactStates);
  Eigen::MatrixXd flows = Eigen::MatrixXd::Zero(kMost, kMost);
  Eigen::VectorXd counted = Eigen::VectorXd::Zero(kMost);
  for (Eigen::Index from = 0; from < std::ssize(states); ++from) {
    for (const Transition& transition : staged->transitions) {
      Marking marking = *states[from];
      if (transition.is_immediate() || marking[transition.inputs.front()] == 0) continue;
      const double rate = marking[transition.inputs.front()] / transition.mean.count();
      if (transition.is_counted) counted[from] += rate;
      fire(transition, marking);
      for (const auto& [next, chance] : settled(*staged, std::move(marking))) {
        const Eigen::Index to = number_of(next);
        if (to >= kMost) return std::nullopt;
        flows(to, from) += rate * chance;
        flows(from, from) -= rate * chance;
      }
    }
  }
  // One balance follows from the others, so the probabilities' sum takes its place.
  const Eigen::Index size = std::ssize(states);
  flows.conservativeResize(size, size);
  flows.row(0).setOnes();
  return counted.head(size).dot(flows.partialPivLu().solve(Eigen::VectorXd::Unit(size, 0)));
}

}  // namespace skelcast::estimator::petri
