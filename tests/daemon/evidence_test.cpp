// What counts as evidence about a job, and what must not.

#include <catch2/catch.hpp>

#include "daemon/jobs/tracker.hpp"
#include "estimator/run_time.hpp"
#include "tests/daemon/memory/site.hpp"

namespace skelcast::test::evidence {

using namespace std::chrono_literals;

struct Site : MemorySite {
  Site() {
    slurm.scripts = {{"solver", {0s, 60s}}};
    survey();
  }
};

TEST_CASE("the time before MPI_Init belongs to the launch, and not also to the time around it") {
  const std::array launches{core::SkeletonSummary{.traced = 5s, .launch = 25s}};
  CHECK(estimator::time_outside(46s, launches) == 21s);
}

TEST_CASE_METHOD(Site, "inputs that could never be read stay unchecked, however often their job has run") {
  slurm.decks[{kAnn, "solver"}].readable = false;
  for (int count = 0; count < 6; ++count) run(request_of(kAnn), "solver");
  const core::JobId id = slurm.sbatch(request_of(kAnn), "solver");
  slurm.at(id).waits_for = core::Wait::release;
  run_for(1min);
  CHECK_THAT(record(id).evidence.at(0).basis, Catch::Contains("inputs not checked"));
  CHECK(slurm.at(id).excluded_nodes.empty());
}

TEST_CASE_METHOD(Site, "a new job whose owner set no limit is predicted from their jobs that had one") {
  for (const int seconds : {3, 7, 5}) {
    const std::string script = "takes" + std::to_string(seconds);
    slurm.scripts[script] = {seconds * 1s};
    run(request_of(kAnn, 1, 1min), script);
  }
  core::JobRequest request = request_of(kAnn, 1, GENERATE(0h, 72h));
  request.limit_is_default = true;
  const core::JobId id = slurm.sbatch(request, "solver");
  slurm.at(id).waits_for = core::Wait::release;
  step();
  CHECK(record(id).predictions.at(0).runtime.median < 30s);
}

TEST_CASE_METHOD(Site, "a job that is requeued after its end is predicted, and learnt from, again") {
  run(request_of(kAnn), "solver");
  const core::JobId id = run(request_of(kAnn), "solver").job;
  slurm.requeue(id);
  run_for(20s);
  CHECK_FALSE(record(id).elapsed);
  CHECK_FALSE(record(id).predictions.empty());
  run_for(3min);
  CHECK(cache.usage().outcomes == 3);
}

TEST_CASE_METHOD(Site, "a requeued job is held to neither the contract nor the traces of its earlier run") {
  daemon::Background background{0, [] {}};
  daemon::Context context{{slurm, worker, slurm, cache}, background, background, slurm.conf};
  daemon::TrackedJobs jobs;
  const auto observe = [&] {
    daemon::observe_jobs(context, slurm.cluster.jobs, {}, scheduling::NodeMap{slurm.cluster, {}}, jobs);
  };
  const core::JobId id = slurm.sbatch(request_of(kAnn), "solver");
  run_for(30s);
  observe();
  jobs.at(id).contract.is_broken = true;

  slurm.requeue(id);
  observe();
  CHECK_FALSE(jobs.at(id).contract.is_broken);
  CHECK(daemon::traced_run(jobs.at(id), context).requeued == slurm.now());
}

}  // namespace skelcast::test::evidence
