// One rank's file to a RankTrace. The file is a user's, so every size, index and range is checked.
#include <fmt/core.h>
#include <zstd.h>

#include <set>

#include "core/format_error.hpp"
#include "trace/course_format.hpp"
#include "trace/layout.hpp"
#include "trace/reader.hpp"
#include "trace/requests.hpp"
#include "trace/trace_generated.h"

namespace skelcast::trace {
namespace {

/// A frame of a few bytes can expand to megabytes, so the sum is bounded as well as each one.
constexpr std::size_t kMaxExpandedBytes = std::size_t{512} << 20U;
constexpr std::size_t kMaxCommunicatorMembers = std::size_t{1} << 26U;

void require_in_trace(bool holds, std::string_view otherwise) {
  if (!holds) throw core::FormatError{fmt::format("is damaged ({}); record the run again", otherwise)};
}

/// The verifier checks only that a vector's length is aligned. Builders do not align empty ones.
void require_aligned(const auto*... vectors) {
  const auto is_aligned = [](const auto* vector) {
    return vector->size() == 0 ||
           reinterpret_cast<std::uintptr_t>(vector->Data()) % sizeof(std::uint64_t) == 0;
  };
  require_in_trace((is_aligned(vectors) && ...), "a list is misaligned");
}

/// The bound, which as a date is in 2116, lets any two values be added without overflow.
Duration load_difference(std::int64_t nanoseconds) {
  constexpr std::int64_t kBound = std::int64_t{1} << 62U;
  require_in_trace(nanoseconds > -kBound && nanoseconds < kBound, "a time is out of range");
  return Duration{nanoseconds};
}

Duration load_duration(std::int64_t nanoseconds) {
  require_in_trace(nanoseconds >= 0, "a duration is negative");
  return load_difference(nanoseconds);
}

Time load_time(std::int64_t nanoseconds) { return Time{load_difference(nanoseconds)}; }

Time advance_time(Time time, Duration by) { return load_time((time + by).time_since_epoch().count()); }

Operation load_operation(std::uint8_t operation) {
  require_in_trace(operation < kOperationCount, "an operation is unknown");
  return static_cast<Operation>(operation);
}

Event load_call(const stored::Call& call, Time previous_end) {
  const auto has = [&call](stored::CallFlags flag) {
    return (static_cast<unsigned>(call.flags()) & static_cast<unsigned>(flag)) != 0;
  };
  const Duration lead = load_difference(call.lead());

  Event event;
  event.operation = load_operation(call.operation());
  event.synchronous = has(stored::CallFlags::Synchronous);
  event.varying = has(stored::CallFlags::Varying);
  event.same_call = has(stored::CallFlags::SameCall);
  event.request = RequestId{call.request()};
  event.compute.wall = load_duration((lead + load_difference(call.compute_beyond_lead())).count());
  event.compute.cpu = event.compute.wall;
  event.compute.working_set_bytes = call.working_set_bytes();
  event.start = advance_time(previous_end, lead);
  event.end = advance_time(event.start, load_duration(call.duration()));
  event.communicator = CommunicatorId{call.communicator()};
  event.peer = call.peer();
  event.tag = call.tag();
  event.sequence = call.sequence();
  event.bytes = call.bytes();
  return event;
}

void load_batch(const stored::Batch& batch, std::vector<Event>& events) {
  require_aligned(batch.calls(), batch.usages(), batch.shares(), batch.files());
  const std::size_t first = events.size();
  Time previous_end;
  for (const stored::Call* call : *batch.calls()) {
    previous_end = events.emplace_back(load_call(*call, previous_end)).end;
  }

  const auto event_at = [&](std::uint32_t call) -> Event& {
    require_in_trace(call < batch.calls()->size(), "a detail belongs to no call");
    return events[first + call];
  };
  for (const stored::Usage* usage : *batch.usages()) {
    Compute& compute = event_at(usage->call()).compute;
    compute.cpu = load_duration(usage->cpu());
    compute.polling = load_duration(usage->polling());
    compute.failed_polls = usage->failed_polls();
    compute.counters = {usage->instructions(), usage->cycles(), usage->floating_point_operations(),
                        usage->cache_misses()};
  }
  for (const stored::Share* share : *batch.shares()) {
    event_at(share->call()).shares.push_back({share->peer(), share->sent_bytes(), share->received_bytes()});
  }
  for (const stored::FileAccess* file : *batch.files()) {
    require_in_trace(file->interface() <= static_cast<std::uint8_t>(FileInterface::mpi_collective),
                     "a file interface is unknown");
    event_at(file->call()).file = {.id = FileId{file->id()},
                                   .interface = FileInterface{file->interface()},
                                   .direct = file->direct(),
                                   .offset = file->offset(),
                                   .block_bytes = file->block_bytes(),
                                   .stride_bytes = file->stride_bytes()};
  }
}

MpiSetup load_mpi_setup(const stored::Header& from) {
  MpiSetup setup{.library = flatbuffers::GetString(from.mpi_library()), .abi = MpiAbi{from.mpi_abi()}};
  // Entries can share one long string, so each is checked before it is copied.
  if (const auto* directories = from.mpi_library_path()) {
    require_in_trace(directories->size() <= kMaxLibraryDirectories, "its library path is too long");
    for (const flatbuffers::String* directory : *directories) {
      require_in_trace(is_plain_path(directory->string_view()), "its library path is not plain");
      setup.library_path.push_back(directory->str());
    }
  }
  if (const auto* settings = from.mpi_settings()) {
    for (const stored::Setting* setting : *settings) {
      if (is_transport_setting(setting->name()->string_view(), setting->value()->string_view()))
        setup.settings.emplace(setting->name()->str(), setting->value()->str());
    }
  }
  require_in_trace(is_well_formed(setup), "it names no MPI library");
  return setup;
}

Header load_header(const stored::Header& from) {
  require_aligned(from.inputs());
  Header header;
  header.identity.program = from.program()->str();
  header.identity.command = from.command()->str();
  header.identity.build_id = from.build_id()->str();
  header.identity.argument_count = from.argument_count();
  header.identity.arguments_hash = from.arguments_hash();
  for (const stored::InputFile* input : *from.inputs()) {
    header.identity.inputs.push_back({input->size(), input->fingerprint()});
  }
  header.rank = from.rank();
  header.ranks = from.ranks();
  header.threads = from.threads();
  header.host = from.host()->str();
  header.process_start = load_time(from.process_start());
  header.init_start = load_time(from.init_start());
  header.init_end = load_time(from.init_end());
  header.end = load_time(from.end());
  header.cpu_before_tracing = load_duration(from.cpu_before_tracing());
  header.counter_source = from.papi() ? CounterSource::papi : CounterSource::cpu_time;
  if (from.kernel_counters()) header.counter_source = CounterSource::kernel;
  header.mpi = load_mpi_setup(from);
  header.flags = {from.partial(), from.concurrent_calls(), from.tables_overflowed(), from.monitored()};

  require_in_trace(header.rank >= 0 && header.rank < header.ranks, "its rank is not one of the launch's");
  require_in_trace(static_cast<std::size_t>(header.ranks) <= kMaxRanks, "it claims over 2^20 ranks");
  require_in_trace(header.threads >= 1, "it has no threads");
  return header;
}

Activity load_activity(const stored::Activity& from) {
  return {from.operations(),
          from.sent_bytes(),
          from.collective_bytes(),
          from.read_bytes(),
          from.written_bytes(),
          load_duration(from.communication()),
          load_duration(from.file_io())};
}

std::map<std::string, std::uint64_t> load_call_counts(
    const flatbuffers::Vector<flatbuffers::Offset<stored::CallCount>>& counts) {
  constexpr std::size_t kLongestName = 64;
  std::map<std::string, std::uint64_t> calls;
  for (const stored::CallCount* count : counts) {
    require_in_trace(count->name()->size() <= kLongestName, "a call's name is too long");
    calls[count->name()->str()] = count->count();
  }
  return calls;
}

Totals load_totals(const stored::Totals& from) {
  require_aligned(from.working_sets(), from.bins(), from.size_classes());
  Totals totals;
  totals.calls = load_call_counts(*from.calls());
  totals.unmodelled_calls = load_call_counts(*from.unmodelled_calls());
  totals.failed_polls = from.failed_polls();
  totals.course = load_course(from.course());
  totals.cpu = load_duration(from.cpu());
  totals.run_queue_delay = load_duration(from.run_queue_delay());
  for (const stored::WorkingSetSample* sample : *from.working_sets()) {
    totals.working_sets.push_back(
        {load_time(sample->time()), load_duration(sample->window()), sample->bytes()});
  }
  totals.peak_resident_bytes = from.peak_resident_bytes();
  totals.activity = load_activity(*from.activity());
  totals.timeline.bin_width = load_duration(from.bin_width());
  for (const stored::Activity* bin : *from.bins()) totals.timeline.bins.push_back(load_activity(*bin));
  for (const stored::SizeClassTotal* total : *from.size_classes()) {
    totals.size_classes.push_back({load_operation(total->operation()), total->size_class(), total->count(),
                                   total->bytes(), load_duration(total->time())});
  }
  return totals;
}

void load_summary(const stored::Summary& summary, RankTrace& rank) {
  require_aligned(summary.kept());
  rank.header = load_header(*summary.header());
  rank.totals = load_totals(*summary.totals());
  for (const stored::TimeRange* range : *summary.kept()) {
    require_in_trace(range->begin() <= range->end(), "a kept range ends before it begins");
    rank.kept.push_back({load_time(range->begin()), load_time(range->end())});
  }

  std::size_t members = 0;
  for (const stored::Group* group : *summary.groups()) {
    require_aligned(group->communicators());
    for (const std::uint64_t id : *group->communicators()) {
      members += group->members()->size() + sizeof(Communicator);
      require_in_trace(members <= kMaxCommunicatorMembers, "its communicators have over 2^26 members");
      rank.communicators.push_back(
          {CommunicatorId{id}, {group->members()->begin(), group->members()->end()}});
    }
  }
}

void check_references(const RankTrace& rank) {
  const auto is_rank = [&rank](Rank peer) { return peer >= 0 && peer < rank.header.ranks; };
  std::set<CommunicatorId> known{CommunicatorId::none, CommunicatorId::world};
  for (const Communicator& communicator : rank.communicators) {
    known.insert(communicator.id);
    for (const Rank member : communicator.members) require_in_trace(is_rank(member), "a member is no rank");
  }
  for (const auto* events : {&rank.events, &rank.heavy_examples}) {
    for (const Event& event : *events) {
      require_in_trace(event.peer == kNoRank || is_rank(event.peer), "a peer is no rank");
      require_in_trace(known.contains(event.communicator), "a communicator is not defined");
      for (const Share& share : event.shares) require_in_trace(is_rank(share.peer), "a peer is no rank");
    }
  }
}

/// Takes one frame off the front of `contents`. Words, because FlatBuffers reads its fields in place.
const stored::Frame& next_frame(std::span<const std::byte>& contents, std::vector<std::uint64_t>& buffer) {
  const std::size_t packed = ZSTD_findFrameCompressedSize(contents.data(), contents.size());
  require_in_trace(ZSTD_isError(packed) == 0, "it is cut short, or is not a trace");
  const std::size_t size = ZSTD_getFrameContentSize(contents.data(), packed);
  require_in_trace(size <= kMaxFrameBytes, "a frame is larger than 32 MiB");

  buffer.resize(size / sizeof(std::uint64_t) + 1);
  require_in_trace(ZSTD_decompress(buffer.data(), size, contents.data(), packed) == size,
                   "a checksum is wrong");
  contents = contents.subspan(packed);

  flatbuffers::Verifier verifier{reinterpret_cast<const std::uint8_t*>(buffer.data()), size};
  require_in_trace(stored::VerifyFrameBuffer(verifier), "a frame is malformed");
  const stored::Frame& frame = *stored::GetFrame(buffer.data());
  if (frame.version() > kFormatVersion) {
    throw core::FormatError{fmt::format("has format version {}, newer than {}; upgrade Skelcast",
                                        frame.version(), kFormatVersion)};
  }
  return frame;
}

RankTrace decode_frames(std::span<const std::byte> contents) {
  RankTrace rank;
  std::vector<std::uint64_t> buffer;
  std::size_t calls = 0;
  std::size_t expanded = 0;
  for (;;) {
    const stored::Frame& frame = next_frame(contents, buffer);
    expanded += buffer.size() * sizeof(std::uint64_t);
    require_in_trace(expanded <= kMaxExpandedBytes, "it expands to over 512 MiB");

    if (const stored::Batch* batch = frame.batch()) {
      calls += batch->calls()->size();
      require_in_trace(calls <= kMaxEventsPerRank, "it has over 2^22 events");
      load_batch(*batch, batch->heavy_examples() ? rank.heavy_examples : rank.events);
    } else if (const stored::Summary* summary = frame.summary()) {
      require_in_trace(contents.empty(), "data follows its summary");
      require_in_trace(summary->call_count() == calls, "events are missing");
      load_summary(*summary, rank);
      return rank;
    }
  }
}

}  // namespace

RankTrace decode_rank(std::span<const std::byte> contents, std::string_view name) {
  try {
    RankTrace rank = decode_frames(contents);
    check_references(rank);
    resolve_requests(rank.events);
    return rank;
  } catch (const core::FormatError& error) {
    throw core::FormatError{fmt::format("{} {}", name, error.what())};
  }
}

}  // namespace skelcast::trace
