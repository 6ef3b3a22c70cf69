// A replay runs under the job's own MPI and transports, but never under code that another user could have
// written.
#include <fmt/format.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <cstdlib>

#include "replayer/trust.hpp"
#include "skeleton/format.hpp"
#include "tests/replayer/examples.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test::job_mpi {
namespace {

using Catch::Contains;

/// A second installation of Open MPI in `site`, as a module would give it.
struct Site {
  Site() {
    REQUIRE(shell("mkdir -m 755 site && ldd $(which skelcast-survey) | awk '/libmpi.so|libopen-pal/ { print "
                  "$3 }' | "
                  "xargs install -t site")
                .status == 0);
  }

  [[nodiscard]] Finished shell(const std::string& command) const {
    return run(fmt::format("cd {}; {}", shell_word(directory.path().string()), command));
  }

  [[nodiscard]] trace::MpiSetup mpi() const {
    return {.library = directory / "site/libmpi.so.40", .library_path = {directory / "site"}};
  }

  /// The loader lists in loaded.* what each rank started.
  [[nodiscard]] Finished replay(const trace::MpiSetup& setup, const std::string& options = "",
                                const std::string& launcher_options = "") const {
    skeleton::Skeleton skeleton = every_operation(2);
    skeleton.mpi = setup;
    skeleton::write_skeleton(directory / "a.skel", skeleton);
    return shell(
        fmt::format("rm -f loaded.*; {} {} env LD_DEBUG=libs LD_DEBUG_OUTPUT=loaded skelcast-replay a.skel "
                    "-o result --budget 0.1 --deadline 200 {}",
                    mpirun(2), launcher_options, options));
  }

  [[nodiscard]] bool started(const std::string& library) const {
    return shell("grep -q 'calling init: .*" + library + "' loaded.*").status == 0;
  }

  TemporaryDirectory directory;
};

}  // namespace

TEST_CASE_METHOD(Site, "record notes the MPI that a module chose, and the transports") {
  const Finished recorded =
      shell(fmt::format("skelcast record -o a.skel -- {} --mca btl self,tcp env "
                        "LD_LIBRARY_PATH=/unused:$PWD/site {} clocked 0.02",
                        mpirun(2), shell_word(built_path("bench/programs/skelcast-shapes").string())));
  INFO(recorded.err);
  REQUIRE(recorded.status == 0);
  const trace::MpiSetup noted = skeleton::read_skeleton(directory / "a.skel").mpi;
  CHECK(noted.library == mpi().library);
  CHECK(noted.library_path == mpi().library_path);
  CHECK(noted.settings.at("OMPI_MCA_btl") == "self,tcp");
}

TEST_CASE_METHOD(Site, "record notes the transports that a user's own parameter file chose") {
  REQUIRE(
      shell(fmt::format("mkdir .openmpi && printf '# mine\\nbtl = self,tcp \\n' >.openmpi/mca-params.conf && "
                        "HOME=$PWD skelcast record -o a.skel -- {} {} clocked 0.02",
                        mpirun(2), shell_word(built_path("bench/programs/skelcast-shapes").string())))
          .status == 0);
  CHECK(skeleton::read_skeleton(directory / "a.skel").mpi.settings.at("OMPI_MCA_btl") == "self,tcp");
}

TEST_CASE_METHOD(Site, "a replay tells a relocated MPI where it is, unless others could write there") {
  const bool is_safe = GENERATE(true, false);
  REQUIRE(shell(fmt::format("mkdir -m 755 moved && mkdir -m {} moved/etc && ln -s /usr/lib /usr/share moved",
                            is_safe ? "755" : "777"))
              .status == 0);
  trace::MpiSetup moved = mpi();
  moved.settings = {{"OPAL_PREFIX", directory / "moved"}};
  REQUIRE(replay(moved).status == 0);
  CHECK(started("/moved/") == is_safe);
}

TEST_CASE_METHOD(Site, "a replay loads the job's MPI, unless told to use the system's") {
  REQUIRE(replay(mpi()).status == 0);
  CHECK(started("/site/libmpi"));
  CHECK(started("/site/libopen-pal"));

  REQUIRE(replay(mpi(), "--system-mpi").status == 0);
  CHECK_FALSE(started("/site/"));
}

TEST_CASE_METHOD(Site, "a replay takes the job's transports, unless its launcher names others") {
  const trace::MpiSetup over_tcp{.settings = {{"OMPI_MCA_btl", "self,tcp"}}};
  REQUIRE(replay(over_tcp).status == 0);
  CHECK(started("mca_btl_tcp"));
  CHECK_FALSE(started("mca_btl_vader"));

  REQUIRE(replay(over_tcp, "", "--mca btl self,vader").status == 0);
  CHECK(started("mca_btl_vader"));
}

TEST_CASE_METHOD(
    Site, "a replay refuses, in one line, an MPI that is missing or that another user could have written") {
  if (::geteuid() != 0) return cannot_run("giving a file away needs root");
  const auto [change, cause] = GENERATE(table<std::string, std::string>({
      {"chown games site/libmpi.so.40", "libmpi.so.40 belongs to user"},
      {"chmod o+w site", "other users can write"},
      {"rm site/libmpi.so.40", "No such file"},
  }));
  REQUIRE(shell(change).status == 0);
  const Finished finished = replay(mpi(), "", "--quiet");
  CHECK(finished.status == 1);
  CHECK_THAT(finished.err, Catch::Matches("skelcast-replay: the job's MPI[^\n]*\n") && Contains(cause));
  CHECK_FALSE(started("/site/"));
}

TEST_CASE_METHOD(Site, "a replay refuses a library that the job's MPI needs, unless its owner is trusted") {
  if (::geteuid() != 0) return cannot_run("giving a file away needs root");
  REQUIRE(shell("chown games site/libopen-pal*").status == 0);
  const Finished finished = replay(mpi());
  CHECK(finished.status == 1);
  CHECK_THAT(finished.err, Contains("libopen-pal") && Contains("not safe to load"));
  CHECK_FALSE(started("/site/"));

  CHECK(replay(mpi(), "--trust-user games").status == 0);
  CHECK(started("/site/libopen-pal"));
}

TEST_CASE_METHOD(Site, "a replay refuses a library that is named as MPICH, but lacks its symbols") {
  const trace::MpiSetup other{.library = mpi().library, .abi = trace::MpiAbi::mpich};
  const Finished finished = replay(other);
  CHECK(finished.status == 1);
  CHECK_THAT(finished.err, Contains("is no library of MPICH's ABI"));
  CHECK_FALSE(started("/site/"));
}

TEST_CASE("a path is trusted only if every directory and link on its way is") {
  const TemporaryDirectory top;
  output_of("cd " + shell_word(top.path().string()) +
            " && mkdir -m 755 safe && mkdir -m 777 open && mkdir -m 1777 sticky && mkdir -m 775 team && "
            "for each in *; do install -m 644 /dev/null $each/file; done && ln -s ../safe/file open/link && "
            "ln -s ../open/link safe/detour && ln -s $PWD/safe/file safe/link && ln -s loop safe/loop");
  const replayer::TrustedUsers trusted;
  for (const char* path : {"safe", "safe/file", "safe/link", "sticky/file", "safe/../safe/file"})
    CHECK(trusted.find_doubt(top / path) == std::nullopt);
  for (const char* path :
       {"open/file", "open/link", "safe/detour", "safe/loop", "sticky", "sticky/.", "team/file"}) {
    CAPTURE(path);
    CHECK(trusted.find_doubt(top / path));
  }
}

TEST_CASE("a launch under Open MPI 5 is recorded, and predicted under it") {
  const char* prefix = std::getenv("SKELCAST_TEST_CONDA");
  if (prefix == nullptr) return skip("SKELCAST_TEST_CONDA names no environment with Open MPI 5");
  const Site site;
  const std::string launcher = shell_word(prefix) + "/bin/mpirun --oversubscribe -np 2";
  const Finished finished = site.shell(fmt::format(
      "skelcast record -o a.skel -- {0} --mca btl self,sm env LD_LIBRARY_PATH={1}/lib {2} clocked 0.02 && "
      "skelcast predict a.skel -- {0} env LD_DEBUG=libs LD_DEBUG_OUTPUT=loaded",
      launcher, shell_word(prefix), shell_word(built_path("bench/programs/skelcast-shapes").string())));
  INFO(finished.err);
  CHECK(finished.status == 0);
  CHECK(site.started(std::string{prefix} + "/lib/libmpi"));
}

}  // namespace skelcast::test::job_mpi
