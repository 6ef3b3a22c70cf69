// Trace values to compressed FlatBuffers frames.
#include "trace/encoder.hpp"

#include <zstd.h>

#include <memory>
#include <new>
#include <stdexcept>

#include "trace/course_format.hpp"
#include "trace/layout.hpp"
#include "trace/trace_generated.h"

namespace skelcast::trace {
namespace {

using Builder = flatbuffers::FlatBufferBuilder;

std::int64_t since_epoch(Time time) { return time.time_since_epoch().count(); }

std::vector<std::byte> compress_frame(Builder& builder, flatbuffers::Offset<stored::Batch> batch,
                                      flatbuffers::Offset<stored::Summary> summary) {
  stored::FinishFrameBuffer(builder, stored::CreateFrame(builder, kFormatVersion, batch, summary));

  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context{ZSTD_createCCtx(), &ZSTD_freeCCtx};
  if (!context) throw std::bad_alloc{};
  // The fastest ordinary level, because this runs on the traced job's cores.
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);

  std::vector<std::byte> frame(ZSTD_compressBound(builder.GetSize()));
  const std::size_t size = ZSTD_compress2(context.get(), frame.data(), frame.size(),
                                          builder.GetBufferPointer(), builder.GetSize());
  if (ZSTD_isError(size) != 0) {
    throw std::runtime_error{std::string{"cannot compress a trace: "} + ZSTD_getErrorName(size)};
  }
  frame.resize(size);
  return frame;
}

stored::Call store_call(const Event& event, Time previous_end) {
  unsigned flags = 0;
  if (event.synchronous) flags |= static_cast<unsigned>(stored::CallFlags::Synchronous);
  if (event.varying) flags |= static_cast<unsigned>(stored::CallFlags::Varying);
  if (event.same_call) flags |= static_cast<unsigned>(stored::CallFlags::SameCall);

  const Duration lead = event.start - previous_end;
  return {lead.count(),
          (event.end - event.start).count(),
          (event.compute.wall - lead).count(),
          event.compute.working_set_bytes,
          static_cast<std::uint64_t>(event.communicator),
          event.sequence,
          event.bytes,
          event.peer,
          event.tag,
          static_cast<std::uint32_t>(event.request),
          static_cast<std::uint8_t>(event.operation),
          static_cast<stored::CallFlags>(flags)};
}

bool has_usage(const Compute& compute) {
  return compute.cpu != compute.wall || compute.polling != Duration{} || compute.failed_polls != 0 ||
         compute.counters != Counters{};
}

stored::Usage store_usage(std::uint32_t call, const Compute& compute) {
  const Counters& counters = compute.counters;
  return {call,
          compute.cpu.count(),
          compute.polling.count(),
          compute.failed_polls,
          counters.instructions,
          counters.cycles,
          counters.floating_point_operations,
          counters.cache_misses};
}

stored::FileAccess store_file_access(std::uint32_t call, const FileAccess& file) {
  return {call,
          static_cast<std::uint8_t>(file.interface),
          file.direct,
          static_cast<std::uint64_t>(file.id),
          file.offset,
          file.block_bytes,
          file.stride_bytes};
}

stored::Activity store_activity(const Activity& activity) {
  return {activity.operations,     activity.sent_bytes,    activity.collective_bytes,
          activity.read_bytes,     activity.written_bytes, activity.communication.count(),
          activity.file_io.count()};
}

auto store_call_counts(Builder& builder, const std::map<std::string, std::uint64_t>& calls) {
  std::vector<flatbuffers::Offset<stored::CallCount>> counts;
  counts.reserve(calls.size());
  for (const auto& [name, count] : calls) {
    counts.push_back(stored::CreateCallCountDirect(builder, name.c_str(), count));
  }
  return counts;
}

flatbuffers::Offset<stored::Header> store_header(Builder& builder, const Header& header) {
  const RunIdentity& identity = header.identity;
  std::vector<stored::InputFile> inputs;
  inputs.reserve(identity.inputs.size());
  for (const InputFile& input : identity.inputs) inputs.emplace_back(input.size, input.fingerprint);
  std::vector<flatbuffers::Offset<flatbuffers::String>> library_path;
  library_path.reserve(header.mpi.library_path.size());
  for (const std::string& directory : header.mpi.library_path)
    library_path.push_back(builder.CreateString(directory));
  std::vector<flatbuffers::Offset<stored::Setting>> settings;
  settings.reserve(header.mpi.settings.size());
  for (const auto& [name, value] : header.mpi.settings)
    settings.push_back(stored::CreateSettingDirect(builder, name.c_str(), value.c_str()));

  return stored::CreateHeaderDirect(
      builder, identity.program.c_str(), identity.command.c_str(), identity.build_id.c_str(),
      identity.argument_count, identity.arguments_hash, &inputs, header.rank, header.ranks, header.threads,
      header.host.c_str(), since_epoch(header.process_start), since_epoch(header.init_start),
      since_epoch(header.init_end), since_epoch(header.end), header.cpu_before_tracing.count(),
      header.counter_source == CounterSource::papi, header.flags.partial, header.flags.concurrent_calls,
      header.flags.tables_overflowed, header.counter_source == CounterSource::kernel,
      header.mpi.library.c_str(), &library_path, &settings, static_cast<std::uint8_t>(header.mpi.abi),
      header.flags.monitored);
}

flatbuffers::Offset<stored::Totals> store_totals(Builder& builder, const Totals& totals) {
  std::vector<stored::WorkingSetSample> working_sets;
  working_sets.reserve(totals.working_sets.size());
  for (const WorkingSetSample& sample : totals.working_sets) {
    working_sets.emplace_back(since_epoch(sample.time), sample.window.count(), sample.bytes);
  }

  std::vector<stored::Activity> bins;
  bins.reserve(totals.timeline.bins.size());
  for (const Activity& bin : totals.timeline.bins) bins.push_back(store_activity(bin));

  std::vector<stored::SizeClassTotal> size_classes;
  size_classes.reserve(totals.size_classes.size());
  for (const SizeClassTotal& total : totals.size_classes) {
    size_classes.emplace_back(static_cast<std::uint8_t>(total.operation), total.size_class, total.count,
                              total.bytes, total.time.count());
  }

  const auto calls = store_call_counts(builder, totals.calls);
  const auto unmodelled = store_call_counts(builder, totals.unmodelled_calls);
  const stored::Activity activity = store_activity(totals.activity);
  return stored::CreateTotalsDirect(builder, &calls, &unmodelled, totals.failed_polls, totals.cpu.count(),
                                    totals.run_queue_delay.count(), &working_sets, totals.peak_resident_bytes,
                                    &activity, totals.timeline.bin_width.count(), &bins, &size_classes,
                                    store_course(builder, totals.course));
}

flatbuffers::Offset<stored::Group> store_group(Builder& builder, const Group& group) {
  std::vector<std::uint64_t> ids;
  ids.reserve(group.communicators.size());
  for (const CommunicatorId id : group.communicators) ids.push_back(static_cast<std::uint64_t>(id));
  return stored::CreateGroupDirect(builder, &group.members, &ids);
}

}  // namespace

std::vector<std::byte> Encoder::batch(EventList list, std::span<const Event> events) {
  std::vector<stored::Call> calls;
  std::vector<stored::Usage> usages;
  std::vector<stored::Share> shares;
  std::vector<stored::FileAccess> files;
  calls.reserve(events.size());

  Time previous_end;
  for (const Event& event : events) {
    const auto call = static_cast<std::uint32_t>(calls.size());
    calls.push_back(store_call(event, previous_end));
    previous_end = event.end;
    if (has_usage(event.compute)) usages.push_back(store_usage(call, event.compute));
    if (event.file != FileAccess{}) files.push_back(store_file_access(call, event.file));
    for (const Share& share : event.shares) {
      shares.emplace_back(call, share.peer, share.sent_bytes, share.received_bytes);
    }
  }
  call_count_ += events.size();

  Builder builder{events.size() * sizeof(stored::Call) * 2};
  const bool heavy = list == EventList::heavy_examples;
  return compress_frame(builder, stored::CreateBatchDirect(builder, heavy, &calls, &usages, &shares, &files),
                        {});
}

std::vector<std::byte> Encoder::summary(const Progress& progress, std::span<const Group> groups,
                                        std::span<const TimeRange> kept) const {
  Builder builder;
  std::vector<flatbuffers::Offset<stored::Group>> stored_groups;
  for (const Group& group : groups) stored_groups.push_back(store_group(builder, group));
  std::vector<stored::TimeRange> ranges;
  for (const TimeRange& range : kept) ranges.emplace_back(since_epoch(range.begin), since_epoch(range.end));

  const auto header = store_header(builder, progress.header);
  const auto totals = store_totals(builder, progress.totals);
  return compress_frame(
      builder, {},
      stored::CreateSummaryDirect(builder, header, totals, &stored_groups, &ranges, call_count_));
}

}  // namespace skelcast::trace
