#include "skeleton/validate.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "skeleton/execution/window_faults.hpp"
#include "skeleton/limits.hpp"

namespace skelcast::skeleton {
namespace {

using Fault = std::optional<std::string>;

bool is_run_time(std::chrono::nanoseconds time) { return time.count() >= 0 && time <= limits::kRunTime; }

/// False for NaN too.
bool is_weight(double weight) { return weight > 0 && weight <= limits::kWeight; }

Fault check_run(const Skeleton& skeleton) {
  if (skeleton.ranks < 1 || skeleton.ranks > limits::kRanks) {
    return fmt::format("it has {} ranks, and 1 to {} are allowed", skeleton.ranks, limits::kRanks);
  }
  if (!is_run_time(skeleton.traced_time) || !is_run_time(skeleton.launch_time) ||
      !is_run_time(skeleton.time_before_init) || !is_run_time(skeleton.cpu_before_init) ||
      !is_run_time(skeleton.storage_wait)) {
    return "its run time is out of range";
  }
  const Totals& totals = skeleton.totals;
  if (std::min({totals.compute_time, totals.cpu_time, totals.communication_time, totals.io_time}).count() <
      0) {
    return "a total time is negative";
  }
  if (skeleton.identity.input_fingerprints.size() > limits::kInputFingerprints)
    return "it lists too many inputs";
  if (skeleton.identity.threads < 1 || skeleton.identity.threads > limits::kThreads) {
    return "its thread count is out of range";
  }
  if (!trace::is_well_formed(skeleton.mpi))
    return "it names an MPI library or setting that a replay may not use";
  if (!trace::is_well_formed(skeleton.mix)) return "its description of the computing is out of range";
  const Layout& layout = skeleton.layout;
  if (std::ssize(layout.host_of_rank) != skeleton.ranks ||
      std::ranges::max(layout.host_of_rank) >= layout.hosts.size()) {
    return "its layout does not give every rank a host";
  }
  const auto is_unknown = [](const Warning& warning) { return warning.doubt > Doubt::unknown_code; };
  if (std::ranges::any_of(skeleton.warnings, is_unknown)) return "a warning is of an unknown kind";
  return std::nullopt;
}

Fault check_communicators(const Skeleton& skeleton) {
  const RankRun world{.first = 0, .count = skeleton.ranks};
  if (skeleton.communicators.empty() || skeleton.communicators.front().members != to_ranks({&world, 1})) {
    return "its first communicator is not the world";
  }
  for (std::size_t index = 0; index < skeleton.communicators.size(); ++index) {
    std::vector<Rank> members = skeleton.communicators[index].members;
    std::ranges::sort(members);
    if (members.empty() || members.front() < 0 || members.back() >= skeleton.ranks ||
        std::ranges::adjacent_find(members) != members.end()) {
      return fmt::format("communicator {} is not a set of the run's ranks", index);
    }
  }
  if (skeleton.files.size() > limits::kFiles) return fmt::format("it has over {} files", limits::kFiles);
  for (const File& file : skeleton.files) {
    if (file.communicator.value_or(0) >= skeleton.communicators.size()) {
      return "a file's communicator does not exist";
    }
  }
  return std::nullopt;
}

Fault check_pattern(const Skeleton& skeleton) {
  const Pattern& pattern = skeleton.pattern;
  const auto is_extent = [&](Rank extent) { return extent >= 1 && extent <= skeleton.ranks; };
  if (pattern.kind > PatternKind::irregular || !std::ranges::all_of(pattern.extents, is_extent) ||
      pattern.master < 0 || pattern.master >= skeleton.ranks) {
    return "its pattern does not fit its ranks";
  }
  return std::nullopt;
}

Fault check_farm(const Skeleton& skeleton) {
  if (!skeleton.farm) return std::nullopt;
  const auto& [master, tasks, task, service, file_time, bytes, alone] = *skeleton.farm;
  const auto is_amount = [](double value) { return value >= 0 && value <= limits::kWeight; };
  const bool is_sound =
      skeleton.ranks > 1 && tasks >= 1 && task.mean.count() >= 1e-12 && task.cpu_share <= 1 &&
      service.cpu_share <= 1 &&
      std::ranges::all_of(
          std::array{tasks, task.mean.count(), task.variation, task.cpu_share, service.mean.count(),
                     service.variation, service.cpu_share, file_time.count(), bytes, alone.count()},
          is_amount);
  return is_sound ? Fault{} : "its task farm is out of range";
}

Fault check_program(const Skeleton& skeleton) {
  const LogicalProgram& program = skeleton.program;
  if (program.statements.size() > limits::kStatements) return "its program is too long";
  for (const std::vector<RankRun>& runs : program.rank_sets) {
    if (!std::ranges::all_of(runs, [&](const RankRun& run) { return fits(run, skeleton.ranks); })) {
      return "its program names a rank that does not exist";
    }
  }
  const auto is_offset = [&](Rank steps) { return steps > -skeleton.ranks && steps < skeleton.ranks; };
  std::uint32_t deepest = 0;
  for (const Statement& statement : program.statements) {
    if (statement.depth > deepest || statement.depth > limits::kLoopDepth) {
      return "its program's loops do not nest";
    }
    if (statement.rank_set >= program.rank_sets.size() ||
        statement.peer.kind > RelativePeer::Kind::any_worker ||
        !std::ranges::all_of(statement.peer.offset, is_offset) ||
        !is_run_time(statement.mean_compute_before)) {
      return "a statement of its program is out of range";
    }
    deepest = statement.depth + (statement.is_loop() ? 1 : 0);
  }
  return std::nullopt;
}

Fault check_sample(const Skeleton& skeleton) {
  if (skeleton.windows.empty() || skeleton.windows.size() > limits::kWindows) {
    return fmt::format("it has {} windows, and 1 to {} are allowed", skeleton.windows.size(),
                       limits::kWindows);
  }
  for (const Stratum& stratum : skeleton.strata) {
    if (!is_weight(stratum.slices) || !is_run_time(stratum.traced_time)) return "a stratum is out of range";
  }
  std::size_t operations = 0;
  for (std::size_t index = 0; index < skeleton.windows.size(); ++index) {
    const Window& window = skeleton.windows[index];
    if (!is_weight(window.weight) || window.stratum >= skeleton.strata.size() ||
        !is_run_time(window.traced_start) || !is_run_time(window.traced_duration)) {
      return fmt::format("window {}: its weight, stratum or time is out of range", index);
    }
    if (std::ssize(window.operations) != skeleton.ranks) {
      return fmt::format("window {} does not cover every rank", index);
    }
    for (const auto& of_rank : window.operations) operations += std::max<std::size_t>(of_rank.size(), 1);
  }
  if (operations > limits::kOperations) return fmt::format("it has over {} operations", limits::kOperations);
  return std::nullopt;
}

Fault check_windows(const Skeleton& skeleton) {
  const execution::WindowChecker checker(skeleton);
  for (std::size_t index = 0; index < skeleton.windows.size(); ++index) {
    if (const Fault fault = checker.find_fault(skeleton.windows[index])) {
      return fmt::format("window {}, {}", index, *fault);
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_fault(const Skeleton& skeleton) {
  for (const auto check : {check_run, check_communicators, check_pattern, check_farm, check_program,
                           check_sample, check_windows}) {
    if (Fault fault = check(skeleton)) return fault;
  }
  return std::nullopt;
}

}  // namespace skelcast::skeleton
