#include "skeleton/program/from_run.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "skeleton/program/program_builder.hpp"
#include "skeleton/program/recognise_pattern.hpp"

namespace skelcast::skeleton::program {
namespace {

using matching::Call;
using Kind = trace::Operation;

struct CallNames {
  Kind operation;
  std::string_view blocking;
  std::string_view non_blocking;
  std::string_view varying{};
  std::string_view varying_non_blocking{};
};

constexpr std::array kCallNames{
    CallNames{Kind::send, "MPI_Send", "MPI_Isend"},
    CallNames{Kind::receive, "MPI_Recv", "MPI_Irecv"},
    CallNames{Kind::probe, "MPI_Probe", "MPI_Probe"},
    CallNames{Kind::wait, "MPI_Wait", "MPI_Wait"},
    CallNames{Kind::barrier, "MPI_Barrier", "MPI_Ibarrier"},
    CallNames{Kind::broadcast, "MPI_Bcast", "MPI_Ibcast"},
    CallNames{Kind::reduce, "MPI_Reduce", "MPI_Ireduce"},
    CallNames{Kind::allreduce, "MPI_Allreduce", "MPI_Iallreduce"},
    CallNames{Kind::scan, "MPI_Scan", "MPI_Iscan"},
    CallNames{Kind::reduce_scatter, "MPI_Reduce_scatter_block", "MPI_Ireduce_scatter_block",
              "MPI_Reduce_scatter", "MPI_Ireduce_scatter"},
    CallNames{Kind::gather, "MPI_Gather", "MPI_Igather", "MPI_Gatherv", "MPI_Igatherv"},
    CallNames{Kind::scatter, "MPI_Scatter", "MPI_Iscatter", "MPI_Scatterv", "MPI_Iscatterv"},
    CallNames{Kind::allgather, "MPI_Allgather", "MPI_Iallgather", "MPI_Allgatherv", "MPI_Iallgatherv"},
    CallNames{Kind::alltoall, "MPI_Alltoall", "MPI_Ialltoall", "MPI_Alltoallv", "MPI_Ialltoallv"},
    CallNames{Kind::neighbour_exchange, "MPI_Neighbor_*", "MPI_Ineighbor_*"},
    CallNames{Kind::create_communicator, "new communicator", "new communicator"},
    CallNames{Kind::file_open, "MPI_File_open", "MPI_File_open"},
    CallNames{Kind::file_close, "MPI_File_close", "MPI_File_close"},
};

std::string_view name_of_file_access(Kind operation, trace::FileInterface interface) {
  const bool posix = interface == trace::FileInterface::posix;
  const bool collective = interface == trace::FileInterface::mpi_collective;
  if (operation == Kind::file_sync) return posix ? "fsync" : "MPI_File_sync";
  if (posix) return operation == Kind::file_read ? "read" : "write";
  if (collective) return operation == Kind::file_read ? "MPI_File_read_all" : "MPI_File_write_all";
  return operation == Kind::file_read ? "MPI_File_read" : "MPI_File_write";
}

std::string_view name_of_call(const matching::Process& process, const Call& call) {
  if (call.operation == Kind::send && call.synchronous) return call.blocking ? "MPI_Ssend" : "MPI_Issend";
  const auto* names = std::ranges::find(kCallNames, call.operation, &CallNames::operation);
  if (names == kCallNames.end()) {
    return name_of_file_access(call.operation, process.detail_of(call).file.interface);
  }
  if (call.varying && !names->varying.empty()) {
    return call.blocking ? names->varying : names->varying_non_blocking;
  }
  return call.blocking ? names->blocking : names->non_blocking;
}

/// The events of one MPI call become one record again. Returns false for one that is a line of its own, such
/// as each request of MPI_Startall.
bool join_to_last(const Call& call, CallRecord& last) {
  if (call.derived) return true;
  if (!call.same_call) return false;
  if (call.operation == Kind::wait && last.name == "MPI_Wait") last.name = "MPI_Waitall";
  return call.operation == Kind::wait && (last.name == "MPI_Waitall" || last.name == "MPI_Sendrecv");
}

bool begins_sendrecv(std::span<const Call> calls) {
  return calls.size() >= 3 && calls[0].operation == Kind::receive && calls[1].operation == Kind::send &&
         calls[1].same_call && calls[2].operation == Kind::wait && calls[2].same_call;
}

std::vector<CallRecord> records_of(const matching::Process& process) {
  std::vector<CallRecord> records;
  std::chrono::nanoseconds compute{};
  auto span = process.kept.begin();
  for (std::size_t index = 0; index < process.calls.size(); ++index) {
    const Call& call = process.calls[index];
    for (; span != process.kept.end() && span + 1 != process.kept.end() && call.end >= (span + 1)->begin;
         ++span) {
      records.emplace_back();
    }
    compute += call.gap.wall;
    if (call.operation == Kind::none) continue;
    if (!records.empty() && join_to_last(call, records.back())) {
      records.back().duration += call.end - call.start;
      continue;
    }
    const bool sendrecv = begins_sendrecv(std::span(process.calls).subspan(index));
    const Call& shown = sendrecv ? process.calls[++index] : call;
    const bool has_peer = shown.operation == Kind::send || shown.operation == Kind::receive;
    records.push_back({.name = sendrecv ? "MPI_Sendrecv" : name_of_call(process, call),
                       .peer = has_peer ? std::optional(shown.peer) : std::nullopt,
                       .bytes = shown.bytes,
                       .compute_before = std::exchange(compute, {}),
                       .duration = shown.end - call.start});
  }
  if (!process.header.flags.partial) records.push_back({.name = "MPI_Finalize", .compute_before = compute});
  return records;
}

}  // namespace

Pattern pattern_of(const matching::Run& run) {
  Traffic traffic{.ranks = run.size()};
  for (Rank rank = 0; rank < run.size(); ++rank) {
    std::map<Rank, Flow> flows;
    for (const Call& call : run.rank(rank).calls) {
      if (call.operation == Kind::send && call.peer != rank) {
        Flow& flow = flows.try_emplace(call.peer, Flow{rank, call.peer}).first->second;
        ++flow.messages;
        flow.bytes += call.bytes;
      } else if (call.collective && !trace::is_file_operation(call.operation)) {
        const bool all_to_all = call.operation == Kind::alltoall;
        const std::size_t blocks =
            all_to_all && !call.varying ? run.communicators[call.communicator].members.size() : 1;
        ++traffic.collectives;
        traffic.collective_bytes += blocks * call.bytes;
        if (all_to_all) traffic.all_to_all_bytes += blocks * call.bytes;
      }
    }
    for (const auto& [receiver, flow] : flows) traffic.flows.push_back(flow);
  }
  return recognise_pattern(traffic);
}

LogicalProgram program_of(const matching::Run& run, const Pattern& pattern) {
  ProgramBuilder builder(pattern);
  for (Rank rank = 0; rank < run.size(); ++rank) builder.add_rank(rank, records_of(run.rank(rank)));
  return std::move(builder).finish();
}

}  // namespace skelcast::skeleton::program
