// skelcast-courier, with a shell in the place of the SPANK plugin and of the ranks.
#include <fmt/format.h>
#include <unistd.h>

#include <catch2/catch.hpp>

#include "tests/tracer/traced_run.hpp"

namespace skelcast::test {
namespace {

/// The courier of `node` lives for as long as `step` runs.
std::string with_courier(const std::string& node, const std::string& step) {
  return fmt::format(
      "{{ mkdir -p {0}/traces; {1}; }} | SKELCAST_DESTINATION=$PWD/traces skelcast-courier $(id -u) $(id -g) "
      "$PWD/{0}/traces",
      node, step);
}

std::string copy_from_fixture(const std::string& files, const std::string& node) {
  return fmt::format("install -D -t {}/traces/launch {}/{}", node,
                     shell_word(source_path("tests/tracer/fixtures/messages-v1").string()), files);
}

}  // namespace

TEST_CASE("a step without a launch leaves nothing in the spool or on the node") {
  const Workspace workspace;
  CHECK(workspace.untraced(with_courier("n1", "true") + " && ls -A").out.empty());
  CHECK(trace::has_arrived(workspace.directory / "traces"));
}

TEST_CASE("a trace has arrived only when every node has brought its files") {
  const Workspace workspace;
  REQUIRE(workspace.untraced(with_courier("n1", copy_from_fixture("{progress,rank-0.trace}", "n1"))).status ==
          0);
  CHECK_FALSE(trace::has_arrived(workspace.directory / "traces"));

  REQUIRE(workspace.untraced(with_courier("n2", copy_from_fixture("rank-1.trace", "n2"))).status == 0);
  CHECK(trace::has_arrived(workspace.directory / "traces"));
  check_that_ranks_agree(workspace.only_launch());
  CHECK(workspace.untraced("ls -A; stat -c %a traces").out == "traces\n700\n");
}

TEST_CASE("files reach the spool while the step runs, and are not final before it ends") {
  const Workspace workspace;
  const std::string step =
      copy_from_fixture("*", "n1") +
      "; until [ -e traces/launch/rank-1.trace ]; do sleep 0.05; done; cp -a traces meanwhile";
  REQUIRE(workspace.untraced(with_courier("n1", step)).status == 0);
  CHECK(trace::read_progress(workspace.directory / "meanwhile/launch"));
  CHECK_FALSE(trace::has_arrived(workspace.directory / "meanwhile"));
  CHECK(trace::has_arrived(workspace.directory / "traces"));
}

TEST_CASE("rank 0's start reaches the other nodes, whose ranks correct their clocks by it") {
  const Workspace workspace;
  const std::string first = with_courier("n1", "mkdir n1/traces/launch; echo 7 n1 > n1/traces/launch/start");
  const std::string second = with_courier(
      "n2", "mkdir n2/traces/launch; until cp n2/traces/launch/start seen 2>/dev/null; do sleep 0.05; done");
  CHECK(workspace.untraced(first + "; " + second + "; cat seen").out == "7 n1\n");
}

TEST_CASE("the courier leaves the job's cgroup, and works as the job's owner") {
  if (::geteuid() != 0) return cannot_run("making a cgroup needs root");
  const Workspace workspace;
  // A cgroup can be removed only when it is empty, which is what Slurm waits for.
  const Finished finished = workspace.untraced(copy_from_fixture("*", "n1") + R"(
    chown -R nobody .
    group=$(ls -d /sys/fs/cgroup/freezer 2>/dev/null || echo /sys/fs/cgroup)/job_skelcast-test-$$
    mkdir $group || exit
    { until [ -e traces/launch/progress ]; do sleep 0.05; done; rmdir $group && echo empty >&2; } |
      (echo $BASHPID > $group/cgroup.procs; SKELCAST_DESTINATION=$PWD/traces exec skelcast-courier $(id -u nobody) $(id -g nobody) $PWD/n1/traces)
    stat -c %U traces traces/launch/progress)");
  CHECK(finished.err == "empty\n");
  CHECK(finished.out == "nobody\nnobody\n");
}

TEST_CASE("the courier writes through no link that stands where the job's directory should be") {
  const Workspace workspace;
  const Finished finished = workspace.untraced("mkdir other; ln -s other traces; " +
                                               with_courier("n1", copy_from_fixture("*", "n1")));
  CHECK_THAT(finished.err, Catch::Contains("cannot open"));
  CHECK(is_empty(workspace.directory / "other"));
  CHECK_FALSE(exists(workspace.directory / "n1"));
}

}  // namespace skelcast::test
