// Writes a skeleton as skeleton.fbs describes.
#include <map>
#include <numeric>

#include "core/files.hpp"
#include "skeleton/format.hpp"
#include "skeleton/storage/columns.hpp"
#include "trace/code_mix_format.hpp"
#include "trace/course_format.hpp"

namespace skelcast::skeleton {
namespace {

using flatbuffers::FlatBufferBuilder;
using flatbuffers::Offset;

/// Stores each distinct table once, and notes for every rank which is its own.
template <typename Table>
struct DistinctTables {
  template <typename Create>
  void add(std::string key, Create create) {
    const auto [entry, is_new] =
        indices.try_emplace(std::move(key), static_cast<std::uint32_t>(tables.size()));
    if (is_new) tables.push_back(create());
    of_rank.push_back(entry->second);
  }

  std::map<std::string, std::uint32_t> indices;
  std::vector<Offset<Table>> tables;
  std::vector<std::uint32_t> of_rank;
};

template <typename Value>
std::string key_of(const std::vector<Value>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(Value)};
}

template <typename Items, typename Convert>
auto convert_each(const Items& items, Convert convert) {
  std::vector<decltype(convert(*items.begin()))> converted;
  converted.reserve(items.size());
  for (const auto& item : items) converted.push_back(convert(item));
  return converted;
}

Offset<stored::Window> store_window(FlatBufferBuilder& builder, const Window& window) {
  DistinctTables<stored::Script> scripts;
  DistinctTables<stored::Numbers> sizes;
  DistinctTables<stored::Numbers> timings;
  const auto ranks = static_cast<Rank>(window.operations.size());
  for (Rank rank = 0; rank < ranks; ++rank) {
    const storage::Columns columns =
        storage::split(window.operations[static_cast<std::size_t>(rank)], rank, ranks);
    scripts.add(std::to_string(columns.steps.size()) + ' ' + key_of(columns.steps) + key_of(columns.waited),
                [&] { return stored::CreateScriptDirect(builder, &columns.steps, &columns.waited); });
    sizes.add(key_of(columns.sizes), [&] { return stored::CreateNumbersDirect(builder, &columns.sizes); });
    timings.add(key_of(columns.timings),
                [&] { return stored::CreateNumbersDirect(builder, &columns.timings); });
  }
  return stored::CreateWindowDirect(builder, window.weight, window.stratum, window.traced_start.count(),
                                    window.traced_duration.count(), &scripts.tables, &sizes.tables,
                                    &timings.tables, &scripts.of_rank, &sizes.of_rank, &timings.of_rank);
}

Offset<stored::RankList> store_runs(FlatBufferBuilder& builder, const std::vector<RankRun>& runs) {
  const auto converted = convert_each(
      runs, [](const RankRun& run) { return stored::RankRun(run.first, run.count, run.stride); });
  return stored::CreateRankListDirect(builder, &converted);
}

stored::Triple to_triple(const std::array<Rank, 3>& values) { return {values[0], values[1], values[2]}; }

Offset<stored::Program> store_program(FlatBufferBuilder& builder, const LogicalProgram& program) {
  const auto statements = convert_each(program.statements, [&](const Statement& statement) {
    const stored::Triple offset = to_triple(statement.peer.offset);
    return stored::CreateStatement(
        builder, statement.depth, statement.rank_set, builder.CreateSharedString(statement.call),
        static_cast<std::uint8_t>(statement.peer.kind), &offset, statement.fewest_trips, statement.most_trips,
        statement.fewest_bytes, statement.most_bytes, statement.mean_compute_before.count());
  });
  const auto rank_sets =
      convert_each(program.rank_sets, [&](const auto& runs) { return store_runs(builder, runs); });
  return stored::CreateProgramDirect(builder, &statements, &rank_sets, program.folded_calls,
                                     program.omitted_statements);
}

Offset<stored::Totals> store_totals(FlatBufferBuilder& builder, const Totals& totals) {
  const auto calls = convert_each(totals.calls, [&](const auto& call) {
    return stored::CreateCallCount(builder, builder.CreateString(call.first), call.second);
  });
  return stored::CreateTotalsDirect(
      builder, totals.compute_time.count(), totals.cpu_time.count(), totals.communication_time.count(),
      totals.io_time.count(), totals.messages, totals.message_bytes, totals.collectives,
      totals.collective_bytes, totals.read_bytes, totals.written_bytes, totals.syncs, &calls);
}

Offset<stored::Mpi> store_mpi(FlatBufferBuilder& builder, const trace::MpiSetup& mpi) {
  const auto library_path = convert_each(
      mpi.library_path, [&](const std::string& directory) { return builder.CreateString(directory); });
  const auto settings = convert_each(mpi.settings, [&](const auto& setting) {
    return stored::CreateSettingDirect(builder, setting.first.c_str(), setting.second.c_str());
  });
  return stored::CreateMpiDirect(builder, mpi.library.c_str(), &library_path, &settings,
                                 static_cast<std::uint8_t>(mpi.abi));
}

Offset<stored::Farm> store_farm(FlatBufferBuilder& builder, const std::optional<Farm>& farm) {
  if (!farm) return {};
  const stored::Work task{farm->task.mean.count(), farm->task.variation, farm->task.cpu_share};
  const stored::Work service{farm->service.mean.count(), farm->service.variation, farm->service.cpu_share};
  return stored::CreateFarm(builder, farm->tasks, &task, &service, farm->file_time.count(), farm->bytes,
                            farm->alone.count());
}

std::string seal_skeleton(const Skeleton& skeleton) {
  FlatBufferBuilder builder;
  const auto windows =
      convert_each(skeleton.windows, [&](const Window& window) { return store_window(builder, window); });
  const auto communicators = convert_each(skeleton.communicators, [&](const Communicator& each) {
    return store_runs(builder, to_runs(each.members));
  });
  const auto files = convert_each(skeleton.files, [](const File& file) {
    return stored::File(file.communicator.has_value(), file.synchronous, file.communicator.value_or(0));
  });
  const auto strata = convert_each(skeleton.strata, [](const Stratum& each) {
    return stored::Stratum(each.slices, each.traced_time.count());
  });
  const auto warnings = convert_each(skeleton.warnings, [&](const Warning& warning) {
    return stored::CreateWarning(builder, static_cast<std::uint8_t>(warning.doubt),
                                 builder.CreateString(warning.text));
  });
  const auto hosts = convert_each(skeleton.layout.hosts,
                                  [&](const std::string& host) { return builder.CreateString(host); });
  std::vector<std::uint32_t> host_steps = skeleton.layout.host_of_rank;
  std::adjacent_difference(host_steps.begin(), host_steps.end(), host_steps.begin());

  const RunIdentity& run = skeleton.identity;
  const auto identity = stored::CreateIdentityDirect(
      builder, run.program.c_str(), run.command.c_str(), run.argument_count, run.program_digest.c_str(),
      run.input_digest.c_str(), run.threads, run.arguments_hash, &run.input_fingerprints);
  const stored::Triple extents = to_triple(skeleton.pattern.extents);
  const auto pattern = stored::CreatePattern(builder, static_cast<std::uint8_t>(skeleton.pattern.kind),
                                             &extents, skeleton.pattern.periodic, skeleton.pattern.master);
  const auto totals = store_totals(builder, skeleton.totals);
  const auto program = store_program(builder, skeleton.program);
  const auto mpi = store_mpi(builder, skeleton.mpi);
  const auto mix = trace::store_mix(builder, skeleton.mix);
  const auto course = trace::store_course(builder, skeleton.course);
  const auto farm = store_farm(builder, skeleton.farm);
  const auto root = stored::CreateSkeletonDirect(
      builder, storage::kSkeletonFormat.version, identity, skeleton.ranks, &hosts, &host_steps,
      skeleton.traced_time.count(), skeleton.launch_time.count(), totals, &communicators, &files, &strata,
      &windows, pattern, program, &warnings, &skeleton.reference_replay, skeleton.time_before_init.count(),
      skeleton.cpu_before_init.count(), mpi, skeleton.uses_mpi, mix, skeleton.storage_wait.count(), course,
      farm);
  builder.Finish(root, storage::kSkeletonFormat.identifier);

  // The smallest setting takes about a second for every two mebibytes.
  constexpr std::size_t kSmallBuffer = std::size_t{1} << 20U;
  return core::seal(builder, builder.GetSize() <= kSmallBuffer ? 19 : 9);
}

}  // namespace

std::vector<std::uint8_t> encode(const Skeleton& skeleton) {
  const std::string bytes = seal_skeleton(skeleton);
  return {bytes.begin(), bytes.end()};
}

void write_skeleton(const std::filesystem::path& file, const Skeleton& skeleton) {
  core::replace_file(file, seal_skeleton(skeleton));
}

}  // namespace skelcast::skeleton
