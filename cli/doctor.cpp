// skelcast doctor: checks this host's set-up, with or without a daemon.
#include <fmt/core.h>

#include <algorithm>

#include "cli/answer_fields.hpp"
#include "cli/command.hpp"
#include "cli/daemon_client.hpp"
#include "cli/doctor/diagnosis.hpp"

namespace skelcast::cli::doctor_command {
namespace {

using doctor::Finding;
using doctor::Verdict;
using nlohmann::json;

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

std::vector<Finding> examine() {
  std::optional<slurm::SlurmConf> conf;
  try {
    conf = slurm::SlurmConf::of_this_host();
  } catch (const std::runtime_error& error) {
    return {{"slurm", Verdict::failure, error.what(), "Install Slurm's client, or set SLURM_CONF"}};
  }
  doctor::Setup setup = doctor::gather_setup(*conf);
  add_daemon_facts(setup);
  return doctor::diagnose(setup);
}

void print_for_people(const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    fmt::print("{:<8} {:<12} {}\n", name_of(finding.verdict), finding.check, printable(finding.detail));
    if (!finding.remedy.empty()) fmt::print("{:<21} Remedy: {}\n", "", printable(finding.remedy));
  }
}

int run_doctor(const Output& output) {
  const std::vector<Finding> findings = examine();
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
  options.examples({"skelcast doctor", "srun skelcast doctor"});
  options.runs(run_doctor);
}

const Command kCommand{Group::daemon, "doctor", "Check the set-up, and give the remedy for each mistake",
                       declare};

}  // namespace
}  // namespace skelcast::cli::doctor_command
