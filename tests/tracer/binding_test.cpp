// The tracer gets into a process only where there is an MPI, and sees just the calls that are bound to it.
#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/tracer/traced_run.hpp"

namespace skelcast::test {

TEST_CASE("a program that looks for MPI finds none, even when the way in for tracing by hand is preloaded") {
  const std::string variables = GENERATE(std::string{}, by_hand());
  CHECK(Workspace{}.traced(test_program("looks_for_mpi"), variables).out == "weak: none\ndlsym: none\n");
}

TEST_CASE("a serial library keeps its own MPI stubs beside a traced MPI") {
  if (run("/usr/bin/python3 -c 'import mpi4py'").status != 0) return cannot_run("mpi4py is not installed");
  const Workspace workspace;
  const std::string script = shell_word(source_path("tests/tracer/programs/beside_stubs.py").string());
  const std::string command =
      fmt::format("{} /usr/bin/python3 {} {}", mpirun(2), script, test_program("libserial_library.so"));
  CHECK(workspace.require_unchanged(command).out == "parallel 2 serial 42\n");
  CHECK(workspace.only_launch().ranks[0].totals.calls.at("MPI_Allreduce") == 1);
}

TEST_CASE("calls that were bound at the start, without a PLT, are traced") {
  const trace::Trace whole =
      Workspace{}.trace_of(mpirun(2) + " " + test_program("scenarios-no-plt") + " ring");
  CHECK(whole.ranks[0].totals.calls.at("MPI_Send") == 10);
  check_that_ranks_agree(whole);
}

TEST_CASE("Open MPI's own list of its components does not change") {
  CHECK_THAT(Workspace{}.require_unchanged("ompi_info").out, Catch::Contains("MCA pml"));
}

TEST_CASE("components that a user adds are still found") {
  const Workspace workspace;
  // Open MPI says that it cannot load this only if it has looked there.
  workspace.directory.write("mca_coll_own.so", "");
  const std::string way = GENERATE("export OMPI_MCA_mca_base_component_path=SYSTEM_DEFAULT:$PWD",
                                   "export HOME=$PWD; mkdir -p .openmpi; echo mca_base_component_path = "
                                   "SYSTEM_DEFAULT:$PWD > .openmpi/mca-params.conf");
  const std::string command = way + "; " + scenario("ring", 1);
  REQUIRE_THAT(workspace.untraced(command).err, Catch::Contains("mca_coll_own"));
  CHECK_THAT(workspace.traced(command).err, Catch::Contains("mca_coll_own"));
}

TEST_CASE("a launch is traced by hand with the preload, beside another tool before it or after it") {
  const std::string tool = test_program("libother_tool.so");
  const std::string ours = shell_word(preload_path());
  const std::string order = GENERATE(true, false) ? tool + ":" + ours : ours + ":" + tool;
  const Workspace workspace;
  const Finished finished = workspace.untraced(
      fmt::format("LD_PRELOAD={} SKELCAST_TRACE_DIR=traces {} 2>&1", order, scenario("ring")));
  CHECK(finished.out == "ring done\nthe other tool saw 10 sends and 10 reductions\n");

  const trace::RankTrace rank = workspace.only_launch().ranks[0];
  for (const char* call : {"MPI_Send", "MPI_Allreduce", "MPI_Irecv"}) CHECK(rank.totals.calls.at(call) == 10);
}

TEST_CASE("a trace names the MPI library and the transport settings, and no other variable") {
  const trace::Trace whole = Workspace{}.trace_of(
      scenario("ring"),
      "OMPI_MCA_btl=self,tcp UCX_TLS=tcp UCX_LOG_FILE=log UCX_MODULE_DIR=/tmp OMPI_MCA_pml_base_verbose=0");
  const trace::MpiSetup& mpi = whole.ranks[0].header.mpi;
  CHECK(std::filesystem::equivalent(mpi.library, output_of("ldd " + test_program("scenarios") +
                                                           " | awk '/libmpi.so/ { printf \"%s\", $3 }'")));
  CHECK(mpi.settings == std::map<std::string, std::string>{{"OMPI_MCA_btl", "self,tcp"},
                                                           {"OMPI_MCA_mpi_yield_when_idle", "1"},
                                                           {"UCX_TLS", "tcp"}});
}

}  // namespace skelcast::test
