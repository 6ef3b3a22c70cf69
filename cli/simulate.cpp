// `skelcast simulate`: replays a site's own job log under stock backfill and under Skelcast.
#include "simulator/simulate.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <charconv>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/log_source.hpp"
#include "cli/simulate_report.hpp"
#include "core/hostlist.hpp"
#include "simulator/class_model.hpp"
#include "simulator/resemblance.hpp"
#include "slurm/slurm_conf.hpp"

namespace skelcast::cli::simulation {
namespace {

constexpr std::uint32_t kMaxSeeds = 100;
constexpr std::uint32_t kMaxProcessors = 1'000'000'000;
constexpr double kMaxBonusHours = 24 * 365;

struct Request {
  LogSource log;
  std::optional<std::string> policy;
  std::optional<std::uint32_t> processors;
  std::optional<std::uint32_t> seeds;
  std::optional<std::uint32_t> classes;
  std::optional<double> probe_error;
  std::optional<double> max_bonus_hours;
  std::optional<double> opt_out;
  std::optional<std::uint32_t> gpus;
  std::optional<std::string> partitions;
  std::optional<std::string> slurm_conf;
  bool fair_share = false;
  bool levers = false;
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
  require_between("--gpus", request.gpus, 0U, kMaxProcessors);
  if (request.partitions && (request.processors || request.gpus || request.classes))
    throw UsageError("--partitions sets the machine's size, so leave out --processors, --gpus and --classes");
  if (request.fair_share && request.slurm_conf)
    throw UsageError("give --fair-share or --slurm-conf, and not both");
}

/// `NAME[+NAME...][=PROCESSORS]`
simulator::PartitionGroup partition_group(const std::string& item) {
  simulator::PartitionGroup group;
  const std::size_t equals = item.find('=');
  boost::split(group.names, item.substr(0, equals), [](char byte) { return byte == '+'; });
  if (equals == std::string::npos) return group;
  const std::string_view size = std::string_view{item}.substr(equals + 1);
  const auto [end, error] = std::from_chars(size.begin(), size.end(), group.processors);
  if (error != std::errc{} || end != size.end() || group.processors == 0)
    throw UsageError(
        fmt::format("--partitions has \"{}\"; give a list such as short+long=4096,gpu=256", printable(item)));
  return group;
}

simulator::MachineSize machine_size(const Request& request) {
  simulator::MachineSize size{request.processors, request.gpus, request.partitions.has_value()};
  if (request.partitions.value_or("each") == "each") return size;
  for (const std::string& item : core::comma_separated(*request.partitions))
    size.groups.push_back(partition_group(item));
  return size;
}

struct SiteRules {
  std::optional<core::PriorityWeights> priority;
  core::Settings settings;
  std::vector<std::string> warnings;
};

SiteRules read_site_rules(const std::string& file) {
  if (!std::filesystem::is_regular_file(file))
    throw std::runtime_error(fmt::format("{} is not a file; give --slurm-conf the site's slurm.conf", file));
  const slurm::SlurmConf conf{file};
  SiteRules rules{core::priority_weights([&](const std::string& key) { return conf.value(key); })};
  rules.settings.max_bonus = core::parse_settings(conf.value("PriorityParameters")).settings.max_bonus;
  if (rules.priority->site.age == 0 && rules.priority->site.largest_other == 0) {
    rules.warnings.push_back(printable(file) +
                             " gives no priority weights, so jobs are taken in order of arrival");
    rules.priority.reset();
    return rules;
  }
  for (const char* key :
       {"PriorityWeightAssoc", "PriorityWeightPartition", "PriorityWeightQOS", "PriorityWeightTRES"}) {
    if (conf.value(key).find_first_not_of('0') != std::string::npos)
      rules.warnings.push_back(fmt::format("{} is set, but all jobs are simulated as equal in it", key));
  }
  return rules;
}

SiteRules site_rules(const Request& request) {
  SiteRules rules = request.slurm_conf ? read_site_rules(*request.slurm_conf) : SiteRules{};
  if (request.fair_share) rules.priority = simulator::kHeavyFairShare;
  if (request.max_bonus_hours) rules.settings.max_bonus = *request.max_bonus_hours * std::chrono::hours{1};
  return rules;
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
                              const Request& request, const core::Settings& settings) {
  Progress progress;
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

void print_introduction(const Request& request, const simulator::JobLog& log,
                        const simulator::Workload& workload) {
  const bool size_is_known = request.processors || request.partitions || log.processors;
  fmt::print("{} jobs on {} processors{}.\n", workload.jobs.size(), workload.processors,
             size_is_known ? "" : " (inferred from the log; set another size with --processors)");
  if (workload.gpus > 0) fmt::print("The machine has {} GPUs.\n", workload.gpus);
  if (!workload.parts.empty()) fmt::print("Its partitions form {} separate parts.\n", workload.parts.size());
  if (const auto& weights = workload.priority) {
    fmt::print("Priority weights: age {}, fair share {}, size {}.\n", weights->site.age, weights->fair_share,
               weights->job_size);
  }
  for (const auto& [reason, rows] : rows_left_out(log, workload)) {
    std::string words = reason;
    std::ranges::replace(words, '_', ' ');
    fmt::print("Left out, {}: {}.\n", words, rows);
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

void compare_with_log(Report& report) {
  report.warnings.insert(report.warnings.end(), report.log.warnings.begin(), report.log.warnings.end());
  if (report.workload.peak_processors > report.workload.processors) {
    report.warnings.push_back(
        fmt::format("the log has up to {} processors in use at once, which looks like rows that overlap "
                    "wrongly, so {} are simulated; give the true size with --processors",
                    report.workload.peak_processors, report.workload.processors));
  }
  if (!report.log.has_starts) {
    report.warnings.emplace_back(
        "the log has no start times, so the simulated waits cannot be checked against it");
    return;
  }
  report.logged = simulator::measure_logged(report.workload);
  if (report.modelled) return;
  for (std::string& warning : simulator::resemblance_warnings(report.workload, *report.logged, report.stock))
    report.warnings.push_back(std::move(warning));
}

int simulate_log(const Request& request, const Output& output) {
  check_ranges(request);
  const auto policies = chosen_policies(request);
  const simulator::MachineSize size = machine_size(request);
  const SiteRules rules = site_rules(request);
  const simulator::JobLog log = request.log.read();
  simulator::Workload workload =
      simulator::with_opted_out(simulator::prepare_workload(log, size), request.opt_out.value_or(0));
  workload.priority = rules.priority;

  const simulator::NamedPolicy& easy = simulator::named_policies().front();
  Report report{.log = log,
                .workload = workload,
                .stock = run_policy(easy, workload, request, rules.settings),
                .warnings = rules.warnings,
                .modelled = request.classes.has_value(),
                .has_opt_out = request.opt_out.has_value()};
  for (const simulator::NamedPolicy* policy : policies) {
    report.results.push_back(
        {policy, policy == &easy ? report.stock : run_policy(*policy, workload, request, rules.settings)});
  }
  compare_with_log(report);

  if (output.json) {
    print_json(json_of(report));
    return 0;
  }
  const bool with_prose = output.for_people() && !output.no_header;
  if (with_prose) print_introduction(request, log, workload);
  output.print(table_of(report));
  if (with_prose) print_discussion(report, output);
  return 0;
}

void declare(Options& options) {
  const LogSource log(options);
  auto policy = options.option<std::string>(
      "--policy",
      "easy, easy++, perfect-sjbf, skelcast, or one that --levers shows (default: compare the four)");
  auto processors = options.option<std::uint32_t>(
      "--processors", "The machine's size (default: the log's MaxProcs, or inferred from its jobs)");
  auto levers = options.flag("--levers", "Also compare each of Skelcast's levers alone");
  auto seeds =
      options.option<std::uint32_t>("--seeds", "Average over this many runs with shaken submit times");
  auto max_bonus = options.option<double>("--max-bonus", "skelcast_max_bonus, in hours (default: 96)");
  auto classes = options.option<std::uint32_t>("--classes", "Model this many node classes, with probes");
  auto probe_error = options.option<double>(
      "--probe-error", "Relative error of modelled probes (default: drawn from the accuracy benchmark)");
  auto opt_out = options.option<double>("--opt-out", "The share of jobs that opt out, from 0 to 1");
  auto gpus =
      options.option<std::uint32_t>("--gpus", "The machine's GPUs (default: the most in use at once)");
  auto partitions = options.option<std::string>(
      "--partitions", "Give partitions nodes of their own: each, or a list such as short+long=4096,gpu=256");
  auto slurm_conf =
      options.option<std::string>("--slurm-conf", "Take the priority weights from this slurm.conf");
  auto fair_share =
      options.flag("--fair-share", "Simulate a fair share that weighs ten times as much as age");
  options.examples({"skelcast simulate", std::string(simulator::kSacctCommand) + " > jobs.txt",
                    "skelcast simulate jobs.txt --processors 4096 --slurm-conf /etc/slurm/slurm.conf",
                    "skelcast simulate site.swf.gz --policy skelcast --seeds 5 --json"});
  options.runs([=](const Output& output) {
    return simulate_log({log, *policy, *processors, *seeds, *classes, *probe_error, *max_bonus, *opt_out,
                         *gpus, *partitions, *slurm_conf, *fair_share, *levers},
                        output);
  });
}

const Command kSimulate{Group::offline, "simulate", "Replay a job log, with and without Skelcast", declare};

}  // namespace
}  // namespace skelcast::cli::simulation
