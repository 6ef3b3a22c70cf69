#include "cli/doctor/site_rules.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <cstdlib>
#include <set>

#include "core/hostlist.hpp"
#include "core/job/own_names.hpp"

namespace skelcast::cli::doctor::checks {
namespace {

using Names = std::vector<std::string>;

bool is_among(const std::string& name, const Names& names) { return std::ranges::count(names, name) > 0; }

/// Zero for a word, such as UNLIMITED.
long number_of(const Keys& keys, const std::string& key) {
  return std::strtol(value_of(keys, key).c_str(), nullptr, 10);
}

/// What Slurm takes a probe or a survey for. An empty list is something that Slurm does not know.
struct Submitter {
  /// Its account, and then those above it, where Slurm counts them.
  Names accounts;
  Names qos;
  Names groups;
  Names hosts;
};

const Association* service_association(const Setup& setup) {
  if (!setup.accounting) return nullptr;
  const auto& all = setup.accounting->associations;
  const auto found = std::ranges::find_if(all, [&](const Association& each) {
    return each.user == setup.settings().probe_user && each.account == setup.accounting->default_account;
  });
  return found != all.end() ? &*found : nullptr;
}

std::string qos_of(const Association& association, const core::Settings& settings) {
  if (!settings.probe_qos.empty()) return settings.probe_qos;
  if (!association.default_qos.empty()) return association.default_qos;
  return association.qos.size() == 1 ? association.qos.front() : "normal";
}

Submitter submitter_of(const Setup& setup) {
  Submitter submitter{.groups = setup.service_user->groups, .hosts = {setup.controller}};
  const Association* association = service_association(setup);
  if (association == nullptr) return submitter;
  submitter.qos = {qos_of(*association, setup.settings())};
  submitter.accounts = {association->account};
  if (setup.slurm_version.starts_with("22.05")) return submitter;
  const auto& all = setup.accounting->associations;
  while (true) {
    const auto own = std::ranges::find_if(all, [&](const Association& each) {
      return each.account == submitter.accounts.back() && !each.parent.empty();
    });
    if (own == all.end() || is_among(own->parent, submitter.accounts)) return submitter;
    submitter.accounts.push_back(own->parent);
  }
}

struct Obstacles {
  Names rules;
  /// The same rules as they would have to be.
  Names mended;
};

Obstacles obstacles_in(const Keys& partition, const Submitter& submitter) {
  Obstacles found;
  const auto add = [&](const std::string& key, const std::string& mended) {
    found.rules.push_back(key + "=" + value_of(partition, key));
    found.mended.push_back(key + "=" + mended);
  };
  const auto allow = [&](const std::string& key, const Names& ours) {
    const std::string list = value_of(partition, key);
    const Names listed = core::names_in(list);
    if (list.empty() || list == "ALL" || std::ranges::find_first_of(listed, ours) != listed.end()) return;
    add(key, ours.empty() ? "ALL" : list + "," + ours.front());
  };
  const auto deny = [&](const std::string& key, const Names& ours) {
    Names listed = core::comma_separated(value_of(partition, key));
    if (std::erase_if(listed, [&](const std::string& name) { return is_among(name, ours); }) > 0)
      add(key, fmt::format("\"{}\"", fmt::join(listed, ",")));
  };
  allow("AllowAccounts", submitter.accounts);
  deny("DenyAccounts", submitter.accounts);
  allow("AllowQos", submitter.qos);
  deny("DenyQos", submitter.qos);
  allow("AllowGroups", submitter.groups);
  allow("AllocNodes", submitter.hosts);
  for (const char* key : {"RootOnly", "ReqResv"}) {
    if (value_of(partition, key) == "YES") add(key, "NO");
  }
  // Nodes are taken whole.
  const long most_cpus = number_of(partition, "MaxCPUsPerNode");
  if (most_cpus > 0 && most_cpus * number_of(partition, "TotalNodes") < number_of(partition, "TotalCPUs"))
    add("MaxCPUsPerNode", "UNLIMITED");
  // A node is surveyed alone.
  if (number_of(partition, "MinNodes") > 1) add("MinNodes", "1");
  return found;
}

/// In a lower tier than a waiting job, a probe would be left to backfill. In a higher one, it might preempt.
std::string own_partition_line(const Setup& setup, const Submitter& submitter) {
  std::set<long> tiers;
  for (const Keys& partition : setup.partitions) tiers.insert(number_of(partition, "PriorityTier"));
  const bool tiers_preempt = setup.in_force("PreemptType").ends_with("partition_prio");
  return fmt::format("PartitionName={} Nodes=ALL Hidden=YES AllowGroups={} PriorityTier={}",
                     core::kOwnPartition, submitter.groups.empty() ? "ALL" : submitter.groups.front(),
                     tiers_preempt ? *tiers.begin() : *tiers.rbegin());
}

Finding service_qos(const Setup& setup, const Association& association) {
  const std::string name = qos_of(association, setup.settings());
  const std::string grant = fmt::format("sacctmgr -i modify user {} set QOS+={}", association.user, name);
  const auto qos = setup.accounting->qos.find(name);
  if (qos == setup.accounting->qos.end()) {
    return failure(
        fmt::format("skelcast_probe_qos names {}, and there is no such QOS", name),
        fmt::format("Correct it, or run: sacctmgr -i add qos {} UsageFactor=0 && {}", name, grant));
  }
  if (!is_among(name, association.qos))
    return failure(fmt::format("{} has not been granted the QOS {}", association.user, name),
                   "Run: " + grant);
  const std::string own_qos = fmt::format(
      "Run: sacctmgr -i add qos {0} UsageFactor=0; sacctmgr -i modify user {0} set QOS={0} DefaultQOS={0}",
      association.user);
  if (!qos->second.preempts.empty()) {
    return warning(fmt::format("the QOS {} lets probes preempt {}", name, qos->second.preempts),
                   name == association.user
                       ? fmt::format("Run: sacctmgr -i modify qos {} set Preempt=''", name)
                       : own_qos);
  }
  const bool is_shared = std::ranges::any_of(setup.accounting->associations, [&](const Association& each) {
    return each.account == association.account && !each.user.empty() && each.user != association.user;
  });
  if (is_shared && qos->second.usage_factor > 0)
    return warning("probes count against the fair share of the other users of " + association.account,
                   own_qos);
  return ok(fmt::format("account {}, QOS {}", association.account, name));
}

bool preempts_by_priority(const std::string& mode) {
  return boost::icontains(mode, "WITHIN") || boost::icontains(mode, "PRIORITY");
}

}  // namespace

Finding service_user(const Setup& setup) {
  const std::string& name = setup.settings().probe_user;
  if (!setup.service_user) {
    return failure(fmt::format("there is no user {} on this host, for probes and surveys to run as", name),
                   "With one uid for all hosts, run: useradd --system --user-group --uid UID " + name);
  }
  if (setup.service_user->id == 0 || setup.service_user->id == setup.slurm_user) {
    return failure(name + " is root or SlurmUser, and may not replay users' skeletons",
                   "Set skelcast_probe_user=skelcast in PriorityParameters");
  }
  return ok(fmt::format("{}, uid {}", name, setup.service_user->id));
}

Finding accounting(const Setup& setup) {
  if (!setup.running) return skipped("it needs slurmctld");
  if (!setup.has_slurmdbd()) return ok("there is no slurmdbd, so probes need no account");
  if (!setup.administrator) return skipped("run doctor as root");
  if (!setup.accounting) return warning("sacctmgr gets no answer", "Start slurmdbd");
  if (const Association* association = service_association(setup)) return service_qos(setup, *association);

  const std::string& user = setup.settings().probe_user;
  const std::string qos = setup.settings().probe_qos.empty() ? user : setup.settings().probe_qos;
  std::string remedy = "Run: ";
  if (!setup.accounting->qos.contains(qos))
    remedy += fmt::format("sacctmgr -i add qos {} UsageFactor=0 && ", qos);
  if (std::ranges::count(setup.accounting->associations, user, &Association::account) == 0)
    remedy += fmt::format("sacctmgr -i add account {} Fairshare=0 && ", user);
  remedy += fmt::format("sacctmgr -i add user {0} Account={0} QOS={1} DefaultQOS={1}", user, qos);
  const bool is_enforced =
      setup.in_force("AccountingStorageEnforce").find("associations") != std::string::npos;
  return (is_enforced ? failure : warning)(user + " has no association on this cluster", remedy);
}

Finding preemption(const Setup& setup) {
  if (!setup.running) return skipped("it needs slurmctld");
  const std::string mode = setup.in_force("PreemptMode");
  Names places;
  if (preempts_by_priority(mode)) places.emplace_back("slurm.conf");
  for (const Keys& partition : setup.partitions) {
    const std::string own = value_of(partition, "PreemptMode");
    if (own != mode && preempts_by_priority(own))
      places.push_back("the partition " + value_of(partition, "PartitionName"));
  }
  for (const auto& [name, qos] : setup.accounting.value_or(Accounting{}).qos) {
    if (preempts_by_priority(qos.preempt_mode)) places.push_back("the QOS " + name);
  }
  if (mode == "OFF" || places.empty()) return ok("a higher priority preempts nothing");
  return warning(
      "a higher priority may preempt, so no job gets a bonus or a promotion, and probes wait for backfill",
      fmt::format("To have them, take WITHIN and PRIORITY out of PreemptMode in {}",
                  fmt::join(places, ", ")));
}

std::vector<Finding> partitions(const Setup& setup) {
  if (!setup.running || !setup.service_user) return {skipped("it needs slurmctld and the service user")};
  if (!setup.administrator) return {skipped("run doctor as root")};
  if (setup.has_slurmdbd() && service_association(setup) == nullptr)
    return {skipped("it needs the service user's association")};

  const Submitter submitter = submitter_of(setup);
  std::set<std::string> reachable;
  std::vector<std::pair<const Keys*, Obstacles>> closed;
  for (const Keys& partition : setup.partitions) {
    const std::string name = value_of(partition, "PartitionName");
    const bool is_used = setup.settings().covers_partition(name) || name == core::kOwnPartition;
    if (!is_used || value_of(partition, "State") != "UP") continue;
    if (Obstacles obstacles = obstacles_in(partition, submitter); !obstacles.rules.empty()) {
      closed.emplace_back(&partition, std::move(obstacles));
    } else {
      for (std::string& node : core::names_in(value_of(partition, "Nodes")))
        reachable.insert(std::move(node));
    }
  }

  std::vector<Finding> findings;
  for (const auto& [partition, obstacles] : closed) {
    const std::string name = value_of(*partition, "PartitionName");
    Names nodes = core::names_in(value_of(*partition, "Nodes"));
    // Skelcast's own partition is used wherever it has the nodes, so no other makes up for it.
    const bool is_own = name == core::kOwnPartition;
    if (!is_own) std::erase_if(nodes, [&](const std::string& node) { return reachable.contains(node); });
    if (nodes.empty()) continue;
    findings.push_back(
        failure(fmt::format("no probe or survey can reach {}: the partition {} has {}",
                            core::compress_hostlist(nodes), name, fmt::join(obstacles.rules, " ")),
                fmt::format("In slurm.conf, give that partition {}{}", fmt::join(obstacles.mended, " "),
                            is_own ? "" : ", or add: " + own_partition_line(setup, submitter))));
  }
  if (findings.empty())
    findings.push_back(ok(fmt::format("probes and surveys can reach {} node(s)", reachable.size())));
  return findings;
}

std::optional<std::string> partition_line_if_needed(const Setup& setup) {
  const Names own{setup.settings().probe_user};
  const Submitter submitter = setup.service_user && service_association(setup) != nullptr
                                  ? submitter_of(setup)
                                  : Submitter{own, own, own, {setup.controller}};
  const auto is_own = [](const Keys& partition) {
    return value_of(partition, "PartitionName") == core::kOwnPartition;
  };
  const auto is_closed = [&](const Keys& partition) {
    return setup.settings().covers_partition(value_of(partition, "PartitionName")) &&
           !obstacles_in(partition, submitter).rules.empty();
  };
  if (std::ranges::any_of(setup.partitions, is_own) || std::ranges::none_of(setup.partitions, is_closed))
    return std::nullopt;
  return own_partition_line(setup, submitter);
}

std::vector<Finding> scope(const Setup& setup) {
  if (!setup.running) return {skipped("it needs slurmctld")};
  if (!setup.administrator) return {skipped("run doctor as root")};
  std::vector<Finding> findings;
  const auto check = [&](std::string_view kind, const Names& within, const Names& excluded,
                         std::string_view listing, const auto& exists) {
    for (const auto& [prefix, names] : {std::pair{"", &within}, std::pair{"exclude_", &excluded}}) {
      for (const std::string& name : *names) {
        if (exists(name)) continue;
        findings.push_back(
            failure(fmt::format("skelcast_{0}{1}{2} names {3}, and there is no such {1}", prefix, kind,
                                kind == "qos" ? "" : "s", name),
                    fmt::format("Correct it in PriorityParameters; `{}` lists them", listing)));
      }
    }
  };
  const core::Settings& settings = setup.settings();
  check("partition", settings.partitions, settings.exclude_partitions, "sinfo -as",
        [&](const std::string& name) {
          return std::ranges::any_of(
              setup.partitions, [&](const Keys& each) { return value_of(each, "PartitionName") == name; });
        });
  check("account", settings.accounts, settings.exclude_accounts, "sacctmgr show account",
        [&](const std::string& name) {
          return !setup.accounting ||
                 std::ranges::count(setup.accounting->associations, name, &Association::account) > 0;
        });
  check("qos", settings.qos, settings.exclude_qos, "sacctmgr show qos",
        [&](const std::string& name) { return !setup.accounting || setup.accounting->qos.contains(name); });
  for (const std::string& name : setup.unknown_users)
    findings.push_back(failure(fmt::format("the scope names {}, and there is no such user", name),
                               "Correct it in PriorityParameters; `getent passwd` lists them"));
  if (findings.empty()) findings.push_back(ok("all that the settings name exists"));
  return findings;
}

}  // namespace skelcast::cli::doctor::checks
