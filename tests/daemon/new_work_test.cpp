// Work that has never run, predicted from its program's other cases.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "tests/daemon/memory/site.hpp"

namespace skelcast::test::new_work {

using namespace std::chrono_literals;

struct Campaign : MemorySite {
  Campaign() {
    slurm.scripts = {{"solver", {0s, 100s}}, {"chore", {10s}}};
    survey();
  }

  core::JobRecord run_case(core::UserId user, double length) {
    slurm.decks[{user, "solver"}].length = length;
    return run(request_of(user), "solver");
  }

  std::string script_for(int size) {
    std::string script = fmt::format("solver {}", size);
    slurm.scripts[script] = {0s, size * 10s};
    return script;
  }

  [[nodiscard]] const core::Prediction& on(const core::JobRecord& job, const std::string& node) const {
    const auto found = std::ranges::find(job.predictions, class_of(node), &core::Prediction::node_class);
    REQUIRE(found != job.predictions.end());
    return *found;
  }
};

TEST_CASE_METHOD(Campaign,
                 "the sixth case of a campaign is predicted on each class without a probe of its own") {
  for (const double length : {1.0, 1.05, 0.95, 1.1, 0.9}) run_case(kAnn, length);
  CHECK(probes() == 6);
  SECTION("at once") {}
  SECTION("after a restart") { restart(); }

  const core::JobRecord sixth = run_case(kAnn, 1.02);
  CHECK(on(sixth, "n1").runtime.median.count() == Approx(204).epsilon(0.1));
  CHECK(on(sixth, "n4").runtime.median.count() == Approx(102).epsilon(0.1));
  CHECK(on(sixth, "n4").source == core::Source::probe);
  CHECK(probes() == 6);

  const core::JobRecord again = run_case(kAnn, 1.02);
  CHECK(again.ran_on == class_of("n4"));
  CHECK(probes() == 6);
}

TEST_CASE_METHOD(Campaign,
                 "a new case is placed only between cases that completed, and well within its limit") {
  for (const int size : {10, 20, 30, 40}) run(request_of(kAnn), script_for(size));
  const auto is_placed = [&](int size, core::Seconds limit) {
    const core::JobId id = slurm.sbatch(request_of(kAnn, 1, limit), script_for(size));
    slurm.at(id).waits_for = core::Wait::release;
    run_for(20s);
    const bool is_narrowed = slurm.at(id).narrowed();
    slurm.cancel(id);
    return is_narrowed;
  };
  CHECK(is_placed(25, 1h));
  CHECK_FALSE(is_placed(25, 10min));
  CHECK_FALSE(is_placed(45, 1h));
  CHECK_FALSE(is_placed(5, 1h));
  slurm.decks[{kAnn, "solver"}].length = 1.1;
  CHECK_FALSE(is_placed(25, 1h));
}

TEST_CASE_METHOD(Campaign,
                 "a campaign's new case is placed on an idle cluster, until other work follows it") {
  const auto is_put_off = [&](core::UserId user, int size) {
    const core::JobId id = slurm.sbatch(request_of(user), script_for(size));
    const bool has_to_wait = slurm.at(id).begin > slurm.now();
    slurm.cancel(id);
    return has_to_wait;
  };
  run(request_of(kAnn), script_for(10));
  CHECK_FALSE(is_put_off(kAnn, 15));
  for (const int size : {20, 30, 40}) run(request_of(kAnn), script_for(size));
  CHECK(is_put_off(kAnn, 15));
  CHECK(run(request_of(kAnn, 1, 1h), script_for(25)).ran_on == class_of("n4"));
  CHECK_FALSE(is_put_off(kBo, 15));

  SECTION("other work") { run(request_of(kAnn), "solver"); }
  SECTION("or it is forgotten") {
    restart();
    daemon->forget(kAnn);
    step();
  }
  CHECK_FALSE(is_put_off(kAnn, 15));
}

TEST_CASE_METHOD(Campaign,
                 "a reading from before a release does not count, though it was in the same second") {
  run_case(kAnn, 1);
  const core::JobId id = slurm.sbatch(request_of(kAnn), "solver");
  const auto is_narrowed_at_once = [&] {
    for (int pass = 0; pass < 3; ++pass) daemon->pass();
    return slurm.at(id).narrowed();
  };
  slurm.at(id).waits_for = core::Wait::release;
  REQUIRE(is_narrowed_at_once());
  slurm.decks[{kAnn, "solver"}].length = 9;
  slurm.at(id).waits_for = core::Wait::nodes;
  CHECK_FALSE(is_narrowed_at_once());
}

TEST_CASE_METHOD(Campaign, "after a probe has given way, the next does not start at once") {
  slurm.hanging_node = "n1";
  slurm.sbatch(request_of(kAnn), "solver");
  for (int pass = 0; pass < 1000 && probes() == 0; ++pass) step();
  step();
  const core::JobId wide = slurm.sbatch(request_of(kBo, 6), "chore");
  step();
  REQUIRE(slurm.cancelled.size() == 1);
  slurm.cancel(wide);
  const auto before = probes();
  run_for(6s);
  CHECK(probes() == before);
  run_for(30s);
  CHECK(probes() > before);
}

TEST_CASE_METHOD(
    Campaign, "a class that may lack a program's instructions has no prediction, before its probe or after") {
  worker.slow_nodes_lack_avx = true;
  core::JobRequest on_fast = request_of(kAnn);
  on_fast.excluded_nodes = "n[1-3]";
  run(on_fast, "solver");
  const core::JobId id = slurm.sbatch(request_of(kAnn), "solver");
  for (int pass = 0; pass < 12; ++pass) {
    step();
    const auto job = cache.find_job(id);
    if (job) CHECK(std::ranges::count(job->predictions, class_of("n1"), &core::Prediction::node_class) == 0);
  }
  CHECK(on(record(id), "n4").runtime.median.count() == Approx(100).epsilon(0.1));
}

TEST_CASE_METHOD(Campaign, "a probe that crashes is tried once more, and then left for a while") {
  worker.failing_node = "n1";
  run(request_of(kAnn, 3), "solver");
  CHECK(probes() == 2);
}

TEST_CASE_METHOD(Campaign, "a skeleton lends its ratios to other users only once it is shared") {
  run_case(kAnn, 1);
  for (int count = 0; count < 5; ++count) run(request_of(kBo), "chore");
  const auto ratio_for_new_input = [&] {
    slurm.decks[{kBo, "solver"}].length = 7;
    const core::JobId id = slurm.sbatch(request_of(kBo), "solver");
    run_for(20s);
    const core::JobRecord job = record(id);
    return on(job, "n1").runtime.median / on(job, "n4").runtime.median;
  };
  CHECK(ratio_for_new_input() == Approx(1));

  skeleton_cache::SkeletonEntry entry = cache.skeletons().at(0);
  cache.set_shared(entry.id, true);
  daemon->skeletons_changed();
  CHECK(ratio_for_new_input() == Approx(2).epsilon(0.05));
}

TEST_CASE_METHOD(Campaign,
                 "work that lasted as long as its input says is predicted to do so on every class") {
  const auto [deadline, on_fast] = GENERATE(table<core::Seconds, double>({{200s, 200}, {900s, 100}}));
  slurm.decks[{kAnn, "solver"}].deadlines = {deadline};
  run_case(kAnn, 1);
  CHECK(on(run_case(kAnn, 1), "n4").runtime.median.count() == Approx(on_fast).epsilon(0.05));
}

TEST_CASE_METHOD(Campaign,
                 "a wrapper that was seen to run a known program shares that program's probes and runs") {
  slurm.scripts["pinned"] = {.launch = 100s, .wraps = "solver"};
  slurm.scripts["pinned 2"] = slurm.scripts["pinned"];
  for (const double length : {1.0, 1.05, 0.95}) run_case(kAnn, length);
  const core::Digest solver = run_case(kAnn, 1.1).features.work.program;
  const core::JobRecord first = run(request_of(kAnn), "pinned");
  CHECK(first.features.work.program == solver);
  CHECK(first.programs == std::vector<std::string>{"pinned", "solver"});
  SECTION("at once") {}
  SECTION("after a restart") { restart(); }

  const core::JobRecord next = run(request_of(kAnn), "pinned 2");
  CHECK(on(next, "n4").source == core::Source::probe);
  CHECK(probes() == 6);
}

}  // namespace skelcast::test::new_work
