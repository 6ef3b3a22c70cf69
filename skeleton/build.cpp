#include "skeleton/build.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <stdexcept>

#include "core/digest.hpp"
#include "skeleton/budget.hpp"
#include "skeleton/limits.hpp"
#include "skeleton/markers.hpp"
#include "skeleton/matching/align_clocks.hpp"
#include "skeleton/matching/load_run.hpp"
#include "skeleton/matching/match.hpp"
#include "skeleton/program/find_farm.hpp"
#include "skeleton/program/from_run.hpp"
#include "skeleton/sampling/slices.hpp"
#include "skeleton/validate.hpp"
#include "skeleton/windows/sample_windows.hpp"
#include "trace/reader.hpp"

namespace skelcast::skeleton {
namespace {

using matching::Process;
using matching::Run;

RunIdentity identity_of(const Run& run) {
  // Ranks may run different programs, and which of them reads an input may vary from run to run.
  std::set<std::string> builds;
  std::set<std::uint64_t> arguments;
  std::set<trace::InputFile> inputs;
  std::int32_t threads = 1;
  for (const Process& process : run.ranks) {
    const trace::RunIdentity& traced = process.header.identity;
    builds.insert(traced.build_id);
    arguments.insert(traced.arguments_hash);
    inputs.insert(traced.inputs.begin(), traced.inputs.end());
    threads = std::max(threads, process.header.threads);
  }
  core::Digest program;
  core::Digest input;
  for (const std::string& build : builds) program = program.with(build);
  for (const std::uint64_t hash : arguments) input = input.with(hash);
  std::set<std::uint64_t> fingerprints;
  for (const trace::InputFile& file : inputs) {
    input = input.with(file.size).with(file.fingerprint);
    if (fingerprints.size() < limits::kInputFingerprints) fingerprints.insert(file.fingerprint);
  }

  const trace::RunIdentity& first = run.ranks.front().header.identity;
  return {.program = first.program,
          .command = first.command,
          .argument_count = first.argument_count,
          .program_digest = program.hex(),
          .input_digest = input.hex(),
          .threads = static_cast<std::uint32_t>(threads),
          .arguments_hash = first.arguments_hash,
          .input_fingerprints = {fingerprints.begin(), fingerprints.end()}};
}

Layout layout_of(const Run& run) {
  Layout layout;
  std::map<std::string_view, std::uint32_t> indices;
  for (const Process& process : run.ranks) {
    const auto [entry, is_new] =
        indices.try_emplace(process.header.host, static_cast<std::uint32_t>(indices.size()));
    if (is_new) layout.hosts.push_back(process.header.host);
    layout.host_of_rank.push_back(entry->second);
  }
  return layout;
}

/// From the start of the earliest process until MPI_Init returned.
void add_start_up(const Run& run, Skeleton& skeleton) {
  using std::chrono::floor;
  using std::chrono::microseconds;
  const auto since_start = [](const trace::Header& header, trace::Time trace::Header::*moment) {
    const microseconds span = floor<microseconds>(header.*moment) - floor<microseconds>(header.process_start);
    return std::clamp(span, microseconds{}, floor<microseconds>(limits::kRunTime / 4));
  };
  microseconds longest{};
  for (const Process& process : run.ranks) {
    longest = std::max(longest, since_start(process.header, &trace::Header::init_end));
    const std::chrono::nanoseconds before = since_start(process.header, &trace::Header::init_start);
    if (before < skeleton.time_before_init) continue;
    skeleton.time_before_init = before;
    skeleton.cpu_before_init =
        std::clamp<std::chrono::nanoseconds>(process.header.cpu_before_tracing, {}, before);
  }
  skeleton.launch_time = longest + skeleton.traced_time;
}

std::vector<Warning> warnings_about_trace(const Run& run) {
  const auto any_rank = [&](bool trace::Flags::*flag) {
    return std::ranges::any_of(run.ranks,
                               [flag](const Process& process) { return process.header.flags.*flag; });
  };
  std::vector<Warning> warnings;
  if (any_rank(&trace::Flags::partial)) {
    warnings.push_back(
        {Doubt::partial_trace, "the job did not reach MPI_Finalize, so its time is a lower bound"});
  }
  if (any_rank(&trace::Flags::concurrent_calls)) {
    warnings.push_back(
        {Doubt::concurrent_calls, "threads called MPI at the same time, and are replayed in turn"});
  }
  if (any_rank(&trace::Flags::tables_overflowed)) {
    warnings.push_back(
        {Doubt::unmodelled_calls, "the tracer's tables were full, so some calls were only counted"});
  }
  if (!run.unmodelled_calls.empty()) {
    std::vector<std::string> calls;
    calls.reserve(run.unmodelled_calls.size());
    for (const auto& [name, count] : run.unmodelled_calls) {
      calls.push_back(fmt::format("{} ({})", name, count));
    }
    warnings.push_back(
        {Doubt::unmodelled_calls, fmt::format("these calls are not replayed: {}", fmt::join(calls, ", "))});
  }
  // At the edges of a sampled trace, halves of messages are to be expected.
  constexpr std::uint64_t kCallsForEachStray = 200;
  if (windows::is_complete(run) && run.unmatched_calls * kCallsForEachStray > run.meeting_members.size()) {
    warnings.push_back(
        {Doubt::unmatched_events,
         fmt::format("{} calls have no partner in the trace, and are not replayed", run.unmatched_calls)});
  }
  return warnings;
}

void warn_about_sample(double imbalance, std::chrono::nanoseconds window_time, Skeleton& skeleton) {
  constexpr double kTolerableImbalance = 0.05;
  if (imbalance > kTolerableImbalance) {
    skeleton.warnings.push_back(
        {Doubt::unbalanced_sample,
         fmt::format("the windows miss the run's totals by {:.0f}%", 100 * imbalance)});
  }
  std::chrono::duration<double> sampled{};
  for (const Window& window : skeleton.windows) sampled += window.traced_duration;
  if (sampled > 2 * window_time) {
    skeleton.warnings.push_back(
        {Doubt::over_budget,
         fmt::format("the windows take {:.2f} s, as some operations cannot be shortened", sampled.count())});
  }
}

Skeleton build_from(const matching::RankReader& read, const BuildOptions& options) {
  Run run = matching::load_run(read);
  matching::match_calls(run);
  matching::align_clocks(run);

  Skeleton skeleton;
  skeleton.identity = identity_of(run);
  skeleton.ranks = run.size();
  skeleton.layout = layout_of(run);
  skeleton.traced_time = sampling::length_of(run);
  add_start_up(run, skeleton);
  skeleton.totals = run.totals;
  skeleton.course = with_telling_markers(run.course);
  skeleton.mpi = run.ranks.front().header.mpi;
  skeleton.warnings = warnings_about_trace(run);
  skeleton.farm = program::find_farm(run);
  skeleton.pattern = skeleton.farm ? Pattern{.kind = PatternKind::master_workers,
                                             .extents = {run.size(), 1, 1},
                                             .master = skeleton.farm->master}
                                   : program::pattern_of(run);
  skeleton.program = program::program_of(run, skeleton.pattern);

  const std::chrono::nanoseconds window_time =
      options.window_time.value_or(window_budget(skeleton.launch_time));
  warn_about_sample(windows::sample_windows(run, window_time, options.seed, skeleton), window_time, skeleton);

  if (const std::optional<std::string> fault = find_fault(skeleton)) {
    throw std::runtime_error(fmt::format("the trace gives no valid skeleton: {}", *fault));
  }
  return skeleton;
}

}  // namespace

Skeleton build_skeleton(const std::filesystem::path& launch_directory, const BuildOptions& options) {
  return build_from([&](Rank rank) { return trace::read_rank(launch_directory, rank); }, options);
}

Skeleton build_skeleton(const trace::Trace& trace, const BuildOptions& options) {
  const auto read = [&](Rank rank) {
    if (rank >= std::ssize(trace.ranks)) {
      throw std::runtime_error(fmt::format("the trace of rank {} is missing", rank));
    }
    return trace.ranks[static_cast<std::size_t>(rank)];
  };
  return build_from(read, options);
}

}  // namespace skelcast::skeleton
