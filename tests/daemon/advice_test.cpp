// What `estimate` and `queue` say, beside what then happens.

#include <catch2/catch.hpp>

#include "tests/daemon/memory/site.hpp"

namespace skelcast::test::advice {

using namespace std::chrono_literals;

/// Ann's solver takes 100 s on the fast nodes and 200 s on the slow.
struct KnownSolver : MemorySite {
  KnownSolver() {
    slurm.scripts = {{"solver", {0s, 100s}}, {"other", {50s}}};
    survey();
    for (const std::uint32_t nodes : {1, 1, 1, 3, 3, 3}) run(request_of(kAnn, nodes), "solver");
  }

  daemon::JobEstimate estimate(const core::JobRequest& request, const std::string& script = "solver") {
    return daemon->estimate({script, request, script, "/project/" + script});
  }
};

TEST_CASE_METHOD(
    KnownSolver,
    "an estimate gives the runtime and a limit that holds on every class, with no call to Slurm") {
  const std::uint64_t calls = slurm.calls_made();
  const daemon::JobEstimate answer = estimate(request_of(kAnn));
  CHECK(slurm.calls_made() == calls);
  CHECK(answer.runtime.value().median.count() == Approx(100).epsilon(0.05));
  CHECK(answer.suggested_limit > 250s);
  CHECK(answer.suggested_limit <= 10min);
  CHECK(answer.starts.front().start.value().expected == slurm.now());
  CHECK(answer.warnings.empty());
  CHECK_THAT(estimate(request_of(kAnn, 1, 1min)).warnings.at(0), Catch::Contains("time limit of 00:01:00"));
}

TEST_CASE_METHOD(KnownSolver,
                 "an estimate says why it has no runtime, and refuses a partition that is not there") {
  const daemon::JobEstimate answer = estimate(request_of(kBo));
  CHECK_FALSE(answer.runtime);
  CHECK_FALSE(answer.reason.empty());
  const daemon::JobEstimate guessed = estimate(request_of(kAnn), "other");
  CHECK(guessed.runtime);
  CHECK_FALSE(guessed.suggested_limit);
  core::JobRequest request = request_of(kAnn);
  request.partitions = "debug";
  CHECK_THROWS_WITH(estimate(request), Catch::Contains("no partition debug"));
}

TEST_CASE_METHOD(KnownSolver,
                 "the starts that the queue forecasts come true, although the limits are far off") {
  std::vector<core::JobId> ids(5);
  for (core::JobId& id : ids) id = slurm.sbatch(request_of(kAnn, 3), "solver");
  slurm.sbatch(request_of(kBo), "other");
  run_for(15s);
  const std::vector<daemon::QueuedJob> listed = daemon->queue(kAnn);
  REQUIRE(listed.size() == ids.size());
  std::map<core::JobId, core::Instant> started;
  for (int pass = 0; pass < 1000 && started.size() < ids.size(); ++pass) {
    step();
    for (const core::SlurmJob& job : slurm.cluster.jobs) {
      if (job.state != core::JobState::pending && std::ranges::count(ids, job.id) > 0)
        started[job.id] = job.start.value();
    }
  }
  for (const daemon::QueuedJob& job : listed) {
    CAPTURE(job.id);
    CHECK(std::chrono::abs(job.start.value().expected - started.at(job.id)) <= 60s);
  }
}

TEST_CASE_METHOD(KnownSolver, "the queue warns of a running job that will reach its limit") {
  slurm.sbatch(request_of(kAnn, 1, 1min), "solver");
  run_for(20s);
  const daemon::QueuedJob job = daemon->queue(kAnn).at(0);
  CHECK(job.is_running);
  CHECK(job.remaining <= 45s);
  CHECK_THAT(job.warnings.at(0), Catch::Contains("will probably reach its time limit"));
}

}  // namespace skelcast::test::advice
