// The daemon at sites that preempt, forget jobs quickly, power nodes down or have a backup controller.

#include <catch2/catch.hpp>
#include <thread>

#include "tests/daemon/memory/site.hpp"

namespace skelcast::test::site_settings {

using namespace std::chrono_literals;

struct Site : MemorySite {
  Site() {
    slurm.scripts = {{"solver", {0s, 60s}}};
    slurm.settings().probe_qos = "free";
    survey();
  }

  void teach() {
    for (int count = 0; count < 6; ++count) run(request_of(kAnn), "solver");
  }

  core::JobId held() {
    const core::JobId id = slurm.sbatch(request_of(kAnn), "solver");
    slurm.at(id).waits_for = core::Wait::release;
    return id;
  }

  void power_down(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      slurm.node(name).asleep = true;
      slurm.node(name).idle = false;
    }
    run_for(1min);
  }

  /// As on a backup controller whose plugin cannot see the snapshot.
  void run_without_plugin(core::Seconds time) {
    for (const auto end = slurm.now() + time; slurm.now() < end; slurm.advance(5s)) daemon.value().pass();
  }
};

TEST_CASE_METHOD(Site, "probes and surveys are the service user's, under its own QOS") {
  run(request_of(kAnn), "solver");
  REQUIRE(probes() > 0);
  for (const auto& [id, job] : slurm.site_jobs) {
    CHECK(job.user == kServiceUser);
    CHECK(job.qos == "free");
  }
}

TEST_CASE_METHOD(Site, "a probe heads the queue only where that preempts nobody") {
  slurm.conf.priority_preempts = GENERATE(false, true);
  run(request_of(kAnn), "solver");
  REQUIRE(probes() > 0);
  CHECK(slurm.site_jobs.rbegin()->second.heads_the_queue == !slurm.conf.priority_preempts);
}

TEST_CASE_METHOD(Site, "passes come more often than Slurm forgets ended jobs") {
  slurm.settings().interval = 1min;
  slurm.conf.min_job_age = 1s;
  const auto enough = daemon->health().passes + 4;
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  const std::jthread running{[this](const std::stop_token& stop) { daemon->run(stop); }};
  while (daemon->health().passes < enough && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(50ms);
  CHECK(daemon->health().passes >= enough);
}

TEST_CASE_METHOD(Site, "a job that Slurm forgets before its traces are due is still learnt from") {
  const core::JobId id = slurm.sbatch(request_of(kAnn), "solver");
  run_for(30s);
  slurm.end(slurm.at(id), core::Ending::completed);
  daemon->pass();
  std::erase_if(slurm.cluster.jobs, [&](const core::SlurmJob& job) { return job.id == id; });
  run_for(1min);
  CHECK(record(id).elapsed == 30s);
  CHECK(cache.usage().outcomes == 1);
}

TEST_CASE_METHOD(Site, "a job is sent to its best class although that is powered down") {
  teach();
  power_down({"n4", "n5", "n6"});
  CHECK(run(request_of(kAnn), "solver").ran_on == class_of("n4"));
}

TEST_CASE_METHOD(Site, "a node is not surveyed again for waking up, but is for a later reboot") {
  const std::size_t surveys = slurm.site_jobs.size();
  power_down({"n4"});
  core::SlurmNode& node = slurm.node("n4");
  node.asleep = false;
  node.idle = true;
  node.booted = slurm.now();
  run_for(5min);
  CHECK(slurm.site_jobs.size() == surveys);

  node.booted = slurm.now();
  run_for(1min);
  CHECK(slurm.site_jobs.size() > surveys);
}

TEST_CASE_METHOD(Site,
                 "after a takeover the daemon sets factors itself, and says so until the plugin is back") {
  const core::JobId id = held();
  run_without_plugin(30s);
  CHECK(slurm.at(id).site_factor > 0);
  CHECK_THAT(daemon->health().trouble, Catch::Contains("do not follow the snapshot"));

  run_without_plugin(2min);
  const core::JobId later = held();
  run_without_plugin(10s);
  CHECK(slurm.at(later).site_factor > 0);
  CHECK_FALSE(daemon->health().trouble.empty());

  run_for(2min);
  held();
  step();
  CHECK(daemon->health().trouble.empty());
}

TEST_CASE_METHOD(Site, "a daemon that stops after a takeover takes its changes back itself") {
  teach();
  const core::JobId id = held();
  slurm.at(slurm.sbatch(request_of(kBo), "solver")).waits_for = core::Wait::release;
  run_without_plugin(30s);
  REQUIRE(slurm.at(id).narrowed());
  REQUIRE_FALSE(daemon->health().trouble.empty());
  std::stop_source stopped;
  stopped.request_stop();
  daemon->run(stopped.get_token());
  CHECK(slurm.at(id).site_factor == 0);
  CHECK(slurm.at(id).excluded_nodes.empty());
}

}  // namespace skelcast::test::site_settings
