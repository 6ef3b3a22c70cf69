#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "core/files.hpp"
#include "skeleton/format.hpp"
#include "tests/skeleton/examples.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::skeleton {
namespace {

using Catch::Contains;

struct ShownSkeleton {
  test::TemporaryDirectory directory;
  Skeleton skeleton = stencil_skeleton({.extents = {4, 3, 1}});

  [[nodiscard]] test::Finished show(const std::string& arguments) const {
    write_skeleton(directory / "job.skel", skeleton);
    return test::run("cd " + test::shell_word(directory.path().string()) + " && skelcast show " + arguments);
  }
};

}  // namespace

TEST_CASE_METHOD(ShownSkeleton, "show prints the pattern and the loops of the program") {
  CHECK_THAT(show("job.skel").out, Contains("2-D stencil on a periodic 4 x 3 grid") &&
                                       Contains("repeat 10 times:") && Contains("MPI_Isend to y-1") &&
                                       Contains("32.0 KiB"));
}

TEST_CASE_METHOD(ShownSkeleton, "show --json is one document with ranks, time, calls and warnings") {
  skeleton.totals.calls = {{"MPI_Send", 812}};
  const auto document = nlohmann::json::parse(show("job.skel --json").out);
  CHECK(document["ranks"] == 12);
  CHECK(document["traced_seconds"].get<double>() == Approx(0.42).epsilon(0.05));
  CHECK(document["calls"] == nlohmann::json{{"MPI_Send", 812}});
  CHECK(document["warnings"] == nlohmann::json::array());
  CHECK(show("job.skel -nP").out == "MPI_Send|812\n");
}

TEST_CASE_METHOD(ShownSkeleton, "names from the traced job stay text in a terminal, in JSON and on a page") {
  const std::string name = "<script>\x1b[2J\xff{}";
  skeleton.identity.program = skeleton.program.statements.back().call = name;
  skeleton.totals.calls[name] = 1000;
  skeleton.warnings.push_back({Doubt::partial_trace, name});

  CHECK_THAT(show("job.skel --html page.html").out, Contains("<script>?[2J") && !Contains("\x1b"));
  CHECK(nlohmann::json::accept(show("job.skel --json").out));
  CHECK_THAT(core::read_file(directory / "page.html", 1 << 24),
             !Contains("<script") && Contains("&#60;script&#62;"));
}

TEST_CASE_METHOD(ShownSkeleton,
                 "the page's matrix has a cell for each neighbour and none for ranks that never talk") {
  skeleton = stencil_skeleton({.extents = {4, 3, 1}}, 5);
  REQUIRE(show("job.skel --html page.html").status == 0);
  CHECK_THAT(core::read_file(directory / "page.html", 1 << 24),
             Contains(">0 to 4: 160 KiB<") && !Contains(">0 to 5:"));
}

TEST_CASE_METHOD(ShownSkeleton, "show fails, naming the file, on what is not a skeleton") {
  directory.write("notes.txt", "not a skeleton\n");
  const std::string name = GENERATE("notes.txt", "absent.skel");
  const test::Finished finished = show(name + " --json");
  CHECK(finished.status == 1);
  CHECK(finished.out.empty());
  CHECK_THAT(finished.err, Contains(name));
}

TEST_CASE_METHOD(ShownSkeleton, "show does not write its page over the skeleton") {
  CHECK(show("job.skel --html ./job.skel").status == 2);
  CHECK(read_skeleton(directory / "job.skel") == skeleton);
}

}  // namespace skelcast::skeleton
