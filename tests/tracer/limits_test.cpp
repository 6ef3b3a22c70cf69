// The tracer fits inside a job's limits, and holds nothing that the program may want.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <sstream>

#include "tests/tracer/traced_run.hpp"

namespace skelcast::test {
namespace {

struct Footprint {
  explicit Footprint(const Finished& finished) {
    std::istringstream{finished.out.substr(finished.out.find('\n'))} >> resident_kib >> address_space_kib;
    REQUIRE(resident_kib > 0);
  }

  long resident_kib = 0;
  long address_space_kib = 0;
};

std::string with_fake_counters() {
  return "LD_PRELOAD=" + test_program("libfake_pmu.so") + " LD_LIBRARY_PATH=" + test_program("fake");
}

/// Opens the clock that the stand-in uses: a software event, of user space alone.
bool can_fake_counters(const Workspace& workspace) {
  const std::string opens_one =
      "perl -e '$event = pack(q(LLQx24Qx16), 1, 64, 1, 96); "
      "exit(syscall(298, $event, 0, -1, -1, 0) < 0)'";
  if (workspace.untraced(opens_one).status == 0) return true;
  skip("the kernel allows no perf events");
  return false;
}

}  // namespace

TEST_CASE("with its store and tables full the tracer adds under 8 MiB resident and 24 MiB of address space") {
  const Workspace workspace;
  const std::string command = "ulimit -Ss 262144 || true; " + scenario("footprint", 1);
  const Footprint untraced{workspace.untraced(command)};
  const Footprint traced{workspace.traced(command)};
  CHECK(traced.resident_kib - untraced.resident_kib <= 8 << 10);
  CHECK(traced.address_space_kib - untraced.address_space_kib <= 24 << 10);
  const trace::RankTrace rank = workspace.only_launch().ranks[0];
  CHECK(rank.header.flags.tables_overflowed);
  CHECK_FALSE(rank.header.flags.partial);
}

TEST_CASE("the tracer shrinks in a job that asked for little memory") {
  const Workspace workspace;
  const std::string command = "SLURM_MEM_PER_NODE=225 SCENARIO_MIB=200 " + scenario("fills_memory", 1);
  CHECK(workspace.require_unchanged(command).out == "fills_memory done\n");
  CHECK(workspace.only_launch().ranks[0].events.size() <= 2 * 10'240);
}

TEST_CASE("the tracer stays out when memory is tight") {
  const std::string limit =
      GENERATE("export SLURM_MEM_PER_NODE=200", "export SLURM_MEM_PER_CPU=100", "ulimit -d 131072");
  const Workspace workspace;
  CHECK(workspace.require_unchanged(limit + "; " + scenario("ring")).out == "ring done\n");
  CHECK_FALSE(exists(workspace.directory / "traces"));
}

TEST_CASE("the tracer stays out of a cgroup whose parent has little memory") {
  if (run("unshare -rm true").status != 0) return cannot_run("no mount namespace can be made");
  const auto [mebibytes, launches] = GENERATE(table<int, std::size_t>({{100, 0}, {1000, 1}}));
  const std::string inside =
      fmt::format("mount -t tmpfs groups /sys/fs/cgroup && echo {} > /sys/fs/cgroup/memory.max && {}",
                  mebibytes << 20, scenario("ring", 1));
  const Workspace workspace;
  CHECK(workspace.traced("unshare -rm bash -c " + shell_word(inside)).out == "ring done\n");
  CHECK(workspace.launches().size() == launches);
}

TEST_CASE("a program keeps the address space that it needs under a limit") {
  const std::string command = "ulimit -v 1048576; SCENARIO_MIB=760 " + scenario("reserves_memory", 1);
  CHECK(Workspace{}.require_unchanged(command).out == "reserves_memory done\n");
}

TEST_CASE("a write from a signal handler takes next to nothing more of the handler's stack") {
  const Workspace workspace;
  CHECK(workspace.require_unchanged(scenario("signal_stack", 1)).out == "signal_stack done\n");
  CHECK(workspace.launches().size() == 1);
}

TEST_CASE("a program that loads PAPI late still counts, on a node whose counters the tracer reads") {
  const Workspace workspace;
  if (!can_fake_counters(workspace)) return;
  CHECK(workspace.traced(scenario("late_papi", 1), with_fake_counters()).out ==
        "added 0, started 0\nlate_papi done\n");
  CHECK(workspace.only_launch().ranks[0].header.counter_source == trace::CounterSource::kernel);
}

TEST_CASE("the kernel's counters are read until someone else needs the hardware") {
  const Workspace workspace;
  if (!can_fake_counters(workspace)) return;
  const bool contended = GENERATE(false, true);
  const trace::Trace whole = workspace.trace_of(
      scenario("phases", 1), with_fake_counters() + (contended ? " FAKE_PMU_CONTENDED=1" : ""));
  const trace::Compute work = events_of(whole.ranks[0], trace::Operation::barrier).at(1).compute;
  CHECK(whole.ranks[0].header.counter_source == trace::CounterSource::kernel);
  CHECK((contended ? work.counters == trace::Counters{} : work.counters.cycles >= 250'000'000));
}

}  // namespace skelcast::test
