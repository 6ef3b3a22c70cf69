// No function of MPI that communicates can go unseen, and the tracer's libraries bring nothing else with
// them.
#include <catch2/catch.hpp>
#include <iterator>
#include <regex>
#include <set>
#include <sstream>

#include "tests/tracer/traced_run.hpp"

namespace skelcast::test {
namespace {

std::set<std::string> words_printed_by(const std::string& command) {
  std::istringstream output{output_of(command)};
  return {std::istream_iterator<std::string>{output}, {}};
}

std::string tracer_library(trace::MpiAbi abi) {
  return shell_word(
      built_path("lib/skelcast/libskelcast-tracer-" + std::string{name_of(abi)} + ".so").string());
}

std::set<std::string> exported_by(const std::string& library) {
  return words_printed_by("nm -D --defined-only --format=just-symbols " + library);
}

std::set<std::string> needed_by(const std::string& library) {
  return words_printed_by("objdump -p " + library +
                          " | awk '$1 == \"NEEDED\" && $2 !~ /^ld-linux/ { print $2 }'");
}

/// Functions that involve no other process. A new one fails the test until it is placed.
bool is_local(const std::string& name) {
  static const std::regex local{
      "PMPIX?_("
      "(T|Type|Group|Info|Op|Status|Error|Errhandler|Add_error|Attr|Keyval|Grequest)_.*|(Pack|Unpack).*|"
      ".*_(c2f|f2c|errhandler|keyval|attr|get_name|set_name)|"
      "Get_(address|count|elements|elements_x|library_version|processor_name|version)|"
      "Comm_(compare|get_info|set_info|get_parent|group|rank|remote_group|remote_size|size|test_inter)|"
      "Cart_(coords|get|map|rank|shift)|Cartdim_get|Dims_create|Topo_test|"
      "Graph_(get|map)|Graphdims_get|(Dist_g|G)raph_neighbors(_count)?|"
      "File_(delete|get_.*)|Register_datarep|Win_(attach|detach|get_group|get_info|shared_query)|"
      "Alloc_mem|Free_mem|Buffer_attach|Open_port|Close_port|Reduce_local|Test_cancelled|"
      "Session_(get|set)_.*|Address|Init|Init_thread|Initialized|Finalized|Is_thread_main|Query_thread|"
      "Pcontrol|Wtick|Wtime|(Abi|Aint|Async|Remove_error|Delete_error)_.*|.*_(fromint|toint|attach_buffer|"
      "errhandler_x)|"
      "Get_hw_resource_info|Query_.*_support|Request_is_complete|(Start|Stop)_progress_thread|Stream_(create|"
      "free|progress)|"
      "Comm_(ack_failed|failure_.*|get_failed|get_stream|is_revoked|test_threadcomm)|Win_(get|set)_notify.*)("
      "_c)?"};
  return std::regex_match(name, local);
}

}  // namespace

TEST_CASE("every function of the MPI library that communicates is modelled or counted") {
  SKELCAST_FOR_EVERY_MPI(mpi);
  // A wrapper's name is compiled in as a template argument only when the wrapper is installed.
  const std::set<std::string> wrapped =
      words_printed_by("readelf -p .rodata " + tracer_library(mpi.abi) + " | grep -aoE 'PMPIX?_[A-Za-z_]+'");
  const std::regex function{"PMPIX?_[A-Z][a-z].*"};
  const std::set<std::string> exported = exported_by(shell_word(mpi.library()));
  REQUIRE(exported.contains("PMPI_Send"));
  std::vector<std::string> unplaced;
  for (const std::string& name : exported) {
    if (std::regex_match(name, function) && !is_local(name) && !wrapped.contains(name))
      unplaced.push_back(name);
  }
  CAPTURE(unplaced);
  CHECK(unplaced.empty());
}

TEST_CASE("the ways in need no library, and the tracer only MPI and the unwinder") {
  CHECK(needed_by(shell_word(preload_path())).empty());
  CHECK(needed_by(shell_word(built_path("lib/skelcast/openmpi/mca_hook_skelcast.so").string())).empty());
  CHECK(needed_by(tracer_library(trace::MpiAbi::open_mpi)) ==
        std::set<std::string>{"libc.so.6", "libgcc_s.so.1", "libmpi.so.40"});
  CHECK(needed_by(tracer_library(trace::MpiAbi::mpich)) ==
        std::set<std::string>{"libc.so.6", "libgcc_s.so.1"});
}

TEST_CASE("the tracer calls nothing that hands it memory from the program's heap") {
  const std::regex allocating{
      "(malloc|calloc|realloc|free|aligned_alloc|posix_memalign|getcwd|strn?dup|v?asprintf|getline|getdelim|"
      "(fd)?opendir)@.*"};
  const std::string library = tracer_library(GENERATE(trace::MpiAbi::open_mpi, trace::MpiAbi::mpich));
  for (const std::string& name : words_printed_by("nm -D -u --format=just-symbols " + library)) {
    CAPTURE(name);
    CHECK_FALSE(std::regex_match(name, allocating));
  }
}

}  // namespace skelcast::test
