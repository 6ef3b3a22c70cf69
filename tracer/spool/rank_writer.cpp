// Snapshots to files.
#include "tracer/spool/rank_writer.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "core/this_process.hpp"
#include "trace/layout.hpp"

namespace skelcast::tracer {
namespace {

constexpr std::size_t kMaxWorkingSets = 512;

/// This thread's own work is not the program's.
Duration cpu_of_program() {
  const Duration own = core::read_clock(CLOCK_THREAD_CPUTIME_ID);
  return core::read_clock(CLOCK_PROCESS_CPUTIME_ID) - own;
}

}  // namespace

RankWriter::RankWriter(RankSources sources)
    : sources_{std::move(sources)},
      directory_{sources_.options.trace_directory, sources_.options.launch_name},
      cpu_at_start_{cpu_of_program()},
      delay_at_start_{run_queue_delay()} {
  directory_.mark_in_use();
}

bool RankWriter::compare_clocks() {
  const trace::Header& header = sources_.header;
  if (header.rank == 0) {
    const std::string line = std::to_string(header.init_end.time_since_epoch().count()) + " " + header.host;
    Draft file{directory_, trace::kStartFileName};
    file.append(std::as_bytes(std::span{line}));
    file.publish();
    return true;
  }

  const std::string line = directory_.read_small_file(trace::kStartFileName);
  if (line.empty()) return false;
  // Ranks leave MPI_Init within milliseconds of each other, so a larger difference is the clocks'.
  constexpr std::chrono::milliseconds kBeyondDoubt{20};
  const Duration offset = header.init_end - Time{Duration{std::stoll(line)}};
  if (!line.ends_with(" " + header.host) && std::chrono::abs(offset) > kBeyondDoubt) {
    sources_.recorder.set_clock_offset(offset);
  }
  return true;
}

void RankWriter::add_working_set(const trace::WorkingSetSample& sample) {
  if (working_sets_.size() == kMaxWorkingSets) {
    for (std::size_t index = 0; index < kMaxWorkingSets / 2; ++index)
      working_sets_[index] = working_sets_[2 * index];
    working_sets_.resize(kMaxWorkingSets / 2);
  }
  working_sets_.push_back(sample);
}

std::uint64_t RankWriter::working_set_near(Time time) const {
  if (working_sets_.empty()) return 0;
  const auto after = std::ranges::lower_bound(working_sets_, time, {}, &trace::WorkingSetSample::time);
  if (after == working_sets_.begin()) return after->bytes;
  const auto before = std::prev(after);
  return after == working_sets_.end() || time - before->time < after->time - time ? before->bytes
                                                                                  : after->bytes;
}

trace::Milestone RankWriter::milestone_at(Time time) const {
  trace::Milestone milestone{time - sources_.header.init_end,
                             std::max(cpu_of_program() - cpu_at_start_, Duration{})};
  for (const FunctionCount* function : sources_.functions) {
    const std::uint64_t calls = function->calls;
    if (const core::Markers bit = calls != 0 ? core::bit_of_call(function->name) : 0)
      milestone.counts[static_cast<core::Marker>(std::countr_zero(bit))] = calls;
  }
  return milestone;
}

void RankWriter::note_milestone() {
  if (sources_.header.rank == 0) trace::extend(course_, milestone_at(Time{core::read_clock(CLOCK_REALTIME)}));
}

trace::Progress RankWriter::progress_at(const Snapshot& snapshot) {
  trace::Progress progress{sources_.header, snapshot.totals};
  auto& [header, totals] = progress;
  totals.cpu = std::max(cpu_of_program() - cpu_at_start_, Duration{});
  totals.run_queue_delay = std::max(run_queue_delay() - delay_at_start_, Duration{});
  totals.working_sets = working_sets_;
  totals.peak_resident_bytes = peak_resident_bytes();
  for (const FunctionCount* function : sources_.functions) {
    if (const std::uint64_t calls = function->calls; calls != 0) totals.calls[function->name] = calls;
    if (const std::uint64_t calls = function->unmodelled; calls != 0)
      totals.unmodelled_calls[function->name] = calls;
  }

  header.identity = sources_.identifier.identify(sources_.files.paths_read());
  header.end = snapshot.end;
  header.flags = snapshot.flags;
  header.flags.monitored = is_monitored();
  totals.course = course_;
  if (header.rank == 0) trace::extend(totals.course, milestone_at(snapshot.end));
  // Threads that come and go between two looks show only in the CPU time.
  const auto elapsed = std::max<Duration>(header.end - header.init_end, std::chrono::seconds{1});
  const auto busy_cores = static_cast<int>((totals.cpu + elapsed / 2) / elapsed);
  header.threads = std::max(threads_.count_working(), busy_cores);
  return progress;
}

void RankWriter::write_progress() {
  if (sources_.header.rank != 0) return;
  Draft file{directory_, trace::kProgressFileName};
  file.append(trace::Encoder{}.summary(progress_at(sources_.recorder.snapshot())));
  file.publish();
}

bool RankWriter::write_run(const Snapshot& snapshot, trace::EventList list, Selection::Run run,
                           Output& output) {
  EntryExpander expander;
  std::vector<Entry> entries;
  std::vector<trace::Event> events;
  for (std::size_t done = 0; done < run.size; done += entries.size()) {
    entries.resize(std::min(run.size - done, trace::Encoder::kBatchSize));
    if (!sources_.recorder.copy_entries(snapshot, list, run.first + done, entries)) return false;
    for (const Entry& entry : entries) {
      const auto* record = std::get_if<Record>(&entry);
      if (record != nullptr && record->communicator > CommunicatorId::world) {
        output.communicators_named[record->group].insert(record->communicator);
      }
    }

    events.clear();
    expander.expand(entries, events);
    for (trace::Event& event : events) {
      trace::Compute& phase = event.compute;
      phase.working_set_bytes = working_set_near(event.start - phase.wall / 2);
      // The readings are of the whole process, this thread included.
      if (output.threads == 1) phase.cpu = std::min(phase.cpu, phase.wall);
    }
    output.file.append(output.encoder.batch(list, events));
  }
  return true;
}

bool RankWriter::write_trace(std::size_t max_entries) {
  const Snapshot snapshot = sources_.recorder.snapshot(max_entries);
  const trace::Progress progress = progress_at(snapshot);

  Output output{.file = {directory_, trace::rank_file_name(sources_.header.rank)},
                .threads = progress.header.threads};
  for (const Selection::Run run : snapshot.events.runs) {
    if (!write_run(snapshot, trace::EventList::events, run, output)) return false;
  }
  if (!write_run(snapshot, trace::EventList::heavy_examples, snapshot.heavy_examples, output)) return false;

  std::vector<trace::Group> groups;
  groups.reserve(output.communicators_named.size());
  for (const auto& [group, communicators] : output.communicators_named) {
    groups.push_back({sources_.recorder.members_of(group), {communicators.begin(), communicators.end()}});
  }
  output.file.append(output.encoder.summary(progress, groups, snapshot.events.kept));
  output.file.publish();
  return true;
}

}  // namespace skelcast::tracer
