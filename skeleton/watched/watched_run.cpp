#include "skeleton/watched/watched_run.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/digest.hpp"
#include "core/time.hpp"
#include "skeleton/budget.hpp"
#include "skeleton/limits.hpp"
#include "skeleton/validate.hpp"
#include "skeleton/watched/parallelism.hpp"
#include "trace/reader.hpp"

namespace skelcast::skeleton {
namespace {

/// Fewer say less than the four kernels' guess does.
constexpr std::uint32_t kFewestSamples = 30;
/// They are all alike. Several show the noise of timing them, and let a slow target stop early.
constexpr int kWatchedWindows = 8;

std::chrono::nanoseconds in_nanoseconds(core::Seconds time) {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(time);
}

bool ran_during(const trace::WatchedProgram& program, const trace::Watch& watch, const LaunchSpan& launch) {
  return program.loaded_mpi && watch.start + program.first_seen < launch.end + std::chrono::seconds{1} &&
         watch.start + program.last_seen > launch.start;
}

trace::CodeMix mix_of(std::span<const trace::WatchedProgram* const> programs) {
  std::vector<trace::WeightedMix> parts;
  parts.reserve(programs.size());
  for (const trace::WatchedProgram* program : programs)
    parts.push_back({&program->mix, core::Seconds{program->cpu_time}.count()});
  const trace::CodeMix mix = trace::blend(parts);
  return mix.samples < kFewestSamples || mix.empty() ? trace::CodeMix{} : mix;
}

/// By falling CPU time.
std::vector<const trace::WatchedProgram*> programs_outside(std::span<const trace::Watch> watches,
                                                           std::span<const LaunchSpan> launches) {
  std::vector<const trace::WatchedProgram*> programs;
  for (const trace::Watch& watch : watches) {
    for (const trace::WatchedProgram& program : watch.programs) {
      const auto holds_it = [&](const LaunchSpan& launch) { return ran_during(program, watch, launch); };
      if (watch.host == watches.front().host && std::ranges::none_of(launches, holds_it))
        programs.push_back(&program);
    }
  }
  std::ranges::stable_sort(programs, std::greater{}, &trace::WatchedProgram::cpu_time);
  return programs;
}

/// Gives `period`, which began at `start`, its share of a step that ran on the same host.
void add_step(trace::Period& period, trace::Time start, const trace::Watch& step) {
  trace::Time at = step.start;
  for (const trace::Period& other : step.periods) {
    const core::Seconds shared = std::min(start + period.length, at + other.length) - std::max(start, at);
    at += other.length;
    if (shared.count() > 0) add_beside(period, other, shared / other.length);
  }
}

/// The periods that meet no launch, on the host of the first watch. A batch script's watch spans all others,
/// while the steps of an allocation may follow one another.
std::vector<trace::Period> periods_outside(std::span<const trace::Watch> watches,
                                           std::span<const LaunchSpan> launches) {
  std::vector<trace::Period> periods;
  trace::Time covered = watches.front().start;
  for (std::size_t index = 0; index < watches.size(); ++index) {
    if (watches[index].host != watches.front().host) continue;
    trace::Time end = watches[index].start;
    for (trace::Period period : watches[index].periods) {
      const trace::Time start = std::exchange(end, end + period.length);
      if (start < covered) continue;
      covered = end;
      for (const trace::Watch& step : watches.subspan(index + 1)) {
        if (step.host == watches.front().host) add_step(period, start, step);
      }
      const auto meets_it = [&](const LaunchSpan& launch) {
        return launch.start < end && start < launch.end;
      };
      if (std::ranges::none_of(launches, meets_it)) periods.push_back(period);
    }
  }
  return periods;
}

/// The watch sees waits in which no rank of a node ran, mapped files included. The trace has the time of the
/// other file calls, which counts as far as their bytes came from a device.
std::chrono::nanoseconds storage_wait_of(std::span<const trace::Watch> watches, const LaunchSpan& launch,
                                         const Skeleton& skeleton) {
  const Totals& totals = skeleton.totals;
  std::chrono::nanoseconds longest{};
  double bytes_from_devices = 0;
  for (const trace::Watch& watch : watches) {
    std::chrono::nanoseconds waited{};
    trace::Time end = watch.start;
    for (const trace::Period& period : watch.periods) {
      end += period.length;
      if (end <= launch.start || end - period.length >= launch.end) continue;
      bytes_from_devices += static_cast<double>(period.read_bytes);
      if (totals.syncs == 0 || period.read_bytes > period.written_bytes) waited += period.device_wait;
    }
    longest = std::max(longest, waited);
  }
  const double traced_bytes = static_cast<double>(totals.read_bytes + totals.written_bytes) + 1;
  const double share = std::min(bytes_from_devices, static_cast<double>(totals.read_bytes)) / traced_bytes;
  return std::max(longest, in_nanoseconds(share * totals.io_time / skeleton.ranks));
}

/// The tracer reads the counters in long phases only, which must then be most of the computing.
void add_counts(const std::vector<Window>& windows, trace::CodeMix& mix) {
  double all = 0;
  double counted = 0;
  double instructions = 0;
  double misses = 0;
  for (const Window& window : windows) {
    for (const std::vector<Operation>& operations : window.operations) {
      for (const Operation& operation : operations) {
        const auto* phase = std::get_if<Compute>(&operation);
        const double time = phase != nullptr ? window.weight * core::Seconds{phase->cpu_time}.count() : 0;
        all += time;
        if (phase == nullptr || !phase->counts) continue;
        counted += time;
        instructions += window.weight * static_cast<double>(phase->counts->instructions);
        misses += window.weight * static_cast<double>(phase->counts->cache_misses);
      }
    }
  }
  if (mix.empty() || counted <= all / 2) return;
  mix.counted_instructions = std::min(instructions / counted, trace::kMostCountedInASecond);
  mix.counted_misses = std::min(misses / counted, trace::kMostCountedInASecond);
}

/// The whole run in small: each level of parallelism for its share of the time, and then the writing.
std::vector<Operation> scaled_operations(const Parallelism& run, double scale) {
  std::vector<Operation> operations;
  for (const Parallelism::Level& level : run.levels) {
    const core::Seconds off_cpu = std::max(level.time - level.cpu_time / level.threads, core::Seconds{0});
    operations.emplace_back(
        Compute{in_nanoseconds(scale * level.cpu_time), in_nanoseconds(scale * off_cpu), level.threads});
  }
  if (run.flushing > core::Seconds{0}) {
    const auto bytes = static_cast<std::uint64_t>(std::min(scale * static_cast<double>(run.written_bytes),
                                                           static_cast<double>(limits::kTransferBytes)));
    operations.emplace_back(FileAccess{.action = FileAction::write, .bytes = bytes});
    operations.emplace_back(FileAccess{.action = FileAction::sync, .bytes = bytes});
  }
  return operations;
}

void add_windows(const Parallelism& run, Skeleton& skeleton) {
  const auto length = std::min(window_budget(skeleton.launch_time), skeleton.traced_time) / kWatchedWindows;
  const double scale = core::Seconds{length} / skeleton.traced_time;
  skeleton.strata = {{1 / scale, skeleton.traced_time}};
  for (int index = 0; index < kWatchedWindows; ++index) {
    skeleton.windows.push_back({1 / scale / kWatchedWindows,
                                0,
                                skeleton.traced_time / kWatchedWindows * index,
                                length,
                                {scaled_operations(run, scale)}});
  }
  if (run.flushing > core::Seconds{0}) skeleton.files.emplace_back();
}

void add_warnings(const trace::Watch& watch, std::span<const trace::WatchedProgram* const> programs,
                  Skeleton& skeleton) {
  if (!watch.not_sampled.empty()) {
    skeleton.warnings.push_back(
        {Doubt::unknown_code, "its kind of computing is unknown, since the kernel allows no sampling (" +
                                  watch.not_sampled + ")"});
  }
  if (!programs.empty() && programs.front()->loaded_mpi) {
    skeleton.warnings.push_back(
        {Doubt::unmodelled_calls, "it loaded an MPI that was not traced, so no messages are replayed"});
  }
}

}  // namespace

LaunchSpan span_of_launch(const std::filesystem::path& launch) {
  const trace::Header header = trace::read_rank(launch, 0).header;
  return {header.process_start, header.end};
}

void add_watched(std::span<const trace::Watch> watches, const LaunchSpan& launch, Skeleton& skeleton) {
  std::vector<const trace::WatchedProgram*> programs;
  for (const trace::Watch& watch : watches) {
    for (const trace::WatchedProgram& program : watch.programs) {
      if (ran_during(program, watch, launch)) programs.push_back(&program);
    }
  }
  skeleton.mix = mix_of(programs);
  add_counts(skeleton.windows, skeleton.mix);
  skeleton.storage_wait = std::min(storage_wait_of(watches, launch, skeleton), skeleton.launch_time);
}

trace::Course course_of(std::span<const trace::Watch> watches) {
  if (watches.empty()) return {};
  auto reported = std::chrono::nanoseconds::max();
  for (const trace::Watch& watch : watches) {
    if (watch.is_partial) reported = std::min(reported, watch.start + watch.length() - watches.front().start);
  }
  trace::Course course;
  trace::Milestone reached;
  for (const trace::Period& period : periods_outside(watches, {})) {
    reached.time += period.length;
    if (reached.time > reported) break;
    reached.cpu_time += period.cpu_time;
    reached.counts[core::kBytesRead] += period.bytes_in;
    reached.counts[core::kBytesWritten] += period.bytes_out;
    reached.code = trace::sum_of(reached.code, period.code);
    trace::extend(course, reached);
  }
  return course;
}

std::optional<Skeleton> build_outside(std::span<const trace::Watch> watches,
                                      std::span<const LaunchSpan> launches) {
  if (watches.empty()) return std::nullopt;
  const std::vector<trace::Period> periods = periods_outside(watches, launches);
  if (periods.empty()) return std::nullopt;
  const Parallelism run = parallelism_of(periods);
  const std::vector<const trace::WatchedProgram*> programs = programs_outside(watches, launches);

  Skeleton skeleton{
      .ranks = 1, .layout = {{watches.front().host}, {0}}, .uses_mpi = false, .communicators = {{{0}}}};
  skeleton.identity.program = programs.empty() ? "" : programs.front()->name;
  skeleton.identity.program_digest = core::digest_of(skeleton.identity.program).hex();
  skeleton.totals = {.io_time = in_nanoseconds(run.flushing),
                     .read_bytes = run.read_bytes,
                     .written_bytes = run.written_bytes};
  for (const Parallelism::Level& level : run.levels) {
    skeleton.identity.threads = std::max(skeleton.identity.threads, level.threads);
    skeleton.totals.compute_time += in_nanoseconds(level.time);
    skeleton.totals.cpu_time += in_nanoseconds(level.cpu_time);
  }
  constexpr std::chrono::nanoseconds kShortest = std::chrono::milliseconds{1};
  skeleton.traced_time = std::max(skeleton.totals.compute_time + skeleton.totals.io_time, kShortest);
  // No class shortens the time in which nothing ran, and the same holds for an idle start.
  skeleton.time_before_init = in_nanoseconds(run.idle);
  skeleton.launch_time = skeleton.traced_time + skeleton.time_before_init;
  skeleton.storage_wait = in_nanoseconds(run.reading);
  skeleton.mix = mix_of(programs);
  add_windows(run, skeleton);
  if (launches.empty()) skeleton.course = course_of(watches);
  add_warnings(watches.front(), programs, skeleton);
  if (const std::optional<std::string> fault = find_fault(skeleton))
    throw std::runtime_error("the watch gives no valid skeleton: " + *fault);
  return skeleton;
}

}  // namespace skelcast::skeleton
