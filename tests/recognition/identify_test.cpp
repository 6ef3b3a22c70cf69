#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::cli {
namespace {

nlohmann::json identified(const test::TemporaryDirectory& directory, const std::string& arguments) {
  return nlohmann::json::parse(
      test::output_of("cd " + directory.path().string() + " && skelcast identify --json " + arguments));
}

}  // namespace

TEST_CASE("identify gives a script and its --wrap the same work") {
  const test::TemporaryDirectory directory;
  directory.write("job.sh", "#!/bin/bash\n#SBATCH -n 4\nsrun lmp -in a.in -var n 5\n");
  const nlohmann::json seen = identified(directory, "job.sh");
  CHECK(seen["programs"] == nlohmann::json{"lmp"});
  CHECK(seen["leave_alone"].is_null());
  CHECK(seen["parameters"]["n"] == 5);
  CHECK(seen["work"] == identified(directory, "--wrap 'srun lmp -in a.in -var n 5'")["work"]);
  CHECK(seen["work"] != identified(directory, "job.sh --uid 4242")["work"]);
  CHECK(seen["work"] != identified(directory, "job.sh -D /")["work"]);
  CHECK(identified(directory, "job.sh --time-min 5")["leave_alone"].is_string());
  CHECK(identified(directory, "job.sh --env LD_PRELOAD=x.so")["action"] == "observe_no_preload");
}

TEST_CASE("identify takes the script's arguments and variables into account") {
  const test::TemporaryDirectory directory;
  directory.write("job.sh", "#!/bin/bash\nsrun ./a $1 $MESH\n");
  const nlohmann::json work = identified(directory, "job.sh wing")["work"];
  CHECK(work != identified(directory, "job.sh hull")["work"]);
  CHECK(work != identified(directory, "job.sh wing --env MESH=fine")["work"]);
  CHECK(work == identified(directory, "job.sh wing --env OTHER=fine")["work"]);
}

TEST_CASE("identify runs nothing and shows no secret") {
  const test::TemporaryDirectory directory;
  directory.write("job.sh",
                  "#!/bin/bash\nexport TOKEN=hunter2\nx=$(touch ran) `touch ran`\neval touch ran > ran\n"
                  "srun ./up --password hunter2 --data a.txt\n");
  CHECK_THAT(identified(directory, "job.sh").dump(), !Catch::Contains("hunter2"));
  CHECK_FALSE(std::filesystem::exists(directory / "ran"));
}

TEST_CASE("identify names DOS line ends, a missing file and wrong usage") {
  const test::TemporaryDirectory directory;
  directory.write("dos.sh", "#!/bin/bash\r\nsrun ./a\r\n");
  CHECK_THAT(identified(directory, "dos.sh")["leave_alone"], Catch::Contains("CRLF"));
  const test::Finished missing = test::run("skelcast identify " + (directory / "none.sh").string());
  CHECK(missing.status == 1);
  CHECK_THAT(missing.err, Catch::Contains("none.sh"));
  CHECK(test::run("skelcast identify").status == 2);
}

}  // namespace skelcast::cli
