// A set-up in which doctor finds no fault, for tests to make one mistake in.
#pragma once

#include <catch2/catch.hpp>
#include <functional>

#include "cli/doctor/diagnosis.hpp"
#include "core/installation.hpp"

namespace skelcast::test::diagnosis {

using namespace cli::doctor;

inline Setup sound_setup() {
  const Keys keys{{"JobSubmitPlugins", "lua,skelcast"},
                  {"PrioritySiteFactorPlugin", "skelcast"},
                  {"PriorityType", "priority/multifactor"},
                  {"PriorityWeightAge", "1000"},
                  {"PreemptMode", "REQUEUE"},
                  {"MinJobAge", "300 sec"},
                  {"AccountingStorageType", "accounting_storage/slurmdbd"}};
  const PluginFile plugin{"/plugins/any.so", "24.11.5"};
  const Association account{.account = "skelcast", .parent = "root"};
  const Association user{.account = "skelcast", .user = "skelcast", .qos = {"skelcast"}};
  return {
      .written = keys,
      .running = keys,
      .slurm_version = "24.11.5",
      .on_controller = true,
      .controller = "ctl1",
      .slurm_user = 64030,
      .administrator = true,
      .partitions = {{{"PartitionName", "batch"}, {"Nodes", "n[1-4]"}, {"State", "UP"}, {"AllowQos", "ALL"}}},
      .accounting =
          Accounting{{account, user}, {{"normal", {}}, {"skelcast", {.usage_factor = 0}}}, "skelcast"},
      .service_user = ServiceUser{900, {"skelcast"}},
      .spank_line = SpankLine{},
      .job_submit = plugin,
      .site_factor = plugin,
      .spank = plugin,
      .spool = FolderFacts{.owner = 900, .mode = 01733},
      .state = FolderFacts{.mode = 0755},
      .daemon = DaemonFacts{.version = std::string(core::version())},
      .survey = {"passed"},
      .probe = {"passed"}};
}

inline std::vector<Finding> complaints(const Setup& setup) {
  std::vector<Finding> findings = diagnose(setup);
  std::erase_if(findings, [](const Finding& finding) { return finding.verdict < Verdict::warning; });
  return findings;
}

/// The one finding that a mistake causes, as "check: detail: remedy".
inline std::string complaint_after(const std::function<void(Setup&)>& mistake) {
  Setup setup = sound_setup();
  mistake(setup);
  const std::vector<Finding> findings = complaints(setup);
  REQUIRE(findings.size() == 1);
  CHECK_FALSE(findings[0].remedy.empty());
  return findings[0].check + ": " + findings[0].detail + ": " + findings[0].remedy;
}

}  // namespace skelcast::test::diagnosis
