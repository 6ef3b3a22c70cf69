// Runs that are followed by their model in place of being traced.

#include <catch2/catch.hpp>

#include "daemon/stored_state.hpp"
#include "slurm/undo.hpp"
#include "tests/daemon/memory/site.hpp"

namespace skelcast::test::monitoring {

using namespace std::chrono_literals;

struct Repeated : MemorySite {
  Repeated() : MemorySite{0, 3} {
    slurm.scripts = {{"solver", {0s, 300s}}};
    survey();
  }

  /// As job_submit would have it.
  core::JobRecord run_again() {
    worker.monitors = is_monitored();
    return run(request_of(kAnn), "solver");
  }

  [[nodiscard]] bool is_monitored() { return !slurm::last_snapshot(slurm.settings()).markers.empty(); }
};

TEST_CASE_METHOD(
    Repeated, "work is monitored once a rerun has borne its model out, and traced when its input changes") {
  run_again();
  CHECK_FALSE(is_monitored());
  run_again();
  CHECK(is_monitored());
  restart();
  CHECK(run_again().elapsed);
  CHECK(is_monitored());

  slurm.decks[{kAnn, "solver"}].length = 3;
  run_again();
  CHECK_FALSE(is_monitored());
  CHECK(cache.usage().skeletons == 1);
  run_again();
  CHECK(cache.usage().skeletons == 2);
}

TEST_CASE_METHOD(Repeated, "a run that drifts gets a new prediction, which the queue shows and warns by") {
  run_again();
  const core::JobId id = slurm.sbatch(request_of(kAnn, 1, 10min), "solver");
  run_for(1min);
  worker.progress = {.done = 0.1, .remaining = 900s, .pace = 0.3, .cpu_share = 0.3};
  run_for(30s);

  const daemon::QueuedJob job = daemon->queue(kAnn).at(0);
  CHECK(job.done == 0.1);
  CHECK(job.remaining.value().count() == Approx(510).margin(20));
  CHECK_THAT(job.warnings.at(0), Catch::Contains("will probably reach its time limit"));
  CHECK_THAT(record(id).remark, Catch::Contains("slow node: 0.30 x the expected pace"));
}

TEST_CASE_METHOD(Repeated, "a job whose launch overruns its model still has the rest of its work to do") {
  slurm.scripts.at("solver").outside = 1000s;
  run_again();
  slurm.sbatch(request_of(kAnn), "solver");
  worker.progress = {.remaining = 10s, .fits = false};
  run_for(2min);
  CHECK(daemon->queue(kAnn).at(0).remaining.value() > 800s);
}

TEST_CASE_METHOD(Repeated, "a job in its last moments is not taken to run as long again") {
  run_again();
  slurm.sbatch(request_of(kAnn), "solver");
  worker.progress = {.done = 1};
  for (run_for(4min); daemon->queue(kAnn).size() == 1; step())
    CHECK(daemon->queue(kAnn).at(0).remaining.value() < 15s);
}

TEST_CASE_METHOD(Repeated, "the trace of a run that went past its model replaces that model") {
  run_again();
  const auto made = [&] { return cache.skeletons().at(0).created; };
  const core::Instant first = made();
  run_again();
  CHECK(made() == first);
  worker.progress = {.fits = false};
  run_again();
  CHECK_FALSE(is_monitored());
  run_again();
  CHECK(made() > first);
}

TEST_CASE_METHOD(Repeated, "work that its clock ends is not predicted afresh from how much it has done") {
  slurm.decks[{kAnn, "solver"}].deadlines = {300s};
  run_again();
  worker.progress = {.done = 0.1, .remaining = 900s, .pace = 0.3};
  slurm.sbatch(request_of(kAnn), "solver");
  run_for(2min);
  CHECK(daemon->queue(kAnn).at(0).remaining.value() < 300s);
}

TEST_CASE_METHOD(Repeated,
                 "coverage counts each job that ran once, with the reason for what it went without") {
  run_again();
  run_again();
  core::JobRequest opted_out = request_of(kBo);
  opted_out.opted_out = true;
  slurm.sbatch(opted_out, "solver");
  run_for(10min);

  const daemon::Coverage coverage = daemon->health().coverage;
  CHECK(coverage.all.jobs == 3);
  CHECK(coverage.all.core_hours == Approx(1).epsilon(0.05));
  const daemon::Coverage::Service& predicted = coverage.services.front();
  CHECK(predicted.given.jobs == 1);
  CHECK(predicted.reasons.at("its owner opted out") == 1);
  CHECK(predicted.reasons.at("too little like it had run before") == 1);
  CHECK(coverage.services.at(1).given.jobs == 2);
  CHECK(coverage.accuracy > 0.95);
}

TEST_CASE_METHOD(Repeated, "a penalty that was lifted stays lifted after a restart") {
  daemon::store_broken_promotion(cache, {kAnn, slurm.now()});
  restart();
  step();
  REQUIRE(daemon->health().penalties.contains(kAnn));
  daemon->lift_penalty(kAnn);
  restart();
  step();
  CHECK(daemon->health().penalties.empty());
}

}  // namespace skelcast::test::monitoring
