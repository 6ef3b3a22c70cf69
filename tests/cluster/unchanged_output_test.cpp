// Many kinds of program, in one job on stock Slurm and in one with Skelcast, print and return the same.
// SKELCAST_TEST_CONDA adds the kinds that need a conda-forge environment with openmpi=5 and
// sysroot_linux-64=2.28.

#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <cstdlib>
#include <map>

#include "core/files.hpp"
#include "tests/cluster/harness/cluster.hpp"
#include "trace/reader.hpp"

namespace skelcast::test::unchanged_output {
namespace {

namespace fs = std::filesystem;

const std::string kNodes = "--node n1,cpus=2 --node n2,cpus=2 --node n3,cpus=2";

struct Outcome {
  std::string out;
  std::string err;
  std::string status;
};

struct Job {
  core::JobId id;
  std::map<std::string, Outcome> kinds;
};

bool has_compilers() {
  const bool has_all =
      run("which musl-gcc go mpicc.mpich mpifort.openmpi && gcc -m32 -print-file-name=crt1.o | grep /")
          .status == 0;
  if (!has_all) cannot_run("the compilers of scripts/lib/packages.sh are not all installed");
  return has_all;
}

void build_programs_in(const fs::path& directory) {
  const char* conda = std::getenv("SKELCAST_TEST_CONDA");
  output_of(fmt::format("cd {} && {} {} {}", shell_word(directory.string()),
                        shell_word(source_path("tests/cluster/unchanged_output/build.sh").string()),
                        shell_word(built_path("tests/tracer/programs").string()),
                        shell_word(conda == nullptr ? "" : conda)));
}

/// n3 keeps the SPANK plugin, and loses all else.
void take_tracer_from_n3(const Cluster& cluster) {
  cluster.control("run --host n3 bash -c " +
                  shell_word("cp \"$0\"/spank_skelcast.so /run && mount -t tmpfs -o mode=755 bare \"$0\" && "
                             "cp /run/spank_skelcast.so \"$0\"") +
                  " " + shell_word((cluster.path("prefix") / "lib/skelcast").string()));
}

Job run_every_kind(const Cluster& cluster, const fs::path& programs) {
  Job job{cluster.submit("-N3 -n6 -t10", fmt::format("{} {}", shell_word((programs / "kinds.sh").string()),
                                                     shell_word(cluster.path("prefix").string())))};
  REQUIRE(cluster.wait_for_end(job.id).at("JobState") == "COMPLETED");
  for (const fs::directory_entry& entry : fs::directory_iterator{cluster.directory() / "results"}) {
    if (entry.path().extension() != ".status") continue;
    const auto read = [&entry](const char* extension) {
      return core::read_file(fs::path{entry.path()}.replace_extension(extension), 1 << 20);
    };
    job.kinds[entry.path().stem()] = {read(".out"), read(".err"), read(".status")};
  }
  return job;
}

/// So that two runs that failed alike do not pass.
std::string status_meant_for(const std::string& kind) {
  const std::map<std::string, std::string> failing{
      {"shell", "3\n"}, {"crash", "139\n"}, {"traced-exit-status", "42\n"}};
  return failing.contains(kind) ? failing.at(kind) : "0\n";
}

}  // namespace

TEST_CASE("every kind of program prints and returns the same with Skelcast as on stock Slurm") {
  if (!can_run_clusters() || !has_compilers()) return;
  const TemporaryDirectory programs;
  build_programs_in(programs.path());
  const Job stock = run_every_kind(Cluster::start("--stock " + kNodes), programs.path());

  const Cluster cluster = Cluster::start("--set mode=shadow " + kNodes);
  take_tracer_from_n3(cluster);
  // The daemon would remove the trace once it had read it, and its last snapshot outlives it.
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  cluster.control("kill skelcastd");
  const Job watched = run_every_kind(cluster, programs.path());

  REQUIRE(stock.kinds.size() >= 30);
  std::size_t traced_kinds = 0;
  for (const auto& [kind, expected] : stock.kinds) {
    INFO(kind << ": " << expected.err);
    const Outcome& actual = watched.kinds.at(kind);
    CHECK(expected.status == status_meant_for(kind));
    CHECK(actual.status == expected.status);
    CHECK(actual.out == expected.out);
    CHECK(actual.err == expected.err);
    traced_kinds += kind.starts_with("traced-") ? 1 : 0;
  }

  const fs::path traces = output_of(
      fmt::format("printf %s {}/trace.{}.*", shell_word(cluster.path("spool").string()), text(watched.id)));
  wait_until("the traces arrive", [&] { return trace::has_arrived(traces); });
  CHECK(trace::list_launches(traces).size() == traced_kinds);
}

}  // namespace skelcast::test::unchanged_output
