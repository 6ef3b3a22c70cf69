// When the daemon narrows, ranks and promotes a job, and when it must not.

#include <catch2/catch.hpp>

#include "core/job/own_names.hpp"
#include "daemon/steering/journal.hpp"
#include "daemon/stored_state.hpp"
#include "slurm/undo.hpp"
#include "tests/daemon/memory/site.hpp"

namespace skelcast::test::steering {

using namespace std::chrono_literals;

/// Ann's solver is known, and is best on the fast nodes.
struct Site : MemorySite {
  Site() {
    slurm.scripts = {{"solver", {0s, 60s}}, {"long", {10h}}};
    survey();
    for (int count = 0; count < 6; ++count) run(request_of(kAnn), "solver");
  }

  core::JobId held(const core::JobRequest& request = request_of(kAnn)) {
    const core::JobId id = slurm.sbatch(request, "solver");
    slurm.at(id).waits_for = core::Wait::release;
    run_for(10s);
    return id;
  }

  /// Some nodes are busy for half an hour, and a job waits for all six.
  void block_a_job(std::uint32_t busy_nodes) {
    slurm.sbatch(request_of(kBo, busy_nodes, 30min), "long");
    step();
    slurm.settings().max_bonus = 0s;
    slurm.sbatch(request_of(kBo, 6), "long");
    run_for(10s);
  }

  /// Returns a job that fits before the blocked one only by its time.
  core::JobId open_a_gap(std::uint32_t busy_nodes = 5) {
    block_a_job(busy_nodes);
    const core::JobId id = slurm.sbatch(request_of(kAnn), "solver");
    run_for(15s);
    return id;
  }
};

TEST_CASE_METHOD(Site, "a known job is placed on an idle cluster, without waiting out its deferral") {
  const core::JobId id = slurm.sbatch(request_of(kAnn), "solver");
  step();
  CHECK(slurm.at(id).nodes == "n4");
  CHECK(slurm.at(id).start == slurm.at(id).submitted);
}

TEST_CASE_METHOD(Site, "a job is not placed on inputs that have changed, or cannot be read") {
  const bool while_it_waits = GENERATE(false, true);
  const core::JobId waiting = while_it_waits ? held() : core::JobId{};
  if (while_it_waits) REQUIRE(slurm.at(waiting).narrowed());
  slurm.decks[{kAnn, "solver"}] = GENERATE(Deck{.length = 9}, Deck{.readable = false});
  const core::JobId id = while_it_waits ? waiting : held();
  run_for(1min);
  CHECK(slurm.at(id).excluded_nodes.empty());
}

TEST_CASE_METHOD(Site, "inputs that have never run to their end are no ground for a promotion") {
  for (const double length : {1.01, 1.02, 1.03, 1.04, 1.05, 1.06, 1.07, 1.08}) {
    slurm.decks[{kAnn, "solver"}].length = length;
    run(request_of(kAnn), "solver");
  }
  slurm.decks[{kAnn, "solver"}].length = 50;
  slurm.cancel(held());
  const core::JobId id = open_a_gap();
  CHECK_FALSE(record(id).predictions.empty());
  CHECK(slurm.at(id).state == core::JobState::pending);
}

TEST_CASE_METHOD(Site, "a job whose deferral has passed unnoticed still gets the update that wakes Slurm") {
  const core::JobId id = slurm.sbatch(request_of(kAnn), "solver");
  slurm.decks[{kAnn, "solver"}].readable = false;
  slurm.advance(5s);
  int updates = 0;
  slurm.on_change = [&](const core::SlurmJob& job, const slurm::JobChange&) {
    updates += job.id == id ? 1 : 0;
  };
  step();
  CHECK(updates == 1);
}

TEST_CASE_METHOD(Site, "a job whose owner leaves a choice to Slurm is not placed") {
  core::JobRequest request = request_of(kAnn);
  SECTION("--time-min") { request.has_time_min = true; }
  SECTION("--prefer") { request.prefers_features = true; }
  SECTION("--ntasks-per-core") { request.has_layout_demands = true; }
  SECTION("MaxCPUsPerNode") { slurm.cluster.partitions[0].limits_cpus_per_node = true; }
  SECTION("a node that may be deleted") { slurm.node("n1").dynamic = true; }
  CHECK(slurm.at(held(request)).excluded_nodes.empty());
}

TEST_CASE_METHOD(Site, "a job that Slurm cannot run where it was sent is widened for good") {
  const core::JobId id = held();
  REQUIRE(slurm.at(id).narrowed());
  slurm.at(id).waits_for = core::Wait::suitable_nodes;
  step();
  slurm.at(id).waits_for = core::Wait::release;
  run_for(1min);
  CHECK(slurm.at(id).excluded_nodes.empty());
}

TEST_CASE_METHOD(Site, "a job's exclusions name no node outside its own partition") {
  std::erase(slurm.cluster.partitions[0].nodes, "n1");
  CHECK(slurm.at(held()).excluded_nodes == "n[2-3]");
}

TEST_CASE_METHOD(Site, "a waiting job is moved only a few times, however often its best class changes") {
  const core::JobId id = held();
  std::uint32_t moves = 0;
  slurm.on_change = [&](const core::SlurmJob& job, const slurm::JobChange& change) {
    moves += job.id == id && change.excluded_nodes ? 1 : 0;
  };
  for (int round = 0; round < 5; ++round) {
    for (const char* others : {"n[1-3]", "n[4-6]"}) {
      core::JobRequest request = request_of(kBo, 3, 11h);
      request.excluded_nodes = others;
      const core::JobId in_the_way = slurm.sbatch(request, "long");
      run_for(1min);
      slurm.cancel(in_the_way);
    }
  }
  CHECK(moves > 0);
  CHECK(moves <= scheduling::kMaxMoves);
}

TEST_CASE_METHOD(Site, "undo needs no mark, and names a job that the plugin was quicker to restore") {
  core::JobRequest request = request_of(kAnn);
  request.excluded_nodes = "n6";
  const core::JobId id = held(request);
  REQUIRE(slurm.at(id).excluded_nodes == "n[1-3,6]");
  REQUIRE(slurm.at(id).site_factor > 0);
  slurm.at(id).admin_comment = "ticket 1234";
  slurm.at(id).set_mark({});
  if (GENERATE(false, true)) slurm.before_call = [&] { slurm.follow_snapshot(); };

  CHECK(slurm::undo(slurm, slurm.conf).restored == std::vector{id});
  CHECK(slurm.at(id).excluded_nodes == "n6");
  CHECK(slurm.at(id).site_factor == 0);
  CHECK(slurm.at(id).admin_comment == "ticket 1234");
}

TEST_CASE_METHOD(Site, "time on hold earns no credit") {
  slurm.conf.age_weight = 0;
  const core::JobId id = held();
  const std::int32_t factor = slurm.at(id).site_factor;
  slurm.settings().interval = 1h;
  run_for(24h);
  CHECK(slurm.at(id).site_factor == factor);
}

TEST_CASE_METHOD(Site, "where priority preempts, nothing has a bonus") {
  slurm.conf.priority_preempts = true;
  CHECK(slurm.at(held()).site_factor == 0);
  CHECK(slurm.at(open_a_gap()).state == core::JobState::pending);
}

TEST_CASE_METHOD(
    Site, "a short job that Skelcast knows nothing of is not overtaken by known ones with long limits") {
  slurm.scripts["quick"] = {20s};
  for (const char* node : {"n1", "n2", "n3", "n5", "n6"})
    slurm.node(node).usable = slurm.node(node).idle = false;
  slurm.sbatch(request_of(kAnn), "solver");
  step();
  core::JobRequest request = request_of(kBo, 1, 1min);
  SECTION("an array") { request.array = true; }
  SECTION("a container") { request.container = true; }
  SECTION("opted out") { request.opted_out = true; }
  SECTION("out of scope") { request.partitions = "other"; }
  const core::JobId id = slurm.sbatch(request, "quick");
  const core::JobId later = slurm.sbatch(request_of(kAnn), "solver");
  run_for(70s);
  CHECK(slurm.at(id).state == core::JobState::running);
  CHECK(slurm.at(later).state == core::JobState::pending);
}

TEST_CASE_METHOD(Site, "a node leaves a guard only once the job that is to have it has been promoted") {
  const bool is_first_guard = GENERATE(false, true);
  if (is_first_guard) {
    block_a_job(3);
  } else {
    REQUIRE(slurm.at(open_a_gap(3)).state == core::JobState::running);
  }
  std::map<core::JobId, std::vector<std::string>> guarded;
  slurm.on_change = [&](const core::SlurmJob& job, const slurm::JobChange& change) {
    if (core::find_mark(change.admin_comment).promotion && !slurm.cluster.reservations.empty())
      guarded[job.id] = slurm.cluster.reservations.front().nodes;
  };
  const std::array jobs{slurm.sbatch(request_of(kAnn), "solver"), slurm.sbatch(request_of(kAnn), "solver")};
  run_for(15s);
  for (const core::JobId id : jobs) {
    REQUIRE(slurm.at(id).state == core::JobState::running);
    CHECK(std::ranges::count(guarded[id], slurm.at(id).nodes) == 1);
  }
}

TEST_CASE_METHOD(Site, "a guard ends with the daemon") {
  REQUIRE(slurm.at(open_a_gap()).state == core::JobState::running);
  REQUIRE(slurm.cluster.reservations.size() == 1);
  daemon.reset();
  run_for(20s);
  CHECK(slurm.cluster.reservations.empty());
}

TEST_CASE_METHOD(Site, "a guard gives way to a job of a higher tier") {
  slurm.cluster.partitions[1].priority_tier = 5;
  REQUIRE(slurm.at(open_a_gap()).state == core::JobState::running);
  REQUIRE(slurm.cluster.reservations.size() == 1);
  core::JobRequest urgent = request_of(kBo, 2);
  urgent.partitions = "other";
  slurm.sbatch(urgent, "long");
  step();
  CHECK(slurm.cluster.reservations.empty());
}

TEST_CASE_METHOD(Site,
                 "after a restart with two guards, only the job that outlasts its own gap is at fault") {
  const auto promote = [&](core::UserId user, const std::string& others, std::chrono::seconds gap) {
    core::JobRequest request = request_of(user);
    request.excluded_nodes = others;
    const core::JobId id = slurm.sbatch(request, "long");
    slurm.schedule();
    request.user = core::UserId{1003};
    request.nodes = 3;
    const core::JobId blocked = slurm.sbatch(request, "long");
    core::SlurmJob& job = slurm.at(id);
    job.mark.promotion = {blocked, slurm.now() + gap, slurm.now()};
    job.admin_comment = core::with_mark("", job.mark);
    slurm.reserve({core::guard_name(blocked), {job.nodes}, slurm.now() + gap, slurm.now() + gap + 10s});
  };
  promote(kBo, "n[4-6]", 2h);
  promote(kAnn, "n[1-3]", 5min);
  restart();
  run_for(6min);
  const auto broken = daemon::load_broken_promotions(cache);
  REQUIRE(broken.size() == 1);
  CHECK(broken[0].user == kAnn);
}

TEST_CASE_METHOD(Site, "after a restart, an overrun is still its own user's") {
  slurm.scripts.at("solver").launch = 50min;
  REQUIRE(slurm.at(open_a_gap()).state == core::JobState::running);
  restart();
  run_for(32min);
  const auto broken = daemon::load_broken_promotions(cache);
  REQUIRE(broken.size() == 1);
  CHECK(broken[0].user == kAnn);
}

TEST_CASE_METHOD(Site, "a guard that cannot be released is reported, and stops nothing else") {
  slurm.reserve({core::guard_name(core::JobId{9999}), {"n1"}, slurm.now() + 10h, slurm.now() + 11h});
  slurm.refused_call = "release";
  CHECK(slurm.at(held()).narrowed());
  CHECK(daemon->health().trouble == "release was refused");
}

TEST_CASE_METHOD(Site, "shadow mode records what active mode would do, and changes nothing") {
  slurm.settings().mode = core::Mode::shadow;
  step();
  const core::JobId id = held();
  CHECK(slurm.at(id).site_factor == 0);
  CHECK(slurm.at(id).excluded_nodes.empty());
  CHECK(record(id).placement == class_of("n4"));
  CHECK(std::ranges::none_of(record(id).actions, &core::Action::applied));
}

TEST_CASE_METHOD(Site, "a factor that grows for one reason is one entry, which keeps the first old value") {
  slurm.conf.age_weight = 0;
  slurm.sbatch(request_of(kBo, 6, 11h), "long");
  step();
  const core::JobId id = slurm.sbatch(request_of(kAnn), "solver");
  slurm.settings().interval = 10min;
  slurm.settings().max_bonus = 4h;
  const auto entries = [&] {
    std::vector<core::Action> actions = record(id).actions;
    std::erase_if(actions,
                  [](const core::Action& each) { return each.kind != core::ActionKind::site_factor; });
    return actions;
  };
  run_for(100min);
  REQUIRE(entries().size() == 1);
  CHECK(entries()[0].before == "0");

  // Falling overdue is another reason.
  run_for(6h);
  REQUIRE(entries().size() == 2);
  CHECK_THAT(entries()[1].reason, Catch::Contains("has waited"));
}

TEST_CASE("a promotion is charged only with the time for which the blocked job still waited") {
  const core::Instant until = core::instant_at(1'000'000);
  const auto [cancelled_after, delay] = GENERATE(table<int, int>({{-60, 0}, {40, 40}, {500, 100}}));
  daemon::TrackedJobs jobs;
  daemon::TrackedJob& promoted = jobs[core::JobId{2}];
  promoted.slurm.mark.promotion = core::Promotion{.ahead_of = core::JobId{1}, .until = until};
  promoted.slurm.end = until + 100s;
  core::SlurmJob& blocked = jobs[core::JobId{1}].slurm;
  blocked.state = core::JobState::ended;
  blocked.end = until + std::chrono::seconds{cancelled_after};
  daemon::note_end_of_blocking(promoted, jobs);
  jobs.erase(core::JobId{1});
  daemon::journal_end_of_promotion(promoted, jobs, until + 1h);
  CHECK(promoted.record.delay_caused == std::chrono::seconds{delay});
}

}  // namespace skelcast::test::steering
