// What the fault trials share: a private cluster, a stream of MPI jobs, and questions to the daemon.
#pragma once

#include <nlohmann/json.hpp>
#include <random>
#include <set>
#include <string>

#include "tests/cluster/harness/cluster.hpp"

namespace skelcast::bench {

class Trial {
 public:
  Trial();

  /// `skelcast ARGUMENTS --json`, as root.
  nlohmann::json ask(const std::string& arguments) const;  // NOLINT(*-nodiscard)
  [[nodiscard]] std::set<std::string> skeleton_ids() const;
  [[nodiscard]] std::uint64_t outcomes() const;

  /// A short 2-rank job that has never run before, so that it leaves a new skeleton. `then` follows its
  /// launch.
  core::JobId submit_new_work(const std::string& then = "");

  /// Until the daemon answers, its last pass went well, and the plugins have its snapshot.
  void await_health() const;
  void await_outcome(core::JobId job) const;
  /// The id of the first skeleton that is not in `known`.
  std::string await_new_skeleton(const std::set<std::string>& known) const;  // NOLINT(*-nodiscard)

  const test::Cluster cluster = test::Cluster::shared();
  std::mt19937 random{std::random_device{}()};
};

/// Throws, naming what should have held.
void require(bool holds, const std::string& expectation);

/// Each trial returns what it observed, or throws.
std::string kill_daemon(Trial& trial, int kills);
std::string restart_controller(Trial& trial);
std::string kill_accounting(Trial& trial);
std::string fill_disk(Trial& trial);
std::string lose_probe_node(Trial& trial);
std::string requeue_job(Trial& trial);

}  // namespace skelcast::bench
