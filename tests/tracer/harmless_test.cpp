// Whatever happens, the job's output and exit status are what they would be without the tracer.
#include <unistd.h>

#include <catch2/catch.hpp>

#include "tests/tracer/traced_run.hpp"

namespace skelcast::test {

TEST_CASE("a process that uses no MPI runs unchanged and leaves nothing") {
  const Workspace workspace;
  const Finished finished = workspace.require_unchanged(
      "bash -c 'seq 5000 > numbers; sort -rn numbers | head -1; awk \"BEGIN { print 1.5 }\"; cat missing; "
      "exit 3'");
  CHECK(finished.out == "5000\n1.5\n");
  CHECK(finished.status == 3);
  CHECK_FALSE(exists(workspace.directory / "traces"));
}

TEST_CASE("an AddressSanitizer build starts, and is traced") {
  const Workspace workspace;
  // Open MPI itself leaks. Without address randomisation, because older runtimes fail at random with it.
  const std::string command = "ASAN_OPTIONS=detect_leaks=0 " + mpirun(2) + " setarch -R " +
                              test_program("scenarios-asan") + " messages";
  CHECK(workspace.require_unchanged(command, GENERATE(std::string{}, by_hand())).out == "messages done\n");
  check_that_ranks_agree(workspace.only_launch());
}

TEST_CASE("children of fork and system run unchanged, and stay out of their parent's trace") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const Workspace workspace{mpi};
  CHECK(workspace.require_unchanged(mpi.scenario("children", 1)).out == "from a shell\nchildren done\n");
  const trace::Trace whole = workspace.only_launch();
  check_that_ranks_agree(whole);
  CHECK(whole.ranks[0].totals.calls.at("MPI_Send") == 20);
  CHECK(whole.ranks[0].totals.activity.written_bytes == 0);
}

TEST_CASE("the tracer keeps its memory off the program's heap") {
  const Workspace workspace;
  const auto untraced = std::stoll(workspace.untraced(scenario("heap", 1)).out);
  const auto traced = std::stoll(workspace.traced(scenario("heap", 1)).out);
  // The dynamic loader takes a little.
  CHECK(traced - untraced < 256 << 10);
  CHECK(workspace.launches().size() == 1);
}

TEST_CASE("threads may be in MPI at once, and every call is counted") {
  const Workspace workspace;
  CHECK(workspace.require_unchanged(scenario("threads", 1)).out == "threads done\n");
  const trace::RankTrace rank = workspace.only_launch().ranks[0];
  CHECK(rank.totals.calls.at("MPI_Isend") == 2000);
  CHECK(events_of(rank, trace::Operation::send).size() == 2004);
  CHECK(rank.totals.calls.at("MPI_Waitall") == 2000);
}

TEST_CASE("a thread can be cancelled inside a traced call") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  CHECK(Workspace{mpi}.require_unchanged(mpi.scenario("cancellation", 1)).out == "cancellation done\n");
}

TEST_CASE("calls that fail return their errors, and later calls are still traced") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const Workspace workspace{mpi};
  CHECK(workspace.require_unchanged(mpi.scenario("errors")).out == "errors done\n");
  const trace::RankTrace rank = workspace.only_launch().ranks[0];
  CHECK(rank.totals.unmodelled_calls.at("MPI_Send") == 2);
  CHECK(events_of(rank, trace::Operation::receive).size() == 10);
}

TEST_CASE("a job keeps its own exit status") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const Workspace workspace{mpi};
  CHECK(workspace.traced(mpi.scenario("ring", 1), "SCENARIO_STATUS=42").status == 42);
  CHECK_FALSE(workspace.only_launch().ranks[0].header.flags.partial);
}

TEST_CASE("MPI_Abort ends the job with its code, and leaves a partial trace") {
  const Workspace workspace;
  CHECK(workspace.require_unchanged(scenario("aborts") + " 2>/dev/null").status == 5);
  const trace::RankTrace rank = trace::read_rank(workspace.launches().at(0), 0);
  CHECK(rank.header.flags.partial);
  CHECK(events_of(rank, trace::Operation::send).size() == 10);
}

TEST_CASE("a running job shows its progress, and when it is killed leaves a usable trace marked partial") {
  const Workspace workspace;
  const std::string each_rank = "echo $$ >> pids; exec " + test_program("scenarios") + " endless";
  const std::string until_rewritten =
      "for rank in 0 1; do until find traces -name rank-$rank.trace -newer mark 2>/dev/null | grep -q .; "
      "do sleep 0.05; done; done";
  const Finished killed = workspace.traced("{ " + mpirun(2) + " sh -c " + shell_word(each_rank) +
                                           " & }; for round in 1 2; do touch mark; " + until_rewritten +
                                           "; done; xargs kill -KILL < pids; wait $!");
  CHECK(killed.status == 137);

  for (const trace::RankTrace& rank : workspace.only_launch().ranks) {
    CHECK(rank.header.flags.partial);
    CHECK_FALSE(events_of(rank, trace::Operation::receive).empty());
    CHECK(rank.kept.at(0).end <= rank.header.end);
  }
  CHECK(trace::read_progress(workspace.launches().at(0)).value().totals.activity.sent_bytes > 0);
}

TEST_CASE("a trace directory that cannot be made is no concern of the job's") {
  const Workspace workspace;
  workspace.directory.write("traces", "a file is in the way");
  const std::string place = GENERATE("$PWD/traces", "/proc/skelcast");
  CHECK(workspace.traced(scenario("ring", 1) + " 2>&1", "SKELCAST_TRACE_DIR=" + place).out == "ring done\n");
}

TEST_CASE("a trace directory that is a link, or another user's, is refused") {
  const Workspace workspace;
  const bool link = GENERATE(true, false);
  if (!link && geteuid() != 0) return;
  const std::string prepare =
      link ? "mkdir elsewhere && ln -s elsewhere traces" : "install -d -m 777 -o nobody traces";
  CHECK(workspace.traced(prepare + " && " + scenario("ring", 1) + " 2>&1").out == "ring done\n");
  CHECK(is_empty(workspace.directory / "traces"));
}

TEST_CASE("a full spool is no concern of the job's") {
  if (run("unshare -rm true").status != 0) return cannot_run("no mount namespace can be made");
  const Workspace workspace;
  const std::string inside = "mkdir traces && mount -t tmpfs -o size=16k spool traces && " +
                             scenario("flood") + " 2>&1; echo $?; find traces -name 'rank-*'";
  CHECK(workspace.traced("unshare -rm bash -c " + shell_word(inside)).out == "flood done\n0\n");
}

TEST_CASE("more events or requests than there is room for are no concern of the job's") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const Workspace workspace{mpi};
  CHECK(workspace.require_unchanged(mpi.scenario("many_requests", 1), "SKELCAST_TRACE_EVENTS=1").status == 0);
  const trace::RankTrace rank = workspace.only_launch().ranks[0];
  CHECK(rank.header.flags.tables_overflowed);
  CHECK(rank.totals.calls.at("MPI_Irecv") == 20'000);
  CHECK(rank.events.size() <= 2 * 2048);
}

TEST_CASE("nonsense in the tracer's variables takes the defaults") {
  const std::string nonsense = GENERATE("-5", "'%n %s 1e999'", "99999999999999999999999");
  const Workspace workspace;
  const Finished finished =
      workspace.traced(scenario("ring", 1) + " 2>&1",
                       "SKELCAST_TRACE_EVENTS=" + nonsense + " SKELCAST_TRACE_COUNTERS=" + nonsense);
  CHECK(finished.out == "ring done\n");
  check_that_ranks_agree(workspace.only_launch());
}

TEST_CASE("a launch in which only some ranks are traced finishes, and its trace is refused by rank") {
  const Workspace workspace;
  const std::string untraced_rank =
      " : -np 1 env -u SKELCAST_TRACE_DIR " + test_program("scenarios") + " ring";
  CHECK(workspace.traced(scenario("ring", 1) + untraced_rank + " 2>&1").out == "ring done\n");
  CHECK_THROWS_WITH(workspace.only_launch(), Catch::Contains("rank 1") && Catch::Contains("is missing"));
}

}  // namespace skelcast::test
