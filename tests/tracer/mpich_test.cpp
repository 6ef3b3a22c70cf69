// The ways into a program of MPICH's ABI, and the programs that they leave alone.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <cstdlib>

#include "core/mpich/programs.hpp"
#include "tests/support/trace_files.hpp"
#include "tests/tracer/traced_run.hpp"

namespace skelcast::test {
namespace {

using core::mpich::kProxyPreload;
using core::mpich::kRankPreload;

std::string own_library(const std::string& name) {
  return shell_word(built_path("lib/skelcast/" + name).string());
}

/// What the SPANK plugin would preload into a command, or "nothing".
std::string preload_of(const std::string& command, const char* library_path = nullptr) {
  core::mpich::FilePath program{};
  if (!core::mpich::find_program(command.c_str(), std::getenv("PATH"), program)) return "nothing";
  const char* library = core::mpich::preload_for(program, library_path);
  return library == nullptr ? "nothing" : library;
}

}  // namespace

TEST_CASE("only a program that will load MPICH's ABI, or Hydra's proxy, is given a preload") {
  const std::filesystem::path programs = built_path("tests/tracer/programs");
  CHECK(preload_of(programs / "scenarios-mpich") == kRankPreload);
  CHECK(preload_of("hydra_pmi_proxy") == kProxyPreload);
  for (const char* other : {"scenarios", "ring-openmpi-MPIF_H", "looks_for_mpi", "missing", "."})
    CHECK(preload_of(programs / other) == "nothing");
  for (const char* other : {"bash", "ldd", "mpirun.mpich", "/dev/null", ""})
    CHECK(preload_of(other) == "nothing");

  const Workspace workspace;
  const std::string change =
      GENERATE(std::string{"chmod u+s a.out"}, std::string{"truncate -s 3000 a.out"},
               std::string{"truncate -s 0 a.out"}, kMpich.compile("mpi4_calls.c -fsanitize=address", "a.out"),
               kMpich.compile("mpi4_calls.c -Wl,--dynamic-linker,/opt/ld.so", "a.out"));
  CAPTURE(change);
  REQUIRE(workspace.untraced("cp " + kMpich.scenarios() + " a.out && " + change).status == 0);
  CHECK(preload_of(workspace.directory / "a.out") == "nothing");
}

TEST_CASE("the ABI is told by the symbols of the library that would be loaded, and not by its name") {
  const Workspace workspace;
  workspace.directory.write("stubs.c", "int MPI_Init(void) { return 0; }");
  workspace.directory.write("main.c", "int MPI_Init(void); int main(void) { return MPI_Init(); }");
  REQUIRE(
      workspace
          .untraced("mkdir stubs real && cc -shared stubs.c -o stubs/libvendor.so && cp stubs/libvendor.so "
                    "stubs/libmpich.so.12 && cc main.c -Lstubs -lvendor && ln -s " +
                    shell_word(kMpich.library()) + " real/libvendor.so")
          .status == 0);
  const std::filesystem::path stubs = workspace.directory / "stubs";
  CHECK(preload_of(workspace.directory / "a.out", (workspace.directory / "real").c_str()) == kRankPreload);
  CHECK(preload_of(workspace.directory / "a.out", stubs.c_str()) == "nothing");
  CHECK(preload_of(built_path("tests/tracer/programs/scenarios-mpich"), stubs.c_str()) == "nothing");
}

TEST_CASE("a preload that Skelcast adds leaves the variable as the user had it") {
  const std::string own = own_library(GENERATE(kRankPreload, kProxyPreload));
  const auto seen = [](const std::string& list) {
    return run("LD_PRELOAD=" + list + " env | grep ^LD_PRELOAD=").out;
  };
  CHECK(seen(own).empty());
  CHECK(seen(":" + own) == "LD_PRELOAD=\n");
  CHECK(seen("libm.so.6:" + own) == "LD_PRELOAD=libm.so.6\n");
}

TEST_CASE("each launch of one command has a trace of its own, also behind a script") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const Workspace workspace{mpi};
  const std::string launch = mpi.launcher(2) + " sh -c " + shell_word(mpi.scenarios() + " ring; true");
  REQUIRE(workspace.traced(launch + " && " + launch).status == 0);
  REQUIRE(workspace.launches().size() == 2);
  for (const auto& each : workspace.launches()) check_that_ranks_agree(trace::read_launch(each));
}

TEST_CASE("another tool stays in front of the tracer under MPICH") {
  const Workspace workspace;
  REQUIRE(workspace.untraced(kMpich.compile("other_tool.c -D_GNU_SOURCE -shared -fPIC", "tool.so")).status ==
          0);
  const std::string ours = shell_word(preload_path());
  const std::string order = GENERATE(true, false) ? "$PWD/tool.so:" + ours : ours + ":$PWD/tool.so";
  const Finished finished =
      workspace.untraced(fmt::format("SKELCAST_TRACE_DIR=traces {} env LD_PRELOAD={} {} ring 2>&1",
                                     kMpich.launcher(2), order, kMpich.scenarios()));
  CHECK(finished.out == "ring done\nthe other tool saw 10 sends and 10 reductions\n");
  CHECK(workspace.only_launch().ranks[0].totals.calls.at("MPI_Send") == 10);
}

TEST_CASE("a launch is recorded, and is replayed under the MPI and the settings that it had") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  const Workspace workspace;
  const Finished recorded =
      workspace.untraced("MPIR_CVAR_NOLOCAL=0 skelcast record -o a.skel -- " + mpi.scenario("phases"));
  INFO(recorded.err);
  REQUIRE(recorded.status == 0);
  const std::string shown = workspace.untraced("skelcast show --json a.skel").out;
  CHECK_THAT(shown, Catch::Contains(fmt::format(R"("mpi_abi": "{}")", name_of(mpi.abi))) &&
                        Catch::Contains("MPIR_CVAR_NOLOCAL"));

  // Not `predict`, which may abstain on a busy machine.
  const Finished replayed = workspace.untraced(mpi.launcher(2) +
                                               " env LD_DEBUG=libs LD_DEBUG_OUTPUT=loaded skelcast-replay "
                                               "a.skel -o result --budget 0.1 --deadline 200");
  INFO(replayed.err);
  REQUIRE(replayed.status == 0);
  const std::filesystem::path library = mpi.library();
  const std::string started = mpi.prefix.empty() ? library.filename() : library;
  CHECK(workspace.untraced("grep -q 'calling init: .*'" + shell_word(started) + " loaded.*").status == 0);
}

}  // namespace skelcast::test
