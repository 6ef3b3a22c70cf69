// A queue so long that a pass lists only a part of it.

#include <catch2/catch.hpp>

#include "core/files.hpp"
#include "slurm/undo.hpp"
#include "slurm_plugin/site_factor/job_change.hpp"
#include "tests/daemon/memory/site.hpp"

namespace skelcast::test::long_queue {

using namespace std::chrono_literals;

constexpr std::size_t kJobs = 3600;

struct Crowded : MemorySite {
  Crowded() : MemorySite{0, 1} {
    slurm.conf.saved_scripts_are_readable = true;
    slurm.scripts = {{"chore", {10s}}, {"hog", {100h}}};
    survey();
    for (int count = 0; count < 3; ++count) run(request_of(kAnn), "chore");
    hog = slurm.sbatch(request_of(kBo, 1, 200h), "hog");
    step();
    for (std::size_t count = 0; count < kJobs; ++count) last = slurm.sbatch(request_of(kAnn), "chore");
    settle(8);
  }

  void settle(int passes) {
    for (; passes > 0; --passes) {
      slurm.write_index();
      daemon->pass();
      slurm.follow_snapshot();
      slurm.advance(5s);
    }
  }

  [[nodiscard]] std::size_t with_a_factor() const {
    return std::ranges::count_if(slurm.cluster.jobs, [](const core::SlurmJob& job) {
      return job.state == core::JobState::pending && job.site_factor > 0;
    });
  }

  core::JobId hog{};
  core::JobId last{};
};

TEST_CASE_METHOD(Crowded,
                 "a pass lists a part of a long queue, yet every job is predicted and keeps its factor") {
  CHECK(slurm.last_listed < kJobs / 4);
  CHECK(daemon->health().pending_jobs == kJobs);
  CHECK(daemon->health().predicted_jobs == kJobs);
  CHECK(with_a_factor() == kJobs);
  CHECK(slurm.scripts_read.empty());
  CHECK(daemon->queue(kAnn).size() == kJobs);

  restart();
  settle(1);
  CHECK(with_a_factor() == kJobs);
  settle(8);
  CHECK(daemon->health().predicted_jobs == kJobs);

  slurm.settings().mode = core::Mode::off;
  settle(1);
  CHECK(with_a_factor() == 0);
}

TEST_CASE_METHOD(Crowded, "far down a long queue, a new, changed or cancelled job is taken up at once") {
  const std::int32_t factor = slurm.at(last).site_factor;
  const core::JobRecord before = record(last);
  slurm.at(last).request.time_limit = 100h;
  const core::JobId cancelled{core::raw(last) - 1};
  slurm.end(slurm.at(cancelled), core::Ending::cancelled);
  settle(1);
  CHECK(slurm.at(last).site_factor < factor);
  CHECK(record(last).actions.size() >= before.actions.size());
  CHECK_FALSE(record(last).evidence.empty());
  CHECK(slurm::last_snapshot(slurm.settings()).find(cancelled) == nullptr);
  CHECK(daemon->health().pending_jobs == kJobs - 1);

  const core::JobId fresh = slurm.sbatch(request_of(kAnn), "chore");
  for (int pass = 0; pass < 2; ++pass) daemon->pass();
  CHECK_FALSE(record(fresh).predictions.empty());
}

TEST_CASE_METHOD(
    Crowded, "a new daemon sees a running job in its first pass, however many waiting ones come before it") {
  slurm.end(slurm.at(hog), core::Ending::cancelled);
  const core::JobId late = slurm.sbatch(request_of(kBo, 1, 200h), "hog");
  slurm.at(late).priority = 1'000'000'000;
  slurm.schedule();
  REQUIRE(slurm.at(late).state == core::JobState::running);
  restart();
  settle(1);
  CHECK(daemon->health().running_jobs == 1);
}

/// Every node runs a job, in a directory of its own.
struct Busy : MemorySite {
  static constexpr std::size_t kNodes = 2100;

  Busy() : MemorySite{0, kNodes} {
    slurm.conf.saved_scripts_are_readable = true;
    daemon->pass();
    for (std::size_t index = 0; index < kNodes; ++index) {
      const std::string script = "hog" + std::to_string(index);
      slurm.scripts[script] = {100h};
      slurm.start(slurm.at(jobs.emplace_back(slurm.sbatch(request_of(kAnn), script))),
                  {slurm.cluster.nodes[index].name});
    }
    for (int count = 0; count < 12; ++count) pass();
  }

  void pass() {
    slurm.advance(5s);
    slurm.write_index();
    daemon->pass();
  }

  std::vector<core::JobId> jobs;
};

TEST_CASE_METHOD(
    Busy, "a pass lists few of the running jobs, yet knows how long each has run and which has ended") {
  CHECK(slurm.last_listed < kNodes / 2);
  CHECK(std::ranges::count(daemon->queue(kAnn), core::Seconds{1min}, &daemon::QueuedJob::elapsed) == kNodes);

  for (std::size_t index = 0; index < kNodes; index += 100)
    slurm.end(slurm.at(jobs[index]), core::Ending::cancelled);
  SECTION("by the index") { pass(); }
  SECTION("in turn, before Slurm forgets them") {
    slurm.conf.min_job_age = 20s;
    // The first learns of that.
    for (int count = 0; count < 3; ++count) daemon->pass();
  }
  CHECK(daemon->queue(kAnn).size() == kNodes - kNodes / 100);
}

TEST_CASE_METHOD(
    Busy, "inputs are not read beside a job that has ended unseen, whose output an edit would seem to be") {
  std::vector<core::JobId> next;
  for (std::size_t index = 0; index < kNodes; index += 300) {
    slurm.end(slurm.at(jobs[index]), core::Ending::completed);
    next.push_back(slurm.sbatch(request_of(kAnn), "hog" + std::to_string(index)));
  }
  worker.last_end_of_a_span = {};
  for (int count = 0; count < 3; ++count) daemon->pass();
  for (const core::JobId id : next) CHECK(record(id).features.work.checked);
  CHECK(worker.last_end_of_a_span == slurm.now());
}

TEST_CASE_METHOD(Crowded, "without an index that can be trusted, every job is listed again") {
  SECTION("an old one") { slurm.advance(2min); }
  SECTION("a damaged one") { core::replace_file(slurm.settings().job_index_file(), "rubbish"); }
  slurm.end(slurm.at(last), core::Ending::cancelled);
  daemon->pass();
  CHECK(daemon->health().pending_jobs == kJobs - 1);
  CHECK(daemon->health().predicted_jobs == kJobs - 1);
}

TEST_CASE("the plugin visits the jobs that a new snapshot adds, drops or changes") {
  const auto entry = [](std::uint32_t job, std::int32_t factor) {
    return core::SteeredJob{core::JobId{job}, factor};
  };
  const core::Snapshot earlier{
      .jobs = {entry(1, 5), entry(2, 5), entry(4, 5), {core::JobId{6}, 0, 5}, entry(9, 5)}};
  const core::Snapshot later{.jobs = {entry(2, 5), entry(3, 5), entry(4, 6), {core::JobId{6}, 0, 5}}};
  CHECK(plugin::jobs_changed_between(earlier, later) ==
        std::vector{core::JobId{1}, core::JobId{3}, core::JobId{4}, core::JobId{6}, core::JobId{9}});
}

}  // namespace skelcast::test::long_queue
