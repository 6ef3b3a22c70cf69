// All ranks take each step together, on clocks of their own. Every send implies its receive, so the graph is
// closed and free of deadlock on any grid, whatever order the traced ranks used.
//
// The steps come from the windows and not from the folded program, which is pruned for people to read.
#include "estimator/task_graph/scaled_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

namespace skelcast::estimator::task_graph {
namespace {

constexpr double kUsualVariation = 0.05;
constexpr double kLeastVariation = 1e-4;
constexpr double kMostVariation = 1.5;

/// The rank that sends most often: on a grid with edges, one that has all its neighbours.
Rank choose_model_rank(const skeleton::Skeleton& skeleton) {
  std::vector<std::size_t> sends(skeleton.ranks);
  for (const skeleton::Window& window : skeleton.windows) {
    for (Rank rank = 0; rank < skeleton.ranks; ++rank) {
      for (const auto& operation : window.operations[rank]) {
        sends[rank] += std::holds_alternative<skeleton::Send>(operation) ? 1 : 0;
      }
    }
  }
  return static_cast<Rank>(std::ranges::max_element(sends) - sends.begin());
}

std::vector<double> phase_seconds(const std::vector<skeleton::Operation>& operations) {
  std::vector<double> phases;
  for (const auto& operation : operations) {
    if (const auto* phase = std::get_if<skeleton::Compute>(&operation))
      phases.push_back(duration_of(*phase).count());
  }
  return phases;
}

/// For two independent draws, the mean of (a - b)^2 / 2 is the variance, and that of a * b the squared mean.
double variation_among_ranks(const skeleton::Skeleton& skeleton) {
  double variance = 0;
  double squared_mean = 0;
  for (const skeleton::Window& window : skeleton.windows) {
    for (Rank rank = 1; rank < skeleton.ranks; ++rank) {
      const std::vector<double> ours = phase_seconds(window.operations[rank]);
      const std::vector<double> theirs = phase_seconds(window.operations[rank - 1]);
      if (ours.size() != theirs.size()) continue;
      for (std::size_t phase = 0; phase < ours.size(); ++phase) {
        variance += window.weight * std::pow(ours[phase] - theirs[phase], 2) / 2;
        squared_mean += window.weight * ours[phase] * theirs[phase];
      }
    }
  }
  if (squared_mean <= 0) return kUsualVariation;
  return std::clamp(std::sqrt(variance / squared_mean), kLeastVariation, kMostVariation);
}

class LockStep {
 public:
  LockStep(const skeleton::Skeleton& skeleton, Rank model_rank, ProblemScaling scaling, double variation,
           const Machine& machine)
      : skeleton_(skeleton),
        model_rank_(model_rank),
        strong_(scaling == ProblemScaling::strong),
        machine_(machine),
        ranks_(machine.node_of_rank.size()),
        pattern_(skeleton::with_ranks(skeleton.pattern, static_cast<Rank>(ranks_.size())).value()),
        fabric_(machine),
        jitter_(1 / (variation * variation), variation * variation),
        clocks_(ranks_.size()),
        arrivals_(ranks_.size()) {
    std::iota(ranks_.begin(), ranks_.end(), 0);
  }

  Seconds run(const skeleton::Window& window) {
    const Seconds start = clocks_.front();
    for (const auto& operation : window.operations[model_rank_]) {
      std::visit([this](const auto& step) { take(step); }, operation);
    }
    await_arrivals();
    std::ranges::fill(clocks_, std::ranges::max(clocks_));
    return clocks_.front() - start;
  }

 private:
  [[nodiscard]] double traced_over_ranks() const {
    return skeleton_.ranks / static_cast<double>(ranks_.size());
  }
  [[nodiscard]] double share() const { return strong_ ? traced_over_ranks() : 1; }

  void await_arrivals() {
    for (const Rank rank : ranks_) clocks_[rank] = std::max(clocks_[rank], arrivals_[rank]);
  }

  void take(const skeleton::Compute& phase) {
    const Seconds mean = machine_.slowdown * share() * duration_of(phase);
    for (Seconds& clock : clocks_) clock += mean * jitter_(random_);
  }

  /// A halo is a face of the rank's block, so it shrinks along the axes that it does not cross.
  void take(const skeleton::Send& send) {
    const skeleton::RelativePeer peer = skeleton::relative_peer(skeleton_.pattern, model_rank_, send.peer);
    auto bytes = static_cast<double>(send.bytes);
    for (std::size_t axis = 0; strong_ && axis < peer.offset.size(); ++axis) {
      if (peer.offset.at(axis) != 0) continue;
      bytes *= skeleton_.pattern.extents.at(axis) / static_cast<double>(pattern_.extents.at(axis));
    }
    for (const Rank rank : ranks_) {
      const std::optional<Rank> to = skeleton::resolve_peer(pattern_, rank, peer);
      if (!to || *to == rank) continue;
      arrivals_[*to] = std::max(arrivals_[*to], fabric_.deliver(rank, *to, bytes, clocks_[rank]));
    }
    if (!send.request) await_arrivals();
  }

  void take(const skeleton::Receive& receive) {
    if (!receive.request) await_arrivals();
  }

  void take(const skeleton::Wait& /*wait*/) { await_arrivals(); }

  void take(const skeleton::Collective& call) {
    if (std::ssize(skeleton_.communicators[call.communicator].members) < skeleton_.ranks) return;
    const double bytes = static_cast<double>(call.bytes) * size_factor(call.kind);
    const Seconds end = fabric_.collective(call.kind, ranks_, bytes, std::ranges::max(clocks_));
    for (Seconds& arrival : arrivals_) arrival = std::max(arrival, end);
    if (!call.request) await_arrivals();
  }

  void take(const skeleton::FileAccess& /*access*/) {}

  /// What is reduced or broadcast keeps its size. What is distributed follows the rank's share.
  [[nodiscard]] double size_factor(skeleton::CollectiveKind kind) const {
    using enum skeleton::CollectiveKind;
    if (kind == broadcast || kind == reduce || kind == allreduce || kind == scan) return 1;
    return kind == alltoall ? share() * traced_over_ranks() : share();
  }

  const skeleton::Skeleton& skeleton_;
  Rank model_rank_;
  bool strong_;
  const Machine& machine_;
  std::vector<Rank> ranks_;
  skeleton::Pattern pattern_;
  Fabric fabric_;
  std::mt19937_64 random_;
  std::gamma_distribution<double>
      jitter_;  ///< Mean 1. Exponential at a variation of 1, near normal below 0.3.
  std::vector<Seconds> clocks_;
  std::vector<Seconds> arrivals_;  ///< By rank: when all that is on its way there will have come.
};

std::optional<std::string> why_not_scalable(const skeleton::Skeleton& skeleton) {
  using enum skeleton::PatternKind;
  const skeleton::PatternKind kind = skeleton.pattern.kind;
  if (skeleton.ranks == 1) return "a run on one rank shows no communication";
  if (kind == irregular || kind == master_workers) return "its pattern is " + to_string(skeleton.pattern);

  for (const skeleton::Window& window : skeleton.windows) {
    for (const auto& operation : window.operations.front()) {
      if (kind == all_to_all && std::holds_alternative<skeleton::Send>(operation)) {
        return "each rank sends to every other";
      }
      const auto* call = std::get_if<skeleton::Collective>(&operation);
      if (call == nullptr) continue;
      const auto members = std::ssize(skeleton.communicators[call->communicator].members);
      if (members > 1 && members < skeleton.ranks) return "it has collectives over parts of the ranks";
    }
  }
  return std::nullopt;
}

}  // namespace

core::OrAbstention<ScaledGraph> ScaledGraph::of(const skeleton::Skeleton& skeleton, ProblemScaling scaling) {
  if (const auto reason = why_not_scalable(skeleton)) {
    return core::Abstention{fmt::format("the skeleton cannot be scaled to another rank count: {}", *reason)};
  }
  return ScaledGraph(skeleton, scaling);
}

ScaledGraph::ScaledGraph(const skeleton::Skeleton& skeleton, ProblemScaling scaling)
    : skeleton_(&skeleton),
      scaling_(scaling),
      model_rank_(choose_model_rank(skeleton)),
      variation_(variation_among_ranks(skeleton)) {}

std::size_t ScaledGraph::operations() const {
  std::size_t count = 0;
  for (const skeleton::Window& window : skeleton_->windows) count += window.operations[model_rank_].size();
  return count;
}

std::vector<Seconds> ScaledGraph::evaluate(const Machine& machine, std::size_t passes) const {
  LockStep ranks(*skeleton_, model_rank_, scaling_, variation_, machine);
  std::vector<Seconds> times(skeleton_->windows.size());
  for (std::size_t pass = 0; pass < passes; ++pass) {
    for (std::size_t window = 0; window < times.size(); ++window) {
      times[window] += ranks.run(skeleton_->windows[window]) / passes;
    }
  }
  return times;
}

}  // namespace skelcast::estimator::task_graph
