// What the daemon learns from jobs, and what it then predicts.

#include <catch2/catch.hpp>
#include <future>

#include "tests/daemon/memory/site.hpp"

namespace skelcast::test::predictions {

using namespace std::chrono_literals;

struct Site : MemorySite {
  Site() {
    slurm.scripts = {{"solver", {40s, 100s}}, {"serial", {60s}}};
    survey();
  }

  [[nodiscard]] double seconds_on_fast(const core::JobRecord& job, core::Source source) const {
    for (const core::Prediction& each : job.evidence) {
      if (each.source == source && each.node_class == class_of("n4")) return each.runtime.median.count();
    }
    return 0;
  }
};

TEST_CASE_METHOD(Site, "each part of a job's time is counted once, and a rerun is not probed again") {
  run(request_of(kAnn), "solver");
  REQUIRE(probes() == 2);
  run(request_of(kAnn), "solver");
  const core::JobRecord third = run(request_of(kAnn), "solver");
  CHECK(seconds_on_fast(third, core::Source::probe) == Approx(140).margin(2));
  CHECK(third.ran_on == class_of("n4"));
  CHECK(probes() == 2);
  CHECK(cache.skeletons().size() == 1);
}

TEST_CASE_METHOD(Site, "a script that alternates between two inputs keeps the probes of both") {
  for (const double length : {1, 3, 1, 3, 1, 3}) {
    slurm.decks[{kAnn, "solver"}].length = length;
    const bool is_known = probes() == 4;
    const core::JobRecord job = run(request_of(kAnn), "solver");
    if (is_known) CHECK(seconds_on_fast(job, core::Source::probe) == Approx(140 * length).epsilon(0.15));
  }
  CHECK(probes() == 4);
}

TEST_CASE_METHOD(Site, "another count of GPUs is another size") {
  core::JobRequest request = request_of(kAnn);
  core::JobRecord last;
  for (const unsigned gpus : {1, 4, 1, 4, 1, 4, 1, 4}) {
    request.gres["gpu"] = gpus;
    slurm.scripts.at("serial").outside = 240s / gpus;
    last = run(request, "serial");
  }
  CHECK(last.predictions.at(0).runtime.median / last.elapsed.value() == Approx(1).epsilon(0.15));
}

TEST_CASE_METHOD(Site, "an old log displaces no recent history") {
  for (int count = 0; count < 3; ++count) run(request_of(kAnn), "serial");
  std::vector<core::Outcome> log;
  for (int count = 0; count < 100; ++count) {
    const core::Instant long_ago = slurm.now() - std::chrono::days{200 - count};
    log.push_back(
        {.features = {.user = kAnn, .processors = 64, .time_limit = 20h, .submitted = long_ago - 10h},
         .ended = long_ago,
         .elapsed = 10h});
  }
  cache.import_outcomes(log);
  daemon->history_changed(kAnn);
  CHECK(seconds_on_fast(run(request_of(kAnn), "solver"), core::Source::history) == Approx(120).epsilon(0.3));
}

TEST_CASE_METHOD(Site, "an imported skeleton predicts its owner's job, and others' once it is shared") {
  const auto [summary, bytes] = worker.record(request_of(kAnn), "solver", 1);
  skeleton_cache::SkeletonEntry entry{.id = skeleton_cache::skeleton_id(kAnn, summary.identity),
                                      .owner = kAnn,
                                      .summary = summary,
                                      .created = slurm.now(),
                                      .last_used = slurm.now()};
  entry.summary.has_reference = true;
  cache.put_skeleton(entry, bytes);
  daemon->skeletons_changed();
  const auto predicted_for = [&](core::UserId user) {
    const core::JobId id = slurm.sbatch(request_of(user), "solver");
    slurm.at(id).waits_for = core::Wait::release;
    run_for(1min);
    return seconds_on_fast(record(id), core::Source::probe);
  };
  CHECK(predicted_for(kAnn) >= 100);
  CHECK(predicted_for(kBo) == 0);

  cache.set_shared(entry.id, true);
  daemon->skeletons_changed();
  CHECK(predicted_for(kBo) >= 100);
  slurm.decks[{kBo, "solver"}].length = 2;
  CHECK(predicted_for(kBo) == 0);
}

TEST_CASE_METHOD(Site, "a probe's result expires when its class changes") {
  run(request_of(kAnn), "solver");
  for (const char* node : {"n4", "n5", "n6"}) slurm.planted.nodes.at(node).speed = 0.8;
  daemon->survey_again({});
  survey();
  run(request_of(kAnn), "solver");
  CHECK(seconds_on_fast(run(request_of(kAnn), "solver"), core::Source::probe) == Approx(175).epsilon(0.05));
}

TEST_CASE_METHOD(Site, "one user's many new scripts do not hold up another's") {
  for (int count = 0; count < 800; ++count) {
    const std::string name = "case" + std::to_string(count);
    slurm.scripts[name] = {10s};
    slurm.at(slurm.sbatch(request_of(kAnn), name)).waits_for = core::Wait::release;
  }
  const core::JobId id = slurm.sbatch(request_of(kBo), "serial");
  step();
  CHECK(record(id).programs == std::vector<std::string>{"serial"});
}

TEST_CASE("a hung task keeps only its own user waiting") {
  std::promise<void> mount_returns;
  std::promise<void> other_has_run;
  daemon::Background background{2, [] {}};
  const std::shared_future<void> mount = mount_returns.get_future();
  for (int count = 0; count < 4; ++count) background.run(kAnn, [mount] { mount.wait(); });
  background.run(kBo, [&] { other_has_run.set_value(); });
  CHECK(other_has_run.get_future().wait_for(1min) == std::future_status::ready);
  mount_returns.set_value();
}

}  // namespace skelcast::test::predictions
