// The Surveyor against a scripted Slurm, for the failures that a real one cannot be made to have on cue.
// tests/cluster has the survey on a real one.
#include "daemon/survey/surveyor.hpp"

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "core/files.hpp"
#include "core/format_error.hpp"
#include "core/hostlist.hpp"
#include "tests/clustering/planted.hpp"
#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::test {
namespace {

using namespace std::chrono_literals;

/// Runs each job within one step, by writing the report that the planted cluster would give.
class ScriptedSlurm : public slurm::SlurmClient {
 public:
  ScriptedSlurm() {
    planted.add(3, {});
    planted.add(3, {.speed = 0.5});
    cluster.now = core::Instant{1000h};
    cluster.partitions.push_back({.name = "batch", .up = true});
    for (const auto& entry : planted.nodes) add_node(entry.first);
    settings.spool_dir = spool.path();
  }

  void add_node(const std::string& name) {
    cluster.nodes.push_back({.name = name, .cpus = 4, .usable = true, .idle = true});
    cluster.partitions[0].nodes.push_back(name);
  }

  core::SlurmNode& node(const std::string& name) {
    return *std::ranges::find(cluster.nodes, name, &core::SlurmNode::name);
  }

  void run_jobs() {
    for (core::SlurmJob& job : cluster.jobs) {
      if (job.state != core::JobState::running) continue;
      const slurm::OwnJob& request = submitted.at(core::raw(job.id) - 1);
      if (std::ranges::count(request.nodes, hanging) > 0) continue;
      job.state = core::JobState::ended;
      if (std::ranges::count(request.nodes, failing) == 0) write_report(request);
    }
  }

  void step(daemon::Surveyor& surveyor) {
    run_jobs();
    cluster.now += 5s;
    surveyor.tick(cluster, settings);
  }

  /// Returns the classes' hostlists once the survey has nothing left to do.
  std::string settle(daemon::Surveyor& surveyor) {
    cluster.now += 10s;
    step(surveyor);
    for (int steps = 0; steps < 500 && surveyor.under_way(); ++steps) step(surveyor);
    REQUIRE_FALSE(surveyor.under_way());
    return hostlists(surveyor.classes());
  }

  [[nodiscard]] std::ptrdiff_t jobs_on(const std::string& name) const {
    return std::ranges::count_if(submitted,
                                 [&](const auto& job) { return std::ranges::count(job.nodes, name) > 0; });
  }

  core::JobId submit(const slurm::OwnJob& job) override {
    if (refuses) throw slurm::SlurmError("Invalid account");
    submitted.push_back(job);
    const core::JobId id{static_cast<std::uint32_t>(submitted.size())};
    cluster.jobs.push_back(
        {.id = id, .mark = core::JobMark{.role = job.role}, .state = core::JobState::running});
    return id;
  }

  void cancel(core::JobId id) override {
    std::ranges::find(cluster.jobs, id, &core::SlurmJob::id)->state = core::JobState::ended;
    ++cancelled;
  }

  core::SlurmConfiguration configuration() override { return {}; }
  core::ClusterState state() override { return cluster; }
  std::optional<core::SlurmJob> job(core::JobId) override { return {}; }
  std::string script(core::JobId) override { return {}; }
  void change(core::JobId, const slurm::JobChange&) override { FAIL("the survey changed a job"); }
  void reserve(const core::SlurmReservation&) override { FAIL("the survey reserved nodes"); }
  void release(const std::string&) override { FAIL("the survey released a reservation"); }
  [[nodiscard]] std::uint64_t calls_made() const override { return submitted.size(); }

  TemporaryDirectory spool;
  PlantedCluster planted;
  core::ClusterState cluster;
  core::Settings settings;
  std::vector<slurm::OwnJob> submitted;
  std::string failing;
  std::string hanging;
  bool refuses = false;
  int cancelled = 0;

 private:
  void write_report(const slurm::OwnJob& job) {
    static const std::string topology = output_of("lstopo-no-graphics --of xml -i 'pack:1 core:4 pu:1'");
    const auto verb = std::ranges::find_if(
        job.arguments, [](const auto& word) { return word == "node" || word == "links"; });
    core::SurveyReport report;
    if (*verb == "node") report = {topology, planted.measure(job.nodes.front()), {}};
    for (auto end = verb + 2; end != job.arguments.end(); end += 2) {
      report.links.push_back({end[0], end[1], planted.measure(clustering::NodePair{end[0], end[1]})});
    }
    core::replace_file(verb[1], core::encode_survey_report(report));
  }
};

TEST_CASE("a survey settles on the classes, leaves nothing behind, and then submits no more") {
  ScriptedSlurm slurm;
  slurm.settings.survey_parallel = 2;
  daemon::Surveyor surveyor(slurm, std::nullopt);
  slurm.step(surveyor);
  CHECK(slurm.submitted.size() == 2);
  slurm.step(surveyor);
  CHECK(surveyor.classes().empty());

  CHECK(slurm.settle(surveyor) == "n[1-3] n[4-6]");
  CHECK(surveyor.classes()[0].rates.between_nodes.bytes_per_second == 1.2e10);
  CHECK(std::filesystem::is_empty(slurm.spool.path()));
  const std::size_t jobs = slurm.submitted.size();
  slurm.settle(surveyor);
  CHECK(slurm.submitted.size() == jobs);
}

TEST_CASE("a node that is powered down, busy or planned for a job is left alone until it is free") {
  ScriptedSlurm slurm;
  slurm.node("n1").usable = slurm.node("n1").idle = false;
  slurm.node("n2").idle = false;
  slurm.cluster.jobs.push_back(
      {.id = core::JobId{900}, .eligible = true, .start = slurm.cluster.now + 1min, .nodes = "n4"});
  daemon::Surveyor surveyor(slurm, std::nullopt);
  slurm.settle(surveyor);
  CHECK(slurm.jobs_on("n1") + slurm.jobs_on("n2") + slurm.jobs_on("n4") == 0);
  CHECK(core::compress_hostlist(surveyor.unclassified()) == "n[1-2,4]");

  slurm.node("n2").idle = true;
  slurm.cluster.jobs.front().state = core::JobState::ended;
  CHECK(slurm.settle(surveyor) == "n[2-3] n[4-6]");
}

TEST_CASE("a survey job gives way to a job that arrives for its nodes") {
  ScriptedSlurm slurm;
  slurm.hanging = "n1";
  daemon::Surveyor surveyor(slurm, std::nullopt);
  slurm.step(surveyor);
  slurm.step(surveyor);
  REQUIRE(slurm.cancelled == 0);
  slurm.cluster.jobs.push_back(
      {.id = core::JobId{900}, .partitions = "long,batch", .eligible = true, .submitted = slurm.cluster.now});
  slurm.step(surveyor);
  CHECK(slurm.cancelled == 1);
}

TEST_CASE("nothing is surveyed when Skelcast is off, or outside its partitions") {
  ScriptedSlurm slurm;
  if (GENERATE(true, false)) {
    slurm.settings.mode = core::Mode::off;
  } else {
    slurm.settings.partitions = {"long"};
  }
  daemon::Surveyor surveyor(slurm, std::nullopt);
  CHECK(slurm.settle(surveyor).empty());
  CHECK(slurm.submitted.empty());
}

TEST_CASE(
    "a node that fails or hangs during a survey does not hold up the others, and is tried again later") {
  ScriptedSlurm slurm;
  (GENERATE(true, false) ? slurm.failing : slurm.hanging) = "n2";
  daemon::Surveyor surveyor(slurm, std::nullopt);
  CHECK(slurm.settle(surveyor) == "n[1,3] n[4-6]");
  CHECK(slurm.jobs_on("n2") <= 3);

  slurm.failing = slurm.hanging = "";
  slurm.cluster.now += 10min;
  CHECK(slurm.settle(surveyor) == "n[1-3] n[4-6]");
}

TEST_CASE("a node that dies while links are measured costs the others nothing") {
  ScriptedSlurm slurm;
  daemon::Surveyor surveyor(slurm, std::nullopt);
  slurm.step(surveyor);
  slurm.step(surveyor);
  slurm.failing = "n1";
  CHECK(slurm.settle(surveyor) == "n[1-3] n[4-6]");
  CHECK(surveyor.classes()[1].rates.between_nodes.bytes_per_second == 1.2e10);
}

TEST_CASE("a Slurm that refuses survey jobs is not asked for ever") {
  ScriptedSlurm slurm;
  slurm.refuses = true;
  daemon::Surveyor surveyor(slurm, std::nullopt);
  CHECK(slurm.settle(surveyor).empty());
  CHECK(std::filesystem::is_empty(slurm.spool.path()));
}

TEST_CASE("a node is measured again after a reboot, a new one is added, and a removed one is forgotten") {
  ScriptedSlurm slurm;
  daemon::Surveyor surveyor(slurm, std::nullopt);
  slurm.settle(surveyor);
  slurm.planted.nodes.at("n1").speed = 0.5;
  CHECK(slurm.settle(surveyor) == "n[1-3] n[4-6]");

  slurm.node("n1").booted = slurm.cluster.now;
  slurm.planted.add(1, {});
  slurm.add_node("n7");
  std::erase_if(slurm.cluster.nodes, [](const auto& node) { return node.name == "n6"; });
  CHECK(slurm.settle(surveyor) == "n[2-3,7] n[1,4-5]");
}

TEST_CASE("a survey on request sees a change, which begins a generation") {
  ScriptedSlurm slurm;
  daemon::Surveyor surveyor(slurm, std::nullopt);
  slurm.settle(surveyor);
  for (const char* node : {"n4", "n5", "n6"}) slurm.planted.nodes.at(node).speed = 0.25;
  surveyor.survey_again();
  CHECK(surveyor.under_way());
  CHECK(slurm.settle(surveyor) == "n[1-3] n[4-6]");
  CHECK(surveyor.classes()[0].generation == 1);
  CHECK(surveyor.classes()[1].generation == 2);
  CHECK_THROWS_WITH(surveyor.survey_again({"n9"}), Catch::Contains("no node n9"));
}

TEST_CASE("a restart keeps the classes and pins, and measures nothing again") {
  ScriptedSlurm slurm;
  daemon::Surveyor before(slurm, std::nullopt);
  slurm.settle(before);
  before.pin({"n6"}, "spare");
  const std::size_t jobs = slurm.submitted.size();

  daemon::Surveyor after(slurm, before.take_unsaved_state());
  CHECK(after.classes() == before.classes());
  CHECK(slurm.settle(after) == "n[1-3] n[4-5] n6");
  CHECK(slurm.submitted.size() == jobs);
}

TEST_CASE("a restart cancels the jobs of the daemon before, and survives a damaged state") {
  ScriptedSlurm slurm;
  slurm.hanging = "n1";
  daemon::Surveyor before(slurm, std::nullopt);
  slurm.step(before);
  slurm.run_jobs();

  daemon::Surveyor after(slurm, "not a state");
  slurm.step(after);
  CHECK(slurm.cancelled == 1);
  slurm.hanging = "";
  CHECK(slurm.settle(after) == "n[1-3] n[4-6]");
}

TEST_CASE("a survey state of version 1 is still read") {
  const std::string bytes = core::read_file(source_path("tests/clustering/fixtures/state-v1"), 1 << 20);
  const daemon::survey::State state = daemon::survey::decode_state(bytes);
  CHECK(hostlists(state.catalogue.published()) == "n[1-3] n[4-5] n6");
  CHECK(state.pins == clustering::Pins{{"n6", "spare"}});
  CHECK(clustering::classify(state.measurements, state.pins, state.catalogue).last_id == 3);
  CHECK(daemon::survey::decode_state(daemon::survey::encode_state(state)) == state);
  CHECK_THROWS_AS(daemon::survey::decode_state(bytes.substr(0, bytes.size() - 1)), core::FormatError);
}

}  // namespace
}  // namespace skelcast::test
