// skelcast record and skelcast predict, on real MPI programs.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "skeleton/format.hpp"
#include "skeleton/replay/reference.hpp"
#include "tests/replayer/examples.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test::commands {

using Catch::Contains;

std::string shape(std::string_view arguments) {
  return fmt::format("{} {}", shell_word(built_path("bench/programs/skelcast-shapes").string()), arguments);
}

struct Folder {
  [[nodiscard]] Finished shell(const std::string& command) const {
    return run(fmt::format("cd {}; {}", shell_word(directory.path().string()), command));
  }

  [[nodiscard]] bool has_reference() const {
    return skeleton::replay::reference_of(skeleton::read_skeleton(directory / "a.skel")).has_value();
  }

  TemporaryDirectory directory;
};

TEST_CASE_METHOD(Folder, "a recorded launch is predicted and leaves only its skeleton behind") {
  const auto [ranks, program] =
      GENERATE(table<int, std::string>({{2, "tiles 0.05"}, {4, "clocked 0.02"}, {8, "independent 0.02"}}));
  const Finished recorded =
      shell(fmt::format("skelcast record -o a.skel -- {} {}", mpirun(ranks), shape(program)));
  INFO(recorded.err);
  REQUIRE(recorded.status == 0);
  CHECK_THAT(recorded.out, Catch::Matches("[a-z]+ checksum [^ ]+\n"));

  const Finished predicted = shell("skelcast predict --json a.skel -- " + mpirun(ranks));
  INFO(predicted.err);
  REQUIRE(predicted.status == 0);
  const auto answer = nlohmann::json::parse(predicted.out);
  CHECK(answer["low_seconds"] > 0);
  CHECK(answer["low_seconds"] < answer["predicted_seconds"]);
  CHECK(answer["predicted_seconds"] < answer["high_seconds"]);
  CHECK(answer["probe_seconds"] > 0);
  CHECK(shell("ls -A").out == "a.skel\n");
}

TEST_CASE_METHOD(Folder, "record passes on a script's exit status and keeps its output off the JSON") {
  directory.write("job.sh", fmt::format("{} {}\nexit 7\n", mpirun(2), shape("clocked 0.02")));
  const Finished recorded =
      shell(fmt::format("skelcast record --json -o a.skel --launcher '{}' -- bash job.sh", mpirun(2)));
  CHECK(recorded.status == 7);
  CHECK(nlohmann::json::parse(recorded.out)["ranks"] == 2);
  CHECK_THAT(recorded.err, Contains("clocked checksum"));
  CHECK(has_reference());
}

TEST_CASE_METHOD(Folder, "record works when the launcher preloads another tool") {
  directory.write("tool.c",
                  "#include <mpi.h>\n#include <stdio.h>\n"
                  "int MPI_Finalize(void) { puts(\"the tool ran\"); return PMPI_Finalize(); }\n");
  REQUIRE(shell("mpicc.openmpi -shared -fPIC tool.c -o tool.so").status == 0);
  const Finished recorded = shell(fmt::format("skelcast record -o a.skel -- {} -x LD_PRELOAD=$PWD/tool.so {}",
                                              mpirun(2), shape("clocked 0.02")));
  INFO(recorded.err);
  REQUIRE(recorded.status == 0);
  CHECK_THAT(recorded.out, Contains("the tool ran"));
  CHECK(has_reference());
}

TEST_CASE_METHOD(Folder, "record says why there is no skeleton") {
  const auto [arguments, status, cause] = GENERATE(table<std::string, int, std::string>({
      {"-o a.skel -- no-such-launcher", 1, "cannot run no-such-launcher"},
      {"-o missing/a.skel -- touch ran", 1, "cannot write"},
      {"-o . -- touch ran", 1, "is a directory"},
      {"-o a.skel", 2, "LAUNCH"},
  }));
  const Finished finished = shell("skelcast record " + arguments);
  CHECK(finished.status == status);
  CHECK_THAT(finished.err, Contains(cause));
  CHECK(shell("ls -A").out.empty());
}

TEST_CASE_METHOD(Folder, "predict says why there is no prediction") {
  auto skeleton = every_operation(2);
  skeleton::write_skeleton(directory / "bare.skel", skeleton);
  skeleton::replay::attach_reference(skeleton, replay_on({}, skeleton));
  skeleton::write_skeleton(directory / "a.skel", skeleton);
  directory.write("text.skel", "not a skeleton");

  const auto [arguments, status, cause] = GENERATE(table<std::string, int, std::string>({
      {"missing.skel", 1, "missing.skel"},
      {"text.skel", 1, "text.skel"},
      {"bare.skel", 1, "no reference replay"},
      {"a.skel -- false", 1, "under `false` ended with status 1"},
      {"a.skel --deadline 0", 2, "--deadline"},
      {"a.skel --scratch missing", 2, "not a directory"},
  }));
  const Finished finished = shell("skelcast predict " + arguments);
  CHECK(finished.status == status);
  CHECK_THAT(finished.err, Contains(cause));
  CHECK(finished.out.empty());
}

}  // namespace skelcast::test::commands
