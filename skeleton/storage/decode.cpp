// Reads a stored skeleton. Ranks share tables, and so could a hostile file's, without end: everything is
// charged against the limits before memory is taken for it.
#include <fmt/format.h>

#include <cstring>
#include <numeric>

#include "core/files.hpp"
#include "skeleton/format.hpp"
#include "skeleton/storage/columns.hpp"
#include "skeleton/validate.hpp"
#include "trace/code_mix_format.hpp"
#include "trace/course_format.hpp"

namespace skelcast::skeleton {
namespace {

using std::chrono::nanoseconds;
using storage::kSkeletonFormat;

class Quota {
 public:
  Quota(std::size_t limit, std::string_view unit) : limit_(limit), unit_(unit) {}

  void charge(std::size_t amount) {
    used_ += amount;
    if (used_ > limit_) {
      throw core::FormatError(fmt::format("the skeleton is too large: it has over {} {}", limit_, unit_));
    }
  }

 private:
  std::size_t limit_;
  std::string_view unit_;
  std::size_t used_ = 0;
};

std::array<Rank, 3> from_triple(const stored::Triple& triple) { return {triple.x(), triple.y(), triple.z()}; }

Farm load_farm(const stored::Farm& farm, Rank master) {
  const auto load_work = [](const stored::Work& work) {
    return Farm::Work{core::Seconds{work.mean()}, work.variation(), work.cpu_share()};
  };
  return {master,
          farm.tasks(),
          load_work(*farm.task()),
          load_work(*farm.service()),
          core::Seconds{farm.file_time()},
          farm.bytes(),
          core::Seconds{farm.alone()}};
}

template <typename Table>
const Table& table_of_rank(const flatbuffers::Vector<flatbuffers::Offset<Table>>& tables,
                           const flatbuffers::Vector<std::uint32_t>& of_rank, Rank rank) {
  const auto index = static_cast<flatbuffers::uoffset_t>(rank);
  if (index >= of_rank.size() || of_rank.Get(index) >= tables.size()) {
    core::refuse_damaged(kSkeletonFormat, fmt::format("a window has nothing for rank {}", rank));
  }
  return *tables.Get(of_rank.Get(index));
}

class SkeletonLoader {
 public:
  explicit SkeletonLoader(const stored::Skeleton& root) : root_(&root), ranks_(root.ranks()) {
    if (ranks_ < 1 || ranks_ > limits::kRanks) {
      throw core::FormatError(
          fmt::format("the skeleton has {} ranks, and 1 to {} are allowed", ranks_, limits::kRanks));
    }
  }

  Skeleton load() {
    Skeleton skeleton{.ranks = ranks_,
                      .traced_time = nanoseconds(root_->traced_time()),
                      .launch_time = nanoseconds(root_->launch_time()),
                      .time_before_init = nanoseconds(root_->time_before_init()),
                      .cpu_before_init = nanoseconds(root_->cpu_before_init()),
                      .storage_wait = nanoseconds(root_->storage_wait())};
    skeleton.identity = load_identity(*root_->identity());
    skeleton.totals = load_totals(*root_->totals());
    skeleton.mix = trace::load_mix(root_->mix());
    skeleton.course = trace::load_course(root_->course());
    skeleton.uses_mpi = root_->uses_mpi();
    if (const stored::Mpi* mpi = root_->mpi()) skeleton.mpi = load_mpi(*mpi);
    skeleton.program = load_program(*root_->program());
    const stored::Pattern& pattern = *root_->pattern();
    skeleton.pattern = {PatternKind{pattern.kind()}, from_triple(*pattern.extents()), pattern.periodic(),
                        pattern.master()};
    if (const stored::Farm* farm = root_->farm()) skeleton.farm = load_farm(*farm, pattern.master());

    for (const flatbuffers::String* host : *root_->hosts()) skeleton.layout.hosts.push_back(load_text(host));
    std::partial_sum(root_->host_steps()->begin(), root_->host_steps()->end(),
                     std::back_inserter(skeleton.layout.host_of_rank));
    for (const stored::RankList* members : *root_->communicators()) {
      skeleton.communicators.push_back({to_ranks(load_runs(*members))});
    }
    for (const stored::File* file : *root_->files()) {
      skeleton.files.push_back(
          {file->shared() ? std::optional(file->communicator()) : std::nullopt, file->synchronous()});
    }
    load_strata(skeleton);
    Quota(limits::kWindows, "windows").charge(root_->windows()->size());
    for (const stored::Window* window : *root_->windows()) skeleton.windows.push_back(load_window(*window));
    for (const stored::Warning* warning : *root_->warnings()) {
      skeleton.warnings.push_back({Doubt{warning->doubt()}, load_text(warning->text())});
    }
    skeleton.reference_replay.assign(root_->reference_replay()->begin(), root_->reference_replay()->end());
    return skeleton;
  }

 private:
  std::string load_text(const flatbuffers::String* text) {
    text_.charge(sizeof(std::string) + text->size());
    return text->str();
  }

  RunIdentity load_identity(const stored::Identity& identity) {
    RunIdentity run{load_text(identity.program()),      load_text(identity.command()),
                    identity.argument_count(),          load_text(identity.program_digest()),
                    load_text(identity.input_digest()), identity.threads(),
                    identity.arguments_hash()};
    if (const auto* inputs = identity.input_fingerprints())
      run.input_fingerprints.assign(inputs->begin(), inputs->end());
    return run;
  }

  trace::MpiSetup load_mpi(const stored::Mpi& source) {
    trace::MpiSetup mpi{.library = load_text(source.library()), .abi = trace::MpiAbi{source.abi()}};
    for (const flatbuffers::String* directory : *source.library_path())
      mpi.library_path.push_back(load_text(directory));
    for (const stored::Setting* setting : *source.settings())
      mpi.settings[load_text(setting->name())] = load_text(setting->value());
    return mpi;
  }

  Totals load_totals(const stored::Totals& source) {
    Totals totals{.compute_time = nanoseconds(source.compute_time()),
                  .cpu_time = nanoseconds(source.cpu_time()),
                  .communication_time = nanoseconds(source.communication_time()),
                  .io_time = nanoseconds(source.io_time()),
                  .messages = source.messages(),
                  .message_bytes = source.message_bytes(),
                  .collectives = source.collectives(),
                  .collective_bytes = source.collective_bytes(),
                  .read_bytes = source.read_bytes(),
                  .written_bytes = source.written_bytes(),
                  .syncs = source.syncs()};
    for (const stored::CallCount* call : *source.calls()) {
      totals.calls[load_text(call->name())] = call->count();
    }
    return totals;
  }

  void load_strata(Skeleton& skeleton) const {
    const auto& strata = *root_->strata();
    Quota(limits::kWindows, "strata").charge(strata.size());
    for (std::size_t index = 0; index < strata.size(); ++index) {
      // The verifier checks only that a vector's length is aligned.
      stored::Stratum stratum;
      std::memcpy(&stratum, strata.Data() + index * sizeof(stratum), sizeof(stratum));
      skeleton.strata.push_back({stratum.slices(), nanoseconds(stratum.traced_time())});
    }
  }

  std::vector<RankRun> load_runs(const stored::RankList& list) {
    constexpr std::size_t kEntriesForAList = 16;
    entries_.charge(kEntriesForAList);
    std::vector<RankRun> runs;
    for (const stored::RankRun* source : *list.runs()) {
      const RankRun& run = runs.emplace_back(RankRun{source->first(), source->count(), source->stride()});
      if (!fits(run, ranks_)) core::refuse_damaged(kSkeletonFormat, "it names a rank that does not exist");
      entries_.charge(static_cast<std::size_t>(run.count));
    }
    return runs;
  }

  LogicalProgram load_program(const stored::Program& source) {
    LogicalProgram program{.folded_calls = source.folded_calls(),
                           .omitted_statements = source.omitted_statements()};
    Quota(limits::kStatements, "statements").charge(source.statements()->size());
    for (const stored::Statement* statement : *source.statements()) {
      program.statements.push_back(
          {.depth = statement->depth(),
           .rank_set = statement->rank_set(),
           .call = load_text(statement->call()),
           .peer = {RelativePeer::Kind{statement->peer_kind()}, from_triple(*statement->peer_offset())},
           .fewest_trips = statement->fewest_trips(),
           .most_trips = statement->most_trips(),
           .fewest_bytes = statement->fewest_bytes(),
           .most_bytes = statement->most_bytes(),
           .mean_compute_before = nanoseconds(statement->mean_compute_before())});
    }
    for (const stored::RankList* ranks : *source.rank_sets()) program.rank_sets.push_back(load_runs(*ranks));
    return program;
  }

  Window load_window(const stored::Window& source) {
    Window window{source.weight(), source.stratum(), nanoseconds(source.traced_start()),
                  nanoseconds(source.traced_duration())};
    for (Rank rank = 0; rank < ranks_; ++rank) {
      const stored::Script& script = table_of_rank(*source.scripts(), *source.script_of_rank(), rank);
      const stored::Numbers& sizes = table_of_rank(*source.sizes(), *source.sizes_of_rank(), rank);
      const stored::Numbers& timings = table_of_rank(*source.timings(), *source.timings_of_rank(), rank);
      operations_.charge(std::max(script.steps()->size(), 1U));
      entries_.charge(std::size_t{script.waited()->size()} + sizes.values()->size());
      window.operations.push_back(storage::join(script, sizes, timings, rank, ranks_));
    }
    return window;
  }

  const stored::Skeleton* root_;
  Rank ranks_;
  Quota text_{limits::kTextBytes, "bytes of text"};
  Quota entries_{limits::kListEntries, "sizes, requests and members"};
  Quota operations_{limits::kOperations, "operations"};
};

Skeleton load_and_validate(std::string_view bytes, std::string_view name) {
  try {
    const std::string buffer = core::unseal(bytes, kSkeletonFormat);
    Skeleton skeleton = SkeletonLoader(core::verified_root<stored::Skeleton>(buffer, kSkeletonFormat)).load();
    if (const std::optional<std::string> fault = find_fault(skeleton)) {
      throw core::FormatError(fmt::format("the skeleton is not safe to replay: {}; record it again", *fault));
    }
    return skeleton;
  } catch (const core::FormatError& error) {
    throw core::FormatError(fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace

Skeleton decode(std::span<const std::uint8_t> bytes, std::string_view name) {
  return load_and_validate({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, name);
}

Skeleton read_skeleton(const std::filesystem::path& file) {
  return load_and_validate(core::read_file(file, limits::kStoredBytes), file.string());
}

}  // namespace skelcast::skeleton
