// Predicts a launch's wall time with no probe, by evaluating its skeleton as a stochastic task graph on a
// class's surveyed rates. Pure and repeatable. It reads a skeleton, so it runs as the skeleton's owner.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/prediction.hpp"
#include "core/rates.hpp"
#include "skeleton/skeleton.hpp"

namespace skelcast::estimator {

/// What happens to a rank's share of the problem when the rank count changes.
enum class ProblemScaling : std::uint8_t {
  strong,  ///< The same input is divided among the ranks.
  weak,    ///< Each rank keeps the share that it had.
};

struct GraphTarget {
  core::NodeRates rates;
  std::uint32_t ranks = 0;  ///< Zero for as many as were traced.
  std::uint32_t nodes =
      0;  ///< Ranks fill them in equal blocks. Zero for as many ranks a node as were traced.
  ProblemScaling scaling = ProblemScaling::strong;
  /// By node, how much faster it is than `rates` say. Only work that rebalances gains by that.
  std::vector<double> speeds{};
};

inline constexpr std::uint32_t kMaxGraphRanks = 16384;

/// By rank.
[[nodiscard]] std::vector<std::uint32_t> nodes_of_ranks(const skeleton::Skeleton& skeleton,
                                                        const GraphTarget& target);

/// What stands in the way of any model: a partial trace, too many ranks, or rates that were not surveyed.
[[nodiscard]] std::optional<core::Abstention> objection_to_modelling(const skeleton::Skeleton& skeleton,
                                                                     const core::NodeRates& traced_on,
                                                                     const GraphTarget& target);

/// `traced_on` are the rates of the class where the trace was taken. The skeleton must be valid, as a decoded
/// one is. It also abstains for another rank count when the pattern is irregular.
[[nodiscard]] core::OrAbstention<core::RuntimeDistribution> predict_from_task_graph(
    const skeleton::Skeleton& skeleton, const core::NodeRates& traced_on, const GraphTarget& target);

}  // namespace skelcast::estimator
