// Every kind of MPI and file call, from every language, comes out as the right events.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <map>

#include "tests/tracer/traced_run.hpp"

namespace skelcast::test {
namespace {

using Counts = std::map<std::string, std::uint64_t>;
using Numbers = std::vector<std::uint64_t>;
using trace::Operation;

Numbers sizes_of(const std::vector<trace::Event>& events) {
  Numbers sizes;
  sizes.reserve(events.size());
  for (const trace::Event& event : events) sizes.push_back(event.bytes);
  return sizes;
}

void check_ring(const trace::Trace& ring) {
  check_that_ranks_agree(ring);
  for (const trace::RankTrace& rank : ring.ranks) {
    CHECK(rank.totals.calls == Counts{{"MPI_Allreduce", 10},
                                      {"MPI_Finalize", 1},
                                      {"MPI_Irecv", 10},
                                      {"MPI_Send", 10},
                                      {"MPI_Wait", 10}});
    CHECK(sizes_of(events_of(rank, Operation::receive)) == Numbers(10, 4));
    CHECK(rank.header.flags == trace::Flags{});
  }
}

}  // namespace

TEST_CASE("a C program is traced without recompiling") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  check_ring(Workspace{mpi}.trace_of(mpi.scenario("ring", 3)));
}

TEST_CASE("each Fortran binding gives the same trace as C") {
  const Mpi mpi = GENERATE(Mpi{}, kMpich);
  const std::string binding = GENERATE("MPIF_H", "USE_MPI", "USE_MPI_F08");
  const std::string program = test_program(fmt::format("ring-{}-{}", name_of(mpi.abi), binding));
  CAPTURE(program);
  if (run("test -x " + program).status != 0) return cannot_run("no Fortran compiler for this MPI");
  check_ring(Workspace{mpi}.trace_of(mpi.launcher(2) + " " + program));
}

TEST_CASE("an mpi4py script is traced, and is known by its own name and contents") {
  if (run("/usr/bin/python3 -c 'import mpi4py'").status != 0) return cannot_run("mpi4py is not installed");
  const std::string script = shell_word(source_path("tests/tracer/programs/ring.py").string());
  const Workspace workspace;
  const std::string launch = mpirun(2) + " /usr/bin/python3 job.py";
  const trace::Trace first = workspace.trace_of("cp " + script + " job.py && " + launch);
  check_ring(first);
  CHECK(first.ranks[0].header.identity.program == "job.py");

  REQUIRE(workspace.traced("echo '# changed' >> job.py && " + launch).status == 0);
  const trace::RankTrace second = trace::read_rank(workspace.launches().at(1), 0);
  CHECK(second.header.identity.build_id != first.ranks[0].header.identity.build_id);
}

TEST_CASE("every way to send, receive, probe and complete is matched across ranks") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const trace::Trace whole = Workspace{mpi}.trace_of(mpi.scenario("messages"));
  check_that_ranks_agree(whole);

  const trace::RankTrace& rank = whole.ranks[0];
  const Numbers sizes{10, 11, 12, 13, 14, 15, 20, 21, 22, 30, 31, 40, 40, 50, 51, 52, 53};
  const std::vector<trace::Event> sends = events_of(rank, Operation::send);
  CHECK(sizes_of(sends) == sizes);
  CHECK(sizes_of(events_of(rank, Operation::receive)) == sizes);
  CHECK(sizes_of(events_of(rank, Operation::probe)) == Numbers{50, 51, 52, 53});
  for (const trace::Event& send : sends) CHECK(send.synchronous == (send.bytes == 12 || send.bytes == 15));
  CHECK(events_of(rank, Operation::probe).back().sequence == 3);
  CHECK(rank.totals.activity.sent_bytes == 485);
  CHECK(rank.totals.unmodelled_calls.empty());
}

TEST_CASE("failed polls are counted into the phase around them, and make no events") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const trace::RankTrace rank = Workspace{mpi}.trace_of(mpi.scenario("polls", 1)).ranks[0];
  CHECK(rank.totals.calls.at("MPI_Iprobe") == 100);
  CHECK(rank.totals.failed_polls == 100);
  const trace::Event& first = rank.events.front();
  CHECK(first.operation == Operation::barrier);
  CHECK(first.compute.failed_polls == 100);
  CHECK(first.compute.polling > trace::Duration{});
  CHECK(first.compute.polling <= first.compute.wall);
}

TEST_CASE("collectives have their sizes, whatever is passed where MPI does not look") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const trace::Trace whole = Workspace{mpi}.trace_of(mpi.scenario("collectives", 4));
  check_that_ranks_agree(whole);

  for (const trace::RankTrace& rank : whole.ranks) {
    const auto sizes = [&rank](Operation operation) { return sizes_of(events_of(rank, operation)); };
    const std::uint64_t own = 4 * (rank.header.rank + 1);
    CHECK(sizes(Operation::broadcast) == Numbers{4, 4});
    CHECK(sizes(Operation::reduce) == Numbers{8, 8});
    CHECK(sizes(Operation::allreduce) == Numbers{12, 12});
    CHECK(sizes(Operation::scan) == Numbers(4, 16));
    CHECK(sizes(Operation::reduce_scatter) == Numbers{20, 20, own, own});
    CHECK(sizes(Operation::gather) == Numbers{24, 24, own, own});
    CHECK(sizes(Operation::scatter) == Numbers{28, 28, own, own});
    CHECK(sizes(Operation::allgather) == Numbers{32, 32, own, own});
    CHECK(sizes(Operation::alltoall) == Numbers{36, 36, 40, 40, 40, 40});
    CHECK(events_of(rank, Operation::gather).front().peer == 1);
    CHECK(events_of(rank, Operation::alltoall).back().shares ==
          std::vector<trace::Share>{{0, 4, own}, {1, 8, own}, {2, 12, own}, {3, 16, own}});
    CHECK(events_of(rank, Operation::wait).size() == 22);
  }

  const std::vector<trace::Event> at_the_end = events_of(whole.ranks[0], Operation::neighbour_exchange);
  CHECK(sizes_of(at_the_end) == Numbers(10, 8));
  for (const trace::Event& inside : events_of(whole.ranks[2], Operation::neighbour_exchange)) {
    CHECK(inside.shares == std::vector<trace::Share>{{1, 8, 8}, {3, 8, 8}});
  }
}

TEST_CASE("an exchange by one request is modelled, and other calls of MPI-4 are counted") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  if (mpi.abi == trace::MpiAbi::open_mpi && mpi.prefix.empty()) return;  // Open MPI 4 has none.
  const Workspace workspace{mpi};
  REQUIRE(workspace.untraced(mpi.compile("mpi4_calls.c", "a.out")).status == 0);
  CHECK(workspace.require_unchanged(mpi.launcher(2) + " ./a.out").out == "gathered 0 1\n");

  const trace::Trace whole = workspace.only_launch();
  check_that_ranks_agree(whole);
  CHECK(whole.ranks[0].totals.activity.sent_bytes == 5 * (12 + 8));
  CHECK(whole.ranks[0].totals.unmodelled_calls.contains("MPI_Gatherv_init"));
}

TEST_CASE("calls with large counts are modelled like their plain forms") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  if (mpi.abi == trace::MpiAbi::open_mpi) return;  // It has none.
  const Workspace workspace{mpi};
  REQUIRE(workspace.untraced(mpi.compile("large_counts.c", "a.out")).status == 0);
  // Some libraries themselves abort on a file view whose type has large counts.
  std::string command = mpi.launcher(2) + " ./a.out";
  if (workspace.untraced(command + " large-type").status == 0) command += " large-type";
  CHECK(workspace.require_unchanged(command).status == 0);

  const trace::Trace whole = workspace.only_launch();
  check_that_ranks_agree(whole);
  const trace::RankTrace& rank = whole.ranks[1];
  for (const char* call : {"MPI_Irecv_c", "MPI_Send_c", "MPI_Sendrecv_c", "MPI_Allreduce_c",
                           "MPI_Ialltoallv_c", "MPI_Gatherv_c", "MPI_File_write_all_c"}) {
    CAPTURE(call);
    CHECK(rank.totals.calls.at(call) == 1);
  }
  CHECK(sizes_of(events_of(rank, Operation::receive)) == Numbers{12, 20});
  CHECK(sizes_of(events_of(rank, Operation::allreduce)) == Numbers{28});
  CHECK(sizes_of(events_of(rank, Operation::gather)) == Numbers{8});
  CHECK(events_of(rank, Operation::alltoall).at(0).shares == std::vector<trace::Share>{{0, 4, 8}, {1, 8, 8}});
  const trace::FileAccess tile = events_of(rank, Operation::file_write).at(0).file;
  CHECK(Numbers{tile.offset, tile.block_bytes, tile.stride_bytes} == Numbers{32, 32, 64});
  CHECK(rank.totals.unmodelled_calls == Counts{{"MPI_Bcast_init_c", 1}});
}

TEST_CASE("all members name a communicator alike, however it was made") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const trace::Trace whole = Workspace{mpi}.trace_of(mpi.scenario("communicators", 4));
  check_that_ranks_agree(whole);

  const trace::RankTrace& rank = whole.ranks[0];
  CHECK(rank.communicators.size() == 12);
  const auto reversed = [](const trace::Communicator& made) { return made.members == std::vector{3, 0}; };
  CHECK(std::ranges::count_if(rank.communicators, reversed) == 3);
  CHECK(events_of(rank, Operation::neighbour_exchange).at(0).shares ==
        std::vector<trace::Share>{{1, 4, 0}, {3, 0, 4}});
  INFO("the barrier on the intercommunicator");
  CHECK(rank.totals.unmodelled_calls == Counts{{"MPI_Barrier", 1}});
}

TEST_CASE("one-sided calls are counted as unmodelled") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const trace::Trace whole = Workspace{mpi}.trace_of(mpi.scenario("one_sided"));
  CHECK(whole.ranks[0].totals.unmodelled_calls ==
        Counts{{"MPI_Put", 1}, {"MPI_Win_allocate", 1}, {"MPI_Win_fence", 2}, {"MPI_Win_free", 1}});
}

TEST_CASE("MPI-IO has its offsets and strides, and the library's own file calls are left out") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const trace::Trace whole = Workspace{mpi}.trace_of(mpi.scenario("mpi_files"));
  check_that_ranks_agree(whole);

  const trace::RankTrace& rank = whole.ranks[1];
  const std::vector<trace::Event> writes = events_of(rank, Operation::file_write);
  REQUIRE(sizes_of(writes) == Numbers{32, 256, 256});
  const trace::FileId id = events_of(whole.ranks[0], Operation::file_open).at(0).file.id;
  constexpr auto kAlone = trace::FileInterface::mpi_independent;
  constexpr auto kTogether = trace::FileInterface::mpi_collective;
  CHECK(writes[0].file == trace::FileAccess{id, kAlone, false, 32, 0, 0});
  CHECK(writes[1].file == trace::FileAccess{id, kTogether, false, 128, 64, 128});
  CHECK(writes[2].file == trace::FileAccess{id, kTogether, false, 640, 64, 128});
  CHECK(events_of(rank, Operation::file_read).at(0).file == trace::FileAccess{id, kAlone, false, 256, 0, 0});
  CHECK(events_of(rank, Operation::wait).size() == 2);
  CHECK(events_of(rank, Operation::file_sync).size() == 1);
  CHECK(events_of(rank, Operation::file_close).size() == 1);
}

TEST_CASE(
    "reads, writes and syncs of files are recorded, through descriptors and streams, but not of pipes") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const trace::RankTrace rank = Workspace{mpi}.trace_of(mpi.scenario("posix_files", 1)).ranks[0];
  const std::vector<trace::Event> writes = events_of(rank, Operation::file_write);
  REQUIRE(writes.size() > 2);
  CHECK(writes[0].bytes == 1000);
  CHECK(writes[0].synchronous);
  CHECK(writes[1].file.offset == 5000);
  CHECK(events_of(rank, Operation::file_read).at(0).file.offset == 1000);
  CHECK(events_of(rank, Operation::file_sync).size() == 1);

  INFO("2,000 lines make one event for each buffer");
  CHECK(writes.size() < 30);
  CHECK(writes.back().file.offset + writes.back().bytes == 85'536);
  CHECK(rank.totals.activity.written_bytes == 1200 + 85'536);
  CHECK(rank.totals.activity.read_bytes == 300 + 85'536);
}

TEST_CASE("LAMMPS computes the same under the tracer, and its ranks agree") {
  if (run("command -v lmp").status != 0) return cannot_run("LAMMPS is not installed");
  const Workspace workspace;
  const std::string input = shell_word(source_path("tests/tracer/programs/melt.in").string());
  const Finished finished =
      workspace.require_unchanged(mpirun(2) + " lmp -in " + input + " -screen none && cat energy");
  CHECK_THAT(finished.out, Catch::StartsWith("-"));

  const trace::Trace whole = workspace.only_launch();
  check_that_ranks_agree(whole);
  CHECK(whole.ranks[0].totals.calls.at("MPI_Send") > 100);
  CHECK(whole.ranks[0].totals.unmodelled_calls.empty());
}

}  // namespace skelcast::test
