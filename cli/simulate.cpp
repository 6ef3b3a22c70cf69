// `skelcast simulate`: replays a site's own job log under stock backfill and under Skelcast.
#include "simulator/simulate.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "simulator/catalogue.hpp"
#include "simulator/class_model.hpp"

namespace skelcast::cli::simulation {
namespace {

constexpr std::uint32_t kMaxSeeds = 100;
constexpr std::uint32_t kMaxProcessors = 1'000'000'000;
constexpr double kMaxBonusHours = 24 * 365;

struct Request {
  std::string log;
  std::optional<std::string> policy;
  std::optional<std::uint32_t> processors;
  std::optional<std::uint32_t> seeds;
  std::optional<std::uint32_t> classes;
  std::optional<double> probe_error;
  std::optional<double> max_bonus_hours;
  std::optional<double> opt_out;
  bool levers = false;
};

struct PolicyResult {
  const simulator::NamedPolicy* policy;
  simulator::Metrics metrics;
};

template <class Number>
void require_between(std::string_view option, std::optional<Number> value, Number lowest, Number highest) {
  if (!value || (*value >= lowest && *value <= highest)) return;
  throw UsageError(fmt::format("{} is {}; give a number from {} to {}", option, *value, lowest, highest));
}

void check_ranges(const Request& request) {
  require_between("--processors", request.processors, 1U, kMaxProcessors);
  require_between("--seeds", request.seeds, 1U, kMaxSeeds);
  require_between("--classes", request.classes, 2U, simulator::kMaxModelledClasses);
  require_between("--probe-error", request.probe_error, 0.0, 2.0);
  require_between("--max-bonus", request.max_bonus_hours, 0.0, kMaxBonusHours);
  require_between("--opt-out", request.opt_out, 0.0, 1.0);
  if (request.probe_error && !request.classes) throw UsageError("--probe-error needs --classes");
}

std::vector<const simulator::NamedPolicy*> chosen_policies(const Request& request) {
  std::vector<const simulator::NamedPolicy*> policies;
  if (request.policy) {
    try {
      return {&simulator::policy_named(*request.policy)};
    } catch (const std::invalid_argument& error) {
      throw UsageError(printable(error.what()));
    }
  }
  for (const simulator::NamedPolicy& policy : simulator::named_policies()) {
    if (policy.principal || request.levers) policies.push_back(&policy);
  }
  return policies;
}

simulator::Metrics run_policy(const simulator::NamedPolicy& policy, const simulator::Workload& logged,
                              const Request& request, Progress& progress) {
  core::Settings settings;
  if (request.max_bonus_hours) settings.max_bonus = *request.max_bonus_hours * std::chrono::hours{1};
  std::vector<simulator::Metrics> runs;
  for (std::uint32_t seed = 1; seed <= request.seeds.value_or(1); ++seed) {
    progress.show(fmt::format("Simulating {}, run {} of {}", policy.name, seed, request.seeds.value_or(1)));
    simulator::Workload workload = request.seeds ? simulator::shaken(logged, seed) : logged;
    if (request.classes) {
      const simulator::ClassModel model{
          .classes = *request.classes, .probe_error = request.probe_error, .seed = seed};
      workload = simulator::with_modelled_classes(std::move(workload), model);
    }
    runs.push_back(policy.run(workload, settings));
  }
  return simulator::mean_of(runs);
}

nlohmann::json json_of(const PolicyResult& result) {
  const simulator::Metrics& metrics = result.metrics;
  return {{"policy", result.policy->name},
          {"jobs", metrics.jobs},
          {"mean_bounded_slowdown", metrics.mean_bounded_slowdown},
          {"mean_wait_seconds", metrics.mean_wait.count()},
          {"opted_out_mean_wait_seconds", metrics.opted_out_mean_wait.count()},
          {"total_wait_seconds", std::llround(metrics.total_wait.count())},
          {"max_wait_seconds", std::llround(metrics.max_wait.count())},
          {"mean_turnaround_seconds", metrics.mean_turnaround.count()},
          {"accuracy", metrics.accuracy},
          {"coverage_90", metrics.coverage_90},
          {"promotions", metrics.promotions},
          {"broken_promotions", metrics.broken_promotions}};
}

Table table_of(std::span<const PolicyResult> results) {
  Table table{.header = {"Policy", "Slowdown", "MeanWait", "MaxWait", "Turnaround", "Accuracy", "Coverage90",
                         "Promoted"}};
  for (const auto& [policy, metrics] : results) {
    table.rows.push_back(
        {std::string(policy->name), fmt::format("{:.1f}", metrics.mean_bounded_slowdown),
         core::format_duration(metrics.mean_wait), core::format_duration(metrics.max_wait),
         core::format_duration(metrics.mean_turnaround), fmt::format("{:.3f}", metrics.accuracy),
         fmt::format("{:.1f}%", 100 * metrics.coverage_90), std::to_string(metrics.promotions)});
  }
  return table;
}

void print_introduction(const Request& request, const simulator::JobLog& log,
                        const simulator::Workload& workload) {
  const bool size_is_known = request.processors || log.processors;
  fmt::print("{} jobs on {} processors{}.\n", workload.jobs.size(), workload.processors,
             size_is_known ? "" : " (the most in use at once; set another size with --processors)");
  if (const std::size_t left_out = log.skipped + workload.dropped; left_out > 0) {
    fmt::print("{} more were left out: unfinished, without a runtime or limit, or too wide.\n", left_out);
  }
  if (workload.limits_assumed > 0) {
    fmt::print("{} have no Timelimit, and were given the longest time in their partition.\n",
               workload.limits_assumed);
  }
  if (request.classes) {
    fmt::print("Modelled: {} classes of that size, with drawn speeds and probe errors.\n", *request.classes);
  }
  if (request.seeds) fmt::print("Means over {} runs with shaken submit times.\n", *request.seeds);
  fmt::print("\n");
}

int simulate_log(const Request& request, const Output& output) {
  check_ranges(request);
  const auto policies = chosen_policies(request);
  const simulator::JobLog log = simulator::read_job_log(request.log);
  const simulator::Workload workload = simulator::with_opted_out(
      simulator::prepare_workload(log, request.processors), request.opt_out.value_or(0));

  std::vector<PolicyResult> results;
  for (const simulator::NamedPolicy* policy : policies) {
    Progress progress;
    results.push_back({policy, run_policy(*policy, workload, request, progress)});
  }

  if (output.json) {
    nlohmann::json document = request.policy ? json_of(results.front()) : nlohmann::json::object();
    if (!request.policy) {
      for (const PolicyResult& result : results) document["policies"].push_back(json_of(result));
    }
    document["jobs"] = workload.jobs.size();
    document["left_out"] = log.skipped + workload.dropped;
    document["limits_assumed"] = workload.limits_assumed;
    document["processors"] = workload.processors;
    document["modelled"] = request.classes.has_value();
    print_json(document);
    return 0;
  }
  const bool with_prose = output.for_people() && !output.no_header;
  if (with_prose) print_introduction(request, log, workload);
  output.print(table_of(results));
  if (with_prose) {
    fmt::print("\n");
    for (const auto& [policy, metrics] : results) {
      fmt::print("{}: {}{}\n", policy->name, policy->summary,
                 request.opt_out
                     ? "; jobs that opt out wait " + core::format_duration(metrics.opted_out_mean_wait)
                     : "");
    }
  }
  return 0;
}

void declare(Options& options) {
  auto log = options.argument<std::string>("LOG", "SWF, `sacct -P` output or CSV; plain or gzipped");
  auto policy = options.option<std::string>(
      "--policy",
      "easy, easy++, perfect-sjbf, skelcast, or one that --levers shows (default: compare the four)");
  auto processors = options.option<std::uint32_t>(
      "--processors", "The machine's size (default: the log's MaxProcs, or the most in use at once)");
  auto levers = options.flag("--levers", "Also compare each of Skelcast's levers alone");
  auto seeds =
      options.option<std::uint32_t>("--seeds", "Average over this many runs with shaken submit times");
  auto max_bonus =
      options.option<double>("--max-bonus", "The largest priority bonus, in hours (default: 48)");
  auto classes = options.option<std::uint32_t>("--classes", "Model this many node classes, with probes");
  auto probe_error = options.option<double>(
      "--probe-error", "Relative error of modelled probes (default: drawn from the accuracy benchmark)");
  auto opt_out = options.option<double>("--opt-out", "The share of jobs that opt out, from 0 to 1");
  options.examples({std::string(simulator::kSacctCommand) + " > jobs.txt",
                    "skelcast simulate jobs.txt --processors 4096",
                    "skelcast simulate site.swf.gz --policy skelcast --seeds 5 --json"});
  options.runs([=](const Output& output) {
    return simulate_log(
        {*log, *policy, *processors, *seeds, *classes, *probe_error, *max_bonus, *opt_out, *levers}, output);
  });
}

const Command kSimulate{Group::offline, "simulate", "Replay a job log, with and without Skelcast", declare};

}  // namespace
}  // namespace skelcast::cli::simulation
