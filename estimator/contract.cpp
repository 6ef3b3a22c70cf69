// Draws rank 0's demands from the weighted windows, and weighs the rules for each verdict with the usual
// fuzzy operators: minimum for "and", maximum for "or", one minus for "not".
#include "estimator/contract.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace skelcast::estimator {
namespace {

/// Before both have passed, start-up says more than the job does.
constexpr core::Seconds kContractGrace{3};
constexpr double kContractGraceShare = 0.1;

// Natural logarithms of ratios.
constexpr double kLeastPaceTolerance = 0.2;
constexpr double kSignatureTolerance = 0.15;
constexpr double kMembershipRamp = 0.3;

/// Fewer operations than this, due or done, are too few to give a rate.
constexpr double kFewestOperations = 20;
/// Smaller messages are control traffic, whose size does not follow the problem's.
constexpr double kTellingBytesPerOperation = 256;

struct Demands {
  double operations = 0;
  double bytes = 0;
  core::Seconds cpu{0};
};

Demands demands_of_rank_zero(const skeleton::Window& window) {
  Demands demands;
  for (const skeleton::Operation& operation : window.operations.front()) {
    if (const auto* phase = std::get_if<skeleton::Compute>(&operation)) {
      demands.cpu += phase->cpu_time;
    } else if (!std::holds_alternative<skeleton::Wait>(operation)) {
      ++demands.operations;
    }
    if (const auto* send = std::get_if<skeleton::Send>(&operation))
      demands.bytes += static_cast<double>(send->bytes);
    if (const auto* call = std::get_if<skeleton::Collective>(&operation)) {
      demands.bytes += static_cast<double>(call->bytes);
    }
  }
  return demands;
}

/// How far the share of operations or bytes done strays, at any point of the run, from the share of time
/// gone.
double unevenness_of(const skeleton::Skeleton& skeleton, const Contract& whole) {
  core::Seconds run_time{0};
  for (const skeleton::Window& window : skeleton.windows) run_time += window.weight * window.traced_duration;
  if (run_time.count() <= 0) return 0;

  Demands done;
  core::Seconds elapsed{0};
  double furthest = 0;
  for (const skeleton::Window& window : skeleton.windows) {
    const Demands demands = demands_of_rank_zero(window);
    done.operations += window.weight * demands.operations;
    done.bytes += window.weight * demands.bytes;
    elapsed += window.weight * window.traced_duration;
    const double gone = elapsed / run_time;
    if (whole.operations > 0)
      furthest = std::max(furthest, std::abs(done.operations / whole.operations - gone));
    if (whole.bytes > 0) furthest = std::max(furthest, std::abs(done.bytes / whole.bytes - gone));
  }
  return furthest;
}

/// Windows are weighted to give the run's time. Messages that take little of it may be far off in number, so
/// this gives how many the run had for each that its windows stand for.
double undercount_of(const skeleton::Skeleton& skeleton) {
  const auto is_counted = [](const skeleton::Operation& operation) {
    return std::holds_alternative<skeleton::Send>(operation) ||
           std::holds_alternative<skeleton::Collective>(operation);
  };
  double sampled = 0;
  for (const skeleton::Window& window : skeleton.windows) {
    for (const auto& of_rank : window.operations)
      sampled += window.weight * static_cast<double>(std::ranges::count_if(of_rank, is_counted));
  }
  const auto counted = static_cast<double>(skeleton.totals.messages + skeleton.totals.collectives);
  return sampled > 0 && counted > 0 ? counted / sampled : 1;
}

/// One within the tolerance, then falling in a straight line to zero.
double membership(double logarithm, double tolerance) {
  return std::clamp(1 - (logarithm - tolerance) / kMembershipRamp, 0.0, 1.0);
}

/// What was seen over what the contract expects.
struct ContractRatios {
  double signature = 1;
  double operations = 0;
  double time = 0;
  double pace = 1;
  double cpu = 1;
};

ContractRatios compare_with_contract(const Contract& contract, const trace::Progress& progress) {
  const trace::Activity& activity = progress.totals.activity;
  const core::Seconds elapsed = progress.header.end - progress.header.init_end;
  const auto operations = static_cast<double>(activity.operations);
  const auto bytes = static_cast<double>(activity.sent_bytes + activity.collective_bytes);

  ContractRatios ratios{.time = elapsed / contract.duration};
  if (contract.cpu_share > 0) ratios.cpu = core::Seconds{progress.totals.cpu} / elapsed / contract.cpu_share;
  ratios.operations = operations / std::max(contract.operations, kFewestOperations);
  const double due = contract.operations * ratios.time;
  if (std::max(due, operations) >= kFewestOperations) ratios.pace = (operations + 1) / (due + 1);
  if (std::min(contract.operations, operations) >= kFewestOperations) {
    ratios.signature = (bytes / operations + 1) / (contract.bytes / contract.operations + 1);
  }
  return ratios;
}

}  // namespace

Contract draw_contract(const skeleton::Skeleton& skeleton, const core::RuntimeDistribution& predicted,
                       double class_cpu_share) {
  const core::Seconds launch =
      std::max<core::Seconds>({skeleton.launch_time, skeleton.traced_time, core::Seconds{1e-3}});
  const core::Seconds around_mpi = launch - skeleton.traced_time;
  Contract contract{
      .ranks = skeleton.ranks,
      .duration = std::max(predicted.median - around_mpi, predicted.median * (skeleton.traced_time / launch)),
      .tolerance = std::max(kLeastPaceTolerance, 2 * std::max(predicted.sigma_above, predicted.sigma_below)),
  };
  core::Seconds cpu{0};
  for (const skeleton::Window& window : skeleton.windows) {
    const Demands demands = demands_of_rank_zero(window);
    contract.operations += window.weight * demands.operations;
    contract.bytes += window.weight * demands.bytes;
    cpu += window.weight * demands.cpu;
  }
  if (contract.duration.count() > 0) contract.cpu_share = std::min(cpu / contract.duration, class_cpu_share);
  contract.unevenness = unevenness_of(skeleton, contract);
  const double undercount = undercount_of(skeleton);
  contract.operations *= undercount;
  contract.bytes *= undercount;
  return contract;
}

ContractVerdict check_contract(const Contract& contract, const trace::Progress& progress) {
  if (progress.header.ranks != contract.ranks) {
    return {
        ContractState::changed_input,
        {.signature = 0},
        fmt::format("changed input: {} ranks where {} were traced", progress.header.ranks, contract.ranks)};
  }
  const core::Seconds elapsed = progress.header.end - progress.header.init_end;
  if (contract.duration.count() <= 0 ||
      elapsed < std::max(kContractGrace, kContractGraceShare * contract.duration)) {
    return {.reason = "too early to tell"};
  }

  const ContractRatios ratios = compare_with_contract(contract, progress);
  // An uneven run may be ahead or behind by that share of the whole, which matters less as more is done.
  const double done = std::min(std::max(ratios.time, ratios.operations), 1.0);
  const double drift = std::min(contract.unevenness, 1 - done) / done;
  const double phases = drift < 1 ? -std::log1p(-drift) : HUGE_VAL;
  const Memberships is{
      .signature = membership(std::abs(std::log(ratios.signature)), kSignatureTolerance + phases),
      .amount = membership(std::log(ratios.operations), kSignatureTolerance),
      .pace = membership(std::abs(std::log(ratios.pace)), contract.tolerance + phases),
      .cpu = membership(-std::log(ratios.cpu), contract.tolerance + phases),
  };
  const double on_time = membership(std::log(ratios.time), contract.tolerance);
  const auto verdict = [&](ContractState state, std::string reason) {
    return ContractVerdict{state, is, std::move(reason)};
  };
  constexpr double kHolds = 0.5;

  if (is.signature < kHolds) {
    return verdict(
        ContractState::changed_input,
        fmt::format("changed input: {:.2f} x the traced bytes in each operation", ratios.signature));
  }
  if (is.amount < kHolds) {
    return verdict(
        ContractState::changed_input,
        fmt::format("changed input: already {:.2f} x the traced run's operations", ratios.operations));
  }
  if (std::min(is.pace, on_time) >= kHolds) {
    return verdict(ContractState::kept, fmt::format("kept: {:.2f} x the expected pace", ratios.pace));
  }
  if (is.pace < kHolds && ratios.pace > 1) {
    return verdict(
        ContractState::changed_input,
        fmt::format("changed input, or too long a prediction: {:.2f} x the expected pace", ratios.pace));
  }

  const std::string symptom = is.pace < kHolds
                                  ? fmt::format("{:.2f} x the expected pace", ratios.pace)
                                  : fmt::format("already {:.2f} x the expected time", ratios.time);
  if (is.cpu < kHolds) {
    return verdict(ContractState::slow_node,
                   fmt::format("slow node: {}, on {:.2f} x the expected CPU time", symptom, ratios.cpu));
  }
  if (contract.operations >= kFewestOperations &&
      contract.bytes >= kTellingBytesPerOperation * contract.operations) {
    return verdict(ContractState::slow_node,
                   fmt::format("slow node: {}, with the same message sizes", symptom));
  }
  return verdict(ContractState::broken,
                 fmt::format("{}; its messages do not show whether the input changed", symptom));
}

}  // namespace skelcast::estimator
