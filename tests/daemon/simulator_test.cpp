// The simulator's figures are the product's only if the daemon, in its place, would decide the same.

#include <fmt/format.h>

#include <catch2/catch.hpp>

#include "simulator/simulate.hpp"
#include "simulator/skelcast_policy.hpp"
#include "tests/daemon/memory/site.hpp"

namespace skelcast::test::beside_simulator {

using namespace std::chrono_literals;
using namespace skelcast::simulator;

constexpr std::uint32_t kProcessors = 32;

std::string script_of(const LoggedJob& job) { return "script" + std::to_string(job.user); }

/// Shows the simulator's machine to the daemon as a Slurm, and takes its updates back to the machine.
class DaemonPolicy final : public Policy {
 public:
  explicit DaemonPolicy(const Workload& workload) : workload_(workload) {
    slurm_.add_nodes(1, 1, kProcessors);
    REQUIRE(site_.survey() == "n1");
    slurm_.settings().tracing = false;
    slurm_.settings().interval = 0s;
    slurm_.settings().rpc_rate = 100'000;
  }

  [[nodiscard]] BackfillOrder backfill_order() const override { return BackfillOrder::queue; }

  simulator::WaitingJob admit(JobIndex job, core::Instant now) override {
    set_clock(now);
    const LoggedJob& logged = workload_.jobs[job];
    slurm_.scripts[script_of(logged)];
    ids_.push_back(slurm_.sbatch({.user = core::UserId{logged.user},
                                  .partitions = "batch",
                                  .processors = logged.processors,
                                  .time_limit = logged.time_limit,
                                  .opted_out = logged.opted_out},
                                 script_of(logged)));
    return {.job = job, .planned = logged.time_limit};
  }

  simulator::Forecast finish(JobIndex job, const Start& /*start*/, core::Instant now) override {
    set_clock(now);
    slurm_.at(ids_[job]).state = core::JobState::ended;
    slurm_.at(ids_[job]).end = now;
    return {};
  }

  void schedule(Machine& machine, core::Instant now) override {
    set_clock(now);
    let_daemon_act(machine);
    machine.schedule(now);
    slurm_.settings().promotion = true;
    show(machine);
    if (const std::optional<Reservation>& reservation = machine.reservation(0)) {
      slurm_.at(ids_[reservation->job]).start = reservation->start;
      slurm_.at(ids_[reservation->job]).nodes = "n1";
    }
    let_daemon_act(machine);
  }

 private:
  void set_clock(core::Instant now) {
    // Slurm fills freed processors long before a daemon could see them.
    slurm_.settings().promotion = false;
    if (now == slurm_.now()) return;
    slurm_.advance(now - slurm_.now());
    for (core::SlurmJob& job : slurm_.cluster.jobs) {
      if (job.state == core::JobState::running) job.elapsed = now - job.start.value();
      if (job.state == core::JobState::pending) job.start.reset();
    }
    // The snapshot must not lapse between events.
    site_.daemon->pass();
  }

  void show(Machine& machine) {
    slurm_.node("n1").allocated_cpus = kProcessors - machine.pool(0).free().processors;
    for (const simulator::RunningJob& running : machine.pool(0).running()) {
      core::SlurmJob& job = slurm_.at(ids_[running.job]);
      job.state = core::JobState::running;
      job.start = running.started;
      job.nodes = "n1";
      job.allocated_processors = running.takes.processors;
    }
  }

  void let_daemon_act(Machine& machine) {
    show(machine);
    // One pass each to read scripts and inputs, to learn from what has ended, and to plan with that.
    for (int pass = 0; pass < 3; ++pass) site_.daemon->pass();
    slurm_.follow_snapshot();
    std::vector<JobIndex> promoted;
    for (simulator::WaitingJob& waiting : machine.queue()) {
      const core::SlurmJob& job = slurm_.at(ids_[waiting.job]);
      waiting.site_factor = job.site_factor;
      if (!job.mark.promotion) continue;
      waiting.only_on = 0;
      promoted.push_back(waiting.job);
    }
    for (const JobIndex job : promoted) {
      core::Promotion promotion = slurm_.at(ids_[job]).mark.promotion.value();
      promotion.ahead_of =
          core::JobId{static_cast<JobIndex>(std::ranges::find(ids_, promotion.ahead_of) - ids_.begin())};
      machine.promote(job, promotion, slurm_.now());
    }
    machine.reorder();
    show(machine);
  }

  const Workload& workload_;
  MemorySite site_{0, 0};
  MemorySlurm& slurm_ = site_.slurm;
  std::vector<core::JobId> ids_;
};

Workload busy_workload() {
  Workload workload{.processors = kProcessors};
  std::mt19937_64 random{7};  // NOLINT(cert-msc*)
  core::Instant now{1'700'100'000s};
  for (int count = 0; count < 400; ++count) {
    const auto user = static_cast<std::uint32_t>(random() % 8);
    const std::chrono::seconds usual{60 + 40 * user * user};
    const LoggedJob& job =
        workload.jobs.emplace_back(LoggedJob{.submitted = now += 1s + random() % 600 * 1s,
                                             .elapsed = usual + usual * (random() % 100) / 1000,
                                             .time_limit = user % 3 == 1 ? 2 * usual : 4h,
                                             .processors = 1 + user * 7 % 24,
                                             .nodes = 1,
                                             .user = user,
                                             .name = core::digest_of(script_of({.user = user})),
                                             .partition = core::digest_of("batch"),
                                             .opted_out = count % 10 == 0});
    workload.work.push_back(
        {.submission = job.name, .program = job.name, .case_key = job.name, .checked = now});
  }
  return workload;
}

/// Writes down the queue after each pass, with every waiting job's factor.
class Witness final : public Policy {
 public:
  Witness(const Workload& workload, Policy& policy) : workload_(workload), policy_(policy) {}

  [[nodiscard]] BackfillOrder backfill_order() const override { return policy_.backfill_order(); }
  simulator::WaitingJob admit(JobIndex job, core::Instant now) override { return policy_.admit(job, now); }
  simulator::Forecast finish(JobIndex job, const Start& start, core::Instant now) override {
    return policy_.finish(job, start, now);
  }
  void schedule(Machine& machine, core::Instant now) override {
    policy_.schedule(machine, now);
    std::string& queue = queues.emplace_back(std::to_string(core::unix_time(now)));
    // Opted-out jobs lose their factors once they compete with no others. The simulator sees to that a pass
    // later.
    if (std::ranges::all_of(machine.queue(),
                            [&](const auto& each) { return workload_.jobs[each.job].opted_out; }))
      return;
    for (const simulator::WaitingJob& waiting : machine.queue())
      queue += fmt::format(" {}:{}", waiting.job, waiting.site_factor);
  }

  std::vector<std::string> queues;

 private:
  const Workload& workload_;
  Policy& policy_;
};

TEST_CASE("the daemon and the simulator give the same factors, and promote the same jobs") {
  const Workload workload = busy_workload();
  SkelcastPolicy in_simulator{workload, {.plans_at_every_event = true}};
  DaemonPolicy in_daemon{workload};
  Witness simulated{workload, in_simulator};
  Witness real{workload, in_daemon};
  const Simulation expected = simulate(workload, simulated);
  const Simulation actual = simulate(workload, real);

  for (std::size_t pass = 0; pass < simulated.queues.size(); ++pass)
    REQUIRE(real.queues.at(pass) == simulated.queues[pass]);
  CHECK(std::ranges::equal(actual.starts, expected.starts, {}, &Start::time, &Start::time));
  CHECK(std::ranges::equal(actual.starts, expected.starts, {}, &Start::promoted, &Start::promoted));
  CHECK(expected.metrics.promotions > 10);
  // Long enough for jobs to have fallen overdue.
  CHECK(expected.metrics.max_wait > 2h);

  SkelcastPolicy planning_seldom{workload, {}};
  const Metrics seldom = simulate(workload, planning_seldom).metrics;
  CHECK(seldom.mean_wait / expected.metrics.mean_wait == Approx(1).margin(0.05));
  CHECK(seldom.max_wait / expected.metrics.max_wait == Approx(1).margin(0.05));
}

}  // namespace skelcast::test::beside_simulator
