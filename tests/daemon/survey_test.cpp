// The survey, through the failures that a real Slurm cannot be made to have on cue.

#include <catch2/catch.hpp>

#include "core/files.hpp"
#include "core/format_error.hpp"
#include "core/hostlist.hpp"
#include "tests/daemon/memory/site.hpp"

namespace skelcast::test::surveys {

using namespace std::chrono_literals;

struct Site : MemorySite {
  Site() : MemorySite(0, 3) {
    slurm.add_nodes(3, 0.5);
    slurm.scripts["wide"] = {1min};
  }

  [[nodiscard]] std::ptrdiff_t jobs_on(const std::string& name) const {
    return std::ranges::count_if(
        slurm.site_jobs, [&](const auto& job) { return std::ranges::count(job.second.nodes, name) > 0; });
  }
};

TEST_CASE_METHOD(Site, "a survey settles on the classes, leaves nothing behind, and then submits no more") {
  slurm.settings().survey_parallel = 2;
  step();
  CHECK(slurm.site_jobs.size() == 2);
  CHECK(daemon->nodes().classes.empty());

  CHECK(survey() == "n[1-3] n[4-6]");
  CHECK(daemon->nodes().classes[0].rates.between_nodes.bytes_per_second == 1.2e10);
  CHECK(worker.staged.empty());
  const std::size_t jobs = slurm.site_jobs.size();
  survey();
  CHECK(slurm.site_jobs.size() == jobs);
}

TEST_CASE_METHOD(Site, "a node that is down or busy is left alone until it is free") {
  slurm.node("n1").usable = slurm.node("n1").idle = false;
  slurm.node("n2").idle = false;
  survey();
  CHECK(jobs_on("n1") + jobs_on("n2") == 0);
  CHECK(core::compress_hostlist(daemon->nodes().unclassified) == "n[1-2]");

  slurm.node("n2").idle = true;
  CHECK(survey() == "n[2-3] n[4-6]");
}

TEST_CASE_METHOD(Site, "a survey job gives way to a job that arrives for its nodes") {
  slurm.hanging_node = "n1";
  step();
  step();
  REQUIRE(slurm.cancelled.empty());
  slurm.sbatch(request_of(kAnn, 6), "wide");
  step();
  CHECK(slurm.cancelled.size() == 1);
}

TEST_CASE_METHOD(Site, "nothing is surveyed when Skelcast is off, or outside its partitions") {
  if (GENERATE(true, false)) {
    slurm.settings().mode = core::Mode::off;
  } else {
    slurm.settings().partitions = {"long"};
  }
  CHECK(survey().empty());
  CHECK(slurm.site_jobs.empty());
}

TEST_CASE_METHOD(
    Site,
    "a node that fails or hangs during a survey does not hold up the others, and is tried again later") {
  (GENERATE(true, false) ? worker.failing_node : slurm.hanging_node) = "n2";
  CHECK(survey() == "n[1,3] n[4-6]");
  CHECK(jobs_on("n2") <= 3);

  worker.failing_node = slurm.hanging_node = "";
  run_for(10min);
  CHECK(survey() == "n[1-3] n[4-6]");
}

TEST_CASE_METHOD(Site, "a node that dies while links are measured costs the others nothing") {
  step();
  step();
  worker.failing_node = "n1";
  CHECK(survey() == "n[1-3] n[4-6]");
  CHECK(daemon->nodes().classes[1].rates.between_nodes.bytes_per_second == 1.2e10);
}

TEST_CASE_METHOD(Site, "a Slurm that refuses survey jobs is not asked for ever") {
  slurm.refused_call = "submit";
  CHECK(survey().empty());
  CHECK(worker.staged.empty());
  CHECK_THAT(daemon->health().trouble, Catch::Contains("submit was refused"));
}

TEST_CASE_METHOD(
    Site, "a node is measured again after a reboot, a new one is added, and a removed one is forgotten") {
  survey();
  slurm.planted.nodes.at("n1").speed = 0.5;
  CHECK(survey() == "n[1-3] n[4-6]");

  slurm.node("n1").booted = slurm.cluster.now;
  slurm.add_nodes(1, 1);
  std::erase_if(slurm.cluster.nodes, [](const auto& node) { return node.name == "n6"; });
  CHECK(survey() == "n[2-3,7] n[1,4-5]");
}

TEST_CASE_METHOD(Site, "a survey on request sees a change, which begins a generation") {
  survey();
  for (const char* node : {"n4", "n5", "n6"}) slurm.planted.nodes.at(node).speed = 0.25;
  daemon->survey_again({});
  CHECK(daemon->nodes().surveying);
  CHECK(survey() == "n[1-3] n[4-6]");
  CHECK(daemon->nodes().classes[0].generation == 1);
  CHECK(daemon->nodes().classes[1].generation == 2);
  CHECK_THROWS_WITH(daemon->survey_again({"n9"}), Catch::Contains("no node n9"));
}

TEST_CASE_METHOD(Site, "a restart keeps the classes and pins, and measures nothing again") {
  survey();
  daemon->pin({"n6"}, "spare");
  const std::size_t jobs = slurm.site_jobs.size();

  const std::vector<core::NodeClass> before = daemon->nodes().classes;
  restart();
  CHECK(daemon->nodes().classes == before);
  CHECK(survey() == "n[1-3] n[4-5] n6");
  CHECK(slurm.site_jobs.size() == jobs);
}

TEST_CASE_METHOD(Site,
                 "a restart cancels the jobs of the daemon before, and keeps the pins of a damaged state") {
  slurm.hanging_node = "n1";
  step();
  daemon->pin({"n6"}, "spare");

  cache.put_state("survey", "not a state");
  restart();
  step();
  CHECK(slurm.cancelled.size() == 1);
  slurm.hanging_node = "";
  CHECK_THAT(survey(), Catch::Contains("n[1-3]") && Catch::Contains("n[4-5]"));
}

TEST_CASE("a survey state of version 1 is still read") {
  const std::string bytes = core::read_file(source_path("tests/daemon/fixtures/survey-state-1"), 1 << 20);
  const daemon::survey::State state = daemon::survey::decode_state(bytes);
  CHECK(hostlists(state.catalogue.published()) == "n[1-3] n[4-5] n6");
  CHECK(state.pins == clustering::Pins{{"n6", "spare"}});
  CHECK(clustering::classify(state.measurements, state.pins, state.catalogue).last_id == 3);
  CHECK(daemon::survey::decode_state(daemon::survey::encode_state(state)) == state);
  CHECK_THROWS_AS(daemon::survey::decode_state(bytes.substr(0, bytes.size() - 1)), core::FormatError);
}

}  // namespace skelcast::test::surveys
