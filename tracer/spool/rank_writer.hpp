// Writes what the recorder holds to the launch's directory. It is used by the flusher's thread alone.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "tracer/recorder/function_count.hpp"
#include "tracer/recorder/open_files.hpp"
#include "tracer/recorder/recorder.hpp"
#include "tracer/spool/identity.hpp"
#include "tracer/spool/launch_directory.hpp"
#include "tracer/spool/options.hpp"
#include "tracer/spool/process.hpp"

namespace skelcast::tracer {

/// All that a rank's files are made from.
struct RankSources {
  Options options;
  trace::Header header;  ///< As it was known at MPI_Init.
  Identifier identifier;
  Recorder& recorder;
  const OpenFiles& files;
  std::vector<const FunctionCount*> functions;
};

class RankWriter {
 public:
  explicit RankWriter(RankSources sources);

  /// Rank 0 publishes its start, and the others compare clocks with it. True once that is done.
  [[nodiscard]] bool compare_clocks();

  void add_working_set(const trace::WorkingSetSample& sample);

  [[nodiscard]] bool is_monitored() const { return sources_.options.markers != 0; }

  /// These do nothing but on rank 0.
  void note_milestone();
  void write_progress();

  /// False when the recorder thinned its events meanwhile. The previous file then stays.
  [[nodiscard]] bool write_trace(std::size_t max_entries = EventStore::kUnlimited);

 private:
  /// A rank's file while it is being written.
  struct Output {
    Draft file;
    int threads = 1;
    trace::Encoder encoder;
    std::map<GroupIndex, std::set<CommunicatorId>> communicators_named;
  };

  [[nodiscard]] trace::Milestone milestone_at(Time time) const;
  [[nodiscard]] trace::Progress progress_at(const Snapshot& snapshot);
  [[nodiscard]] bool write_run(const Snapshot& snapshot, trace::EventList list, Selection::Run run,
                               Output& output);
  [[nodiscard]] std::uint64_t working_set_near(Time time) const;

  RankSources sources_;
  LaunchDirectory directory_;
  ThreadCensus threads_;
  Duration cpu_at_start_;
  Duration delay_at_start_;
  std::vector<trace::WorkingSetSample> working_sets_;
  trace::Course course_;
};

}  // namespace skelcast::tracer
