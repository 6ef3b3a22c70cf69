// A discrete-event simulation of a net. Each token that reaches a timed transition draws its own time.
#include <numeric>
#include <queue>
#include <random>

#include "estimator/petri/marking.hpp"

namespace skelcast::estimator::petri {
namespace {

class Simulation {
 public:
  explicit Simulation(const Net& net)
      : net_(net), marking_(initial_marking(net)), started_(net.transitions.size()) {}

  /// Returns the time by then.
  double run_for(std::uint64_t counted_firings) {
    while (counted_firings > 0) {
      while (fire_an_immediate()) continue;
      start_clocks();
      if (due_.empty()) return HUGE_VAL;
      const auto [time, index] = due_.top();
      due_.pop();
      now_ = time;
      --started_[index];
      fire(net_.transitions[index], marking_);
      counted_firings -= net_.transitions[index].is_counted ? 1 : 0;
    }
    return now_;
  }

 private:
  bool fire_an_immediate() {
    double total = 0;
    const Transition* chosen = nullptr;
    for (const Transition& transition : net_.transitions) {
      const double weight = immediate_weight(transition, marking_);
      total += weight;
      if (weight > 0 && std::bernoulli_distribution{weight / total}(random_)) chosen = &transition;
    }
    if (chosen != nullptr) fire(*chosen, marking_);
    return chosen != nullptr;
  }

  void start_clocks() {
    for (std::size_t index = 0; index < started_.size(); ++index) {
      const Transition& transition = net_.transitions[index];
      if (transition.is_immediate()) continue;
      const double shape = std::pow(std::clamp(transition.variation, 1e-3, 10.0), -2);
      for (; started_[index] < marking_[transition.inputs.front()]; ++started_[index])
        due_.emplace(now_ + std::gamma_distribution<double>{shape, transition.mean.count() / shape}(random_),
                     index);
    }
  }

  using Firing = std::pair<double, std::size_t>;

  const Net& net_;
  Marking marking_;
  /// By transition: the tokens whose clocks are running.
  std::vector<std::uint32_t> started_;
  std::priority_queue<Firing, std::vector<Firing>, std::greater<>> due_;
  std::mt19937_64 random_{1};
  double now_ = 0;
};

}  // namespace

double simulate(const Net& net) {
  const Marking start = initial_marking(net);
  const std::uint64_t tokens = std::reduce(start.begin(), start.end(), std::uint64_t{0});
  // Tokens that start together stay in step for a while, so many rounds of each are counted.
  const std::uint64_t firings = std::max<std::uint64_t>(50'000, 32 * tokens);
  Simulation simulation{net};
  const double warm = simulation.run_for(4 * tokens);
  return static_cast<double>(firings) / (simulation.run_for(firings) - warm);
}

}  // namespace skelcast::estimator::petri
