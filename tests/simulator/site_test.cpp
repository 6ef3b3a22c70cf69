// The simulated site: weights from slurm.conf, fair share, partitions, GPUs, eligible times, and who pays.
#include <catch2/catch.hpp>
#include <map>

#include "simulator/catalogue.hpp"
#include "simulator/resemblance.hpp"

namespace skelcast::simulator::site_tests {

using namespace std::chrono_literals;
using Waits = std::vector<std::int64_t>;

/// Times are in seconds after some morning.
struct Row {
  std::string user = "ann";
  std::string account = "physics";
  std::string partition = "batch";
  int submit = 0;
  int eligible = 0;
  int start = 0;
  int cpus = 4;
  std::string tres;
};

/// Every job takes all of its 1000 s.
JobLog log_of(const std::vector<Row>& rows) {
  std::string text =
      "User|Account|Partition|WorkDir|Submit|Eligible|Start|ElapsedRaw|Timelimit|NCPUS|AllocTRES\n";
  const auto at = [](int seconds) { return std::to_string(1'700'000'000 + seconds) + "|"; };
  for (const Row& row : rows) {
    text += row.user + "|" + row.account + "|" + row.partition + "|/work|" + at(row.submit) +
            at(row.eligible) + at(std::max(row.start, row.submit)) + "1000|00:16:40|" +
            std::to_string(row.cpus) + "|" + row.tres + "\n";
  }
  return parse_job_log(text);
}

Waits waits_under(std::string_view policy, const Workload& workload) {
  Waits waits;
  for (const Start& start : simulate(workload, *policy_named(policy).make(workload, {})).starts)
    waits.push_back((start.time - workload.jobs[waits.size()].submitted).count());
  return waits;
}

core::PriorityWeights weights_from(std::map<std::string, std::string> keys) {
  return core::priority_weights([&](const std::string& key) { return keys[key]; });
}

TEST_CASE("priority weights are read as Slurm writes them, and a bad one is named") {
  const auto [text, length] = GENERATE(table<std::string, core::Seconds>(
      {{"7-0", 168h}, {"1-02:03:04", 26h + 184s}, {"90", 90min}, {"5:30", 330s}, {"01:00:00", 1h}}));
  CHECK(weights_from({{"PriorityMaxAge", text}}).site.max_age == length);
  CHECK(weights_from({{"PriorityWeightFairShare", "7"}, {"PriorityWeightQOS", "9"}}).site.largest_other == 9);
  CHECK(weights_from({{"PriorityWeightFairShare", "7"}, {"PriorityType", "priority/basic"}}).fair_share == 0);
  CHECK_THROWS_WITH(weights_from({{"PriorityWeightAge", "-1"}}), Catch::Contains("PriorityWeightAge"));
  CHECK_THROWS_WITH(weights_from({{"PriorityMaxAge", "1:2-3"}}), Catch::Contains("PriorityMaxAge"));
}

TEST_CASE("fair share serves the account that has had less first, and then the user who has") {
  Workload workload = prepare_workload(
      log_of({{}, {.submit = 1}, {.user = "bo", .submit = 2}, {.user = "cy", .account = "art", .submit = 3}}),
      {4});
  CHECK(waits_under("easy", workload) == Waits{0, 999, 1998, 2997});
  workload.priority = kHeavyFairShare;
  workload.priority->fair_tree = GENERATE(true, false);
  CHECK(waits_under("easy", workload) == Waits{0, 2999, 1998, 997});
  CHECK(waits_under("skelcast", workload) == Waits{0, 2999, 1998, 997});
}

TEST_CASE("usage is forgotten at the site's half-life") {
  const Workload workload = prepare_workload(log_of({{}, {.user = "bo"}}), {4});
  const core::Instant began = workload.jobs[0].submitted;
  const bool forgets = GENERATE(true, false);
  FairShare shares{workload.jobs, {.half_life = forgets ? 1h : 0h}};
  shares.change_use(0, 4, began);
  shares.change_use(0, -4, began + 1h);
  shares.recalculate(began + 1h);
  shares.recalculate(began + 5h);
  shares.change_use(1, 1, began + 5h);
  shares.recalculate(began + 6h);
  CHECK(shares.factor_of(0) == (forgets ? 1 : 0.5));
}

TEST_CASE("a job competes, and waits, only from when it is eligible") {
  const Workload workload =
      prepare_workload(log_of({{.eligible = 500, .start = 1100}, {.submit = 100}}), {4});
  CHECK(waits_under("easy", workload) == Waits{0, 600});
  CHECK(measure_logged(workload).mean_wait == 300s);
}

TEST_CASE("a job waits for GPUs, and others pass it on the processors") {
  const JobLog log = log_of({{.cpus = 1, .tres = "cpu=1,gres/gpu=2,gres/gpu:a100=2"},
                             {.start = 1000, .cpus = 1, .tres = "cpu=1,gres/gpu:a100=1,gres/gpumem=5G"},
                             {.cpus = 1}});
  CHECK(prepare_workload(log, {4}).gpus == 2);
  CHECK(waits_under("easy", prepare_workload(log, {4})) == Waits{0, 1000, 0});
  CHECK(waits_under("skelcast", prepare_workload(log, {4, 3})) == Waits{0, 0, 0});
  const core::JobFeatures features = features_of(log.jobs[0], {});
  CHECK(features.gres == core::digest_of("gpu").with(2));
  CHECK(features.directory == core::digest_of("/work"));
  CHECK(features.account == core::digest_of("physics"));
}

TEST_CASE("partitions with nodes of their own do not lend them") {
  const JobLog log = log_of({{}, {.start = 1000}, {.partition = "big", .submit = 1, .cpus = 16}});
  const std::string policy = GENERATE("easy", "skelcast");
  CHECK(waits_under(policy, prepare_workload(log, {.separate_partitions = true})) == Waits{0, 1000, 0});
  MachineSize size{.separate_partitions = true, .groups = {{{"batch", "big"}, 24}}};
  CHECK(waits_under(policy, prepare_workload(log, size)) == Waits{0, 0, 0});
  size.groups = {{{"bog"}}};
  CHECK_THROWS_WITH(prepare_workload(log, size), Catch::Contains("bog"));
}

TEST_CASE("waits are reported by size, by account and by core-hours, and checked against the log's") {
  const Workload workload = prepare_workload(log_of({{.cpus = 1}, {.account = "art", .cpus = 64}}), {64});
  const Metrics metrics = policy_named("easy").run(workload);
  CHECK(metrics.weighted_mean_wait.count() == Approx(1000.0 * 64 / 65));
  CHECK(metrics.by_size.front().jobs == 1);
  CHECK(metrics.by_size.back().mean_wait.count() == Approx(1000));
  CHECK(metrics.by_account.at(core::digest_of("physics")).mean_wait == 0s);
  CHECK(resemblance_warnings(workload, metrics, metrics).empty());
  CHECK_THAT(resemblance_warnings(workload, measure_logged(workload), metrics).at(0),
             Catch::Contains("does not resemble"));
}

}  // namespace skelcast::simulator::site_tests
