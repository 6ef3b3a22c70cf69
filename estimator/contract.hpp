// Performance contracts: the rates that a job should reach on its class, and whether a running job keeps
// them.
//
// A job's signature, the bytes in each operation, belongs to its input; its pace belongs to the input and the
// node together. So a changed signature blames the input, and a slow pace with the old signature the node.
// Each comparison is a fuzzy membership, from 1 (as expected) down to 0. Pure.
#pragma once

#include <cstdint>
#include <string>

#include "core/prediction.hpp"
#include "skeleton/skeleton.hpp"
#include "trace/trace.hpp"

namespace skelcast::estimator {

/// What rank 0 should do over a whole launch on one class.
struct Contract {
  std::int32_t ranks = 0;
  core::Seconds duration{0};  ///< From MPI_Init to MPI_Finalize.
  double operations = 0;      ///< Messages, collectives and file accesses.
  double bytes = 0;           ///< Sent, or given to collectives.
  double cpu_share = 0;       ///< CPU seconds a second, at the least.
  /// How far a ratio may stray before membership starts to fall, as a natural logarithm.
  double tolerance = 0;
  /// The largest share of its demands by which a run with phases is ever ahead of the clock, or behind it.
  double unevenness = 0;
};

/// `predicted` is the launch's runtime on the class, from a probe or the task graph, and `class_cpu_share` is
/// the class's core::KernelRates::cpu_share.
[[nodiscard]] Contract draw_contract(const skeleton::Skeleton& skeleton,
                                     const core::RuntimeDistribution& predicted, double class_cpu_share = 1);

enum class ContractState : std::uint8_t {
  too_early,
  kept,
  changed_input,
  slow_node,
  broken,  ///< Too slow, in a job whose messages are too small to tell the input from the node.
};

struct Memberships {
  double signature = 1;  ///< Bytes in each operation.
  double amount = 1;     ///< No more operations than the whole run should have.
  double pace = 1;       ///< Operations a second.
  double cpu = 1;        ///< CPU seconds a second.
};

struct ContractVerdict {
  ContractState state = ContractState::too_early;
  Memberships memberships;
  /// For `explain`, such as "slow node: 0.41 x the expected pace, with the same message sizes".
  std::string reason;

  /// A broken contract withdraws the prediction.
  [[nodiscard]] bool is_broken() const { return state >= ContractState::changed_input; }
};

/// `progress` is trace::read_progress of the running launch.
[[nodiscard]] ContractVerdict check_contract(const Contract& contract, const trace::Progress& progress);

}  // namespace skelcast::estimator
