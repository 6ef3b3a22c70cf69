// skelcast doctor: checks this host's set-up, with or without a daemon, and has the daemon try a survey and a
// probe.
#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"
#include "cli/doctor/diagnosis.hpp"
#include "cli/doctor/trial_skeleton.hpp"
#include "core/installation.hpp"
#include "skeleton/format.hpp"

namespace skelcast::cli::doctor_command {
namespace {

using doctor::Finding;
using doctor::Verdict;
using nlohmann::json;

/// Longer than the daemon lets a job wait and run, twice over, since the two may need the same node.
constexpr std::chrono::minutes kTrialPatience{8};
/// For the nodes whose survey had failed, which a trial has tried again.
constexpr std::chrono::seconds kRecoveryPatience{30};
/// A trial moves on only in the daemon's passes.
constexpr std::chrono::seconds kPassPatience{45};

/// Asks until the answer is yes, patience runs out, or the daemon's passes stop.
void follow_daemon(std::chrono::seconds patience, const std::function<bool(const json& status)>& is_over) {
  using Steady = std::chrono::steady_clock;
  Progress progress;
  const auto start = Steady::now();
  json passes;
  for (auto last_pass = start; Steady::now() < std::min(start + patience, last_pass + kPassPatience);) {
    const json status = ask_daemon("status");
    if (is_over(status)) return;
    if (std::exchange(passes, status.at("passes")) != status.at("passes")) last_pass = Steady::now();
    progress.show("trying a survey and a probe, " + core::format_duration(Steady::now() - start));
    std::this_thread::sleep_for(std::chrono::milliseconds{300});
  }
}

void run_trial(doctor::Setup& setup) {
  const skeleton::Skeleton skeleton = doctor::trial_skeleton();
  const std::vector<std::uint8_t> bytes = skeleton::encode(skeleton);
  exchange_with_daemon("trial.start", {{"ranks", skeleton.ranks}}, {bytes.begin(), bytes.end()});
  follow_daemon(kTrialPatience, [&](const json& /*status*/) {
    const json trial = ask_daemon("trial.show");
    const auto facts = [&](const char* job) {
      return doctor::TrialFacts{field::text(trial.at(job).at("state")),
                                field::text(trial.at(job).at("detail"))};
    };
    setup.survey = facts("survey");
    setup.probe = facts("probe");
    return setup.survey.state != "under_way" && setup.probe.state != "under_way";
  });
  if (setup.survey.state != "passed") return;
  follow_daemon(kRecoveryPatience, [](const json& status) {
    return status.at("healthy").get<bool>() || !status.at("nodes").at("surveying").get<bool>();
  });
}

/// Empty when one should be run.
std::string reason_for_no_trial(const doctor::Setup& setup, bool wanted) {
  if (!wanted) return "--no-jobs was given";
  if (!setup.administrator) return "run doctor as root";
  if (!setup.running || !setup.daemon || setup.daemon->version != core::version())
    return "it needs slurmctld, and skelcastd of this version";
  return setup.spool && setup.spool->hangs ? "it needs the spool" : "";
}

void add_daemon_facts(doctor::Setup& setup) {
  try {
    const json status = ask_daemon("status");
    setup.daemon = {.version = field::text(status.at("version")),
                    .trouble = field::text(status.at("trouble")),
                    .cache_network_file_system = field::text(status.at("cache").at("network_file_system")),
                    .cache_set_aside = field::text(status.at("cache").at("set_aside"))};
  } catch (const std::runtime_error& error) {
    setup.daemon_failure = error.what();
  }
}

std::vector<Finding> examine(bool with_trial) {
  std::optional<slurm::SlurmConf> conf;
  try {
    conf = slurm::SlurmConf::of_this_host();
  } catch (const std::runtime_error& error) {
    return {{"slurm", Verdict::failure, error.what(), "Install Slurm's client, or set SLURM_CONF"}};
  }
  doctor::Setup setup = doctor::gather_setup(*conf);
  add_daemon_facts(setup);
  setup.survey.detail = setup.probe.detail = reason_for_no_trial(setup, with_trial);
  if (setup.survey.detail.empty()) {
    try {
      run_trial(setup);
      add_daemon_facts(setup);
    } catch (const std::runtime_error& error) {
      setup.daemon.reset();
      setup.daemon_failure = error.what();
      setup.survey = setup.probe = {.detail = "it needs skelcastd"};
    }
  }
  return doctor::diagnose(setup);
}

void print_for_people(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    fmt::print("{:<8} {:<12} {}\n", name_of(finding.verdict), finding.check, printable(finding.detail));
    if (!finding.remedy.empty()) fmt::print("{:<21} Remedy: {}\n", "", printable(finding.remedy));
  }
}

int run_doctor(bool with_trial, const Output& output) {
  const std::vector<Finding> findings = examine(with_trial);
  const bool sound = std::ranges::count(findings, Verdict::failure, &Finding::verdict) == 0;
  json checks = json::array();
  Table table{.header = {"Check", "Verdict", "Detail", "Remedy"}};
  for (const Finding& finding : findings) {
    checks.push_back({{"check", finding.check},
                      {"verdict", name_of(finding.verdict)},
                      {"detail", finding.detail},
                      {"remedy", finding.remedy.empty() ? json() : json(finding.remedy)}});
    table.rows.push_back(
        {finding.check, std::string(name_of(finding.verdict)), finding.detail, finding.remedy});
  }
  if (output.json) {
    print_json({{"ok", sound}, {"checks", checks}});
  } else if (output.for_people()) {
    print_for_people(findings);
  } else {
    output.print(table);
  }
  return sound ? 0 : 1;
}

void declare(Options& options) {
  const auto no_jobs = options.flag("--no-jobs", "Do not try a survey and a probe");
  options.examples({"sudo skelcast doctor", "srun skelcast doctor --no-jobs"});
  options.runs([=](const Output& output) { return run_doctor(!*no_jobs, output); });
}

const Command kCommand{Group::daemon, "doctor", "Check the set-up, and give the remedy for each mistake",
                       declare};

}  // namespace
}  // namespace skelcast::cli::doctor_command
