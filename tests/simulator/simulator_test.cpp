// The simulator against schedules worked out by hand, invariants, and published logs.
#include <fmt/format.h>
#include <rapidcheck.h>

#include <catch2/catch.hpp>
#include <fstream>
#include <map>
#include <sstream>

#include "simulator/catalogue.hpp"
#include "simulator/class_model.hpp"
#include "simulator/easy_policy.hpp"
#include "tests/support/places.hpp"

namespace skelcast::simulator::tests {

constexpr std::uint32_t kProcessors = 4;

LoggedJob job_at(int submit, std::uint32_t processors, int elapsed, int limit, std::uint32_t user = 0) {
  const core::Instant submitted{Duration{submit}};
  return {.submitted = submitted,
          .started = submitted,
          .elapsed = Duration{elapsed},
          .time_limit = Duration{limit},
          .processors = processors,
          .user = user};
}

Workload workload_of(std::vector<LoggedJob> jobs) {
  return prepare_workload({.jobs = std::move(jobs)}, {kProcessors});
}

Simulation run_under(std::string_view policy, const Workload& workload) {
  return simulate(workload, *policy_named(policy).make(workload, {}));
}

std::vector<std::int64_t> start_times(std::string_view policy, const Workload& workload) {
  std::vector<std::int64_t> times;
  for (const Start& start : run_under(policy, workload).starts)
    times.push_back(start.time.time_since_epoch().count());
  return times;
}

/// User 1 shows that their jobs take 5 s. Then, at 10000, a wide job is blocked until 10180, and user 1
/// and a long job of another user both want the idle half of the machine.
Workload gap_after_history(int last_elapsed) {
  std::vector<LoggedJob> jobs;
  jobs.reserve(44);
  for (int run = 0; run < 40; ++run) jobs.push_back(job_at(run * 100, 2, 5, 3000, 1));
  jobs.push_back(job_at(10'000, 2, 180, 180, 2));
  jobs.push_back(job_at(10'001, 4, 100, 100, 3));
  jobs.push_back(job_at(10'002, 1, 1000, 1000, 4));
  jobs.push_back(job_at(10'003, 2, last_elapsed, 3000, 1));
  return workload_of(jobs);
}

Workload random_workload() {
  using Shape = std::array<std::uint8_t, 5>;
  std::vector<LoggedJob> jobs;
  int submit = 0;
  for (const auto& [pause, size, elapsed, slack, user] : *rc::gen::nonEmpty<std::vector<Shape>>()) {
    jobs.push_back(
        job_at(submit += pause / 4, 1 + size % kProcessors, 1 + elapsed, 1 + elapsed + slack * 8, user % 3U));
  }
  return workload_of(jobs);
}

TEST_CASE("EASY backfills only what cannot delay the blocked job") {
  const Workload workload =
      workload_of({job_at(0, 2, 100, 100), job_at(1, 3, 50, 50), job_at(2, 2, 10, 200),
                   job_at(3, 1, 500, 500), job_at(4, 1, 500, 500), job_at(5, 1, 20, 90)});
  CHECK(start_times("easy", workload) == std::vector<std::int64_t>{0, 100, 150, 3, 150, 5});
}

TEST_CASE("a workload clips runtimes, drops what cannot run, and fills in missing limits") {
  const Workload workload = workload_of({job_at(9, 1, 500, 100), job_at(1, 1, 0, 100),
                                         job_at(2, kProcessors + 1, 10, 100), job_at(3, 1, 10, 0)});
  CHECK(workload.dropped == 2);
  CHECK(workload.limits_assumed == 1);
  CHECK(workload.jobs.at(0).time_limit == Duration{500});
  CHECK(workload.jobs.at(1).elapsed == Duration{100});
  CHECK(prepare_workload({.jobs = {job_at(0, 3, 10, 10), job_at(5, 4, 10, 10), job_at(10, 2, 10, 10)}})
            .processors == 7);
  CHECK_THROWS_WITH(workload_of({job_at(0, 100, 10, 10)}), Catch::Contains("--processors"));
}

TEST_CASE("a promoted job fills the gap and the blocked job starts on time") {
  const Workload workload = gap_after_history(5);
  CHECK(start_times("easy", workload).back() == 10'280);
  const auto starts = start_times("promotion-only", workload);
  CHECK(starts.back() == 10'003);
  CHECK(starts.at(41) == 10'180);
}

TEST_CASE("a promoted job that overruns survives, and is counted") {
  const Simulation simulation = run_under("promotion-only", gap_after_history(900));
  CHECK(simulation.metrics.promotions == 1);
  CHECK(simulation.metrics.broken_promotions == 1);
  CHECK(simulation.starts.at(41).time >= core::Instant{Duration{10'903}});
}

TEST_CASE("modelled probes err like measured ones, unless a spread is given") {
  std::vector<LoggedJob> jobs;
  jobs.reserve(1000);
  for (int run = 0; run < 1000; ++run) jobs.push_back(job_at(run, 1, 100'000, 200'000));
  const auto errors_with = [&](std::optional<double> spread) {
    std::vector<double> errors;
    for (const ModelledRun& run :
         with_modelled_classes(workload_of(jobs), {.probed_share = 1, .probe_error = spread}).modelled) {
      if (run.probe) errors.push_back(run.probe->median / run.elapsed);
    }
    std::ranges::sort(errors);
    return errors;
  };
  const std::vector<double> measured = errors_with(std::nullopt);
  CHECK(measured.at(measured.size() / 2) == Approx(1).margin(0.05));
  CHECK(measured.front() < 0.9);
  CHECK(measured.back() > 1.1);
  const std::vector<double> exact = errors_with(0);
  CHECK(exact.front() == Approx(1).margin(1e-3));
  CHECK(exact.back() == Approx(1).margin(1e-3));
}

TEST_CASE("every policy runs every job, never early and never on more processors than there are") {
  REQUIRE(rc::check([](bool with_classes) {
    const Workload workload = with_classes ? with_modelled_classes(random_workload(), {}) : random_workload();
    for (const NamedPolicy& policy : named_policies()) {
      const std::vector<Start> starts = run_under(policy.name, workload).starts;
      std::map<std::pair<ClassIndex, core::Instant>, std::int64_t> changes;
      for (JobIndex job = 0; job < starts.size(); ++job) {
        const Start& start = starts[job];
        RC_ASSERT(start.time >= workload.jobs[job].submitted);
        changes[{start.node_class, start.time}] += workload.jobs[job].processors;
        changes[{start.node_class, start.time + workload.elapsed_on(job, start.node_class)}] -=
            workload.jobs[job].processors;
      }
      std::int64_t busy = 0;
      for (const auto& [when, change] : changes) {
        busy += change;
        RC_ASSERT(busy <= std::int64_t{kProcessors});
      }
    }
  }));
}

TEST_CASE("the skelcast policy cannot see a runtime before the job has ended") {
  REQUIRE(rc::check([] {
    const Workload workload = random_workload();
    const auto job = *rc::gen::inRange<std::size_t>(0, workload.jobs.size());
    Workload altered = workload;
    altered.jobs[job].elapsed = altered.jobs[job].time_limit;
    const auto starts = start_times("skelcast", workload);
    const auto altered_starts = start_times("skelcast", altered);
    const std::int64_t revealed = starts[job] + workload.jobs[job].elapsed.count();
    for (std::size_t other = 0; other < starts.size(); ++other) {
      RC_ASSERT(std::min(starts[other], revealed) == std::min(altered_starts[other], revealed));
    }
  }));
}

TEST_CASE("shaking moves about a tenth of the jobs by up to a minute, the same way for a seed") {
  std::vector<LoggedJob> jobs;
  jobs.reserve(2000);
  for (int index = 0; index < 2000; ++index) jobs.push_back(job_at(index * 1000, 1, 10, 10));
  const Workload moved = shaken(workload_of(jobs), 1);
  double count = 0;
  for (const LoggedJob& job : moved.jobs) {
    REQUIRE(std::chrono::abs(job.submitted - job.started) <= Duration{60});
    if (job.submitted != job.started) ++count;
  }
  CHECK(count == Approx(200).margin(40));
  CHECK(moved.jobs == shaken(workload_of(jobs), 1).jobs);
}

TEST_CASE("the baselines reproduce the reference total waits exactly") {
  const auto reference = test::reference_data("job-logs/reference.tsv");
  if (!reference) return;
  const std::map<std::string, PlannerBelief> beliefs{{"user", PlannerBelief::time_limit},
                                                     {"last2", PlannerBelief::last_two},
                                                     {"perfect", PlannerBelief::true_runtime}};
  std::map<std::string, Workload> workloads;
  std::ifstream rows(*reference);
  std::string row;
  std::getline(rows, row);
  while (std::getline(rows, row)) {
    std::string log, processors, predictor, order, slowdown, mean_wait;
    std::size_t jobs = 0;
    double total_wait = 0;
    std::istringstream(row) >> log >> processors >> jobs >> predictor >> order >> slowdown >> mean_wait >>
        total_wait;
    if (!workloads.contains(log))
      workloads[log] = prepare_workload(read_job_log(reference->parent_path() / log));
    EasyPolicy policy(workloads[log], beliefs.at(predictor),
                      order == "sjbf" ? BackfillOrder::shortest_first : BackfillOrder::queue);
    const Metrics metrics = simulate(workloads[log], policy).metrics;
    CAPTURE(row);
    CHECK(metrics.jobs == jobs);
    CHECK(metrics.total_wait.count() == total_wait);
    CHECK(fmt::format("{:.4f}", metrics.mean_bounded_slowdown) == slowdown);
  }
  CHECK(workloads.size() == 3);
}

}  // namespace skelcast::simulator::tests
