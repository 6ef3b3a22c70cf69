// The seam between Skelcast and slurmctld. There is deliberately no way to change a time limit.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/cluster_state.hpp"

namespace skelcast::slurm {

/// slurmctld refused a call or could not be reached.
class SlurmError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One of Skelcast's own short jobs. A probe goes to the head of the queue. It is never requeued, and has
/// SLURM_CONF and a plain PATH in its environment.
struct OwnJob {
  core::JobRole role = core::JobRole::probe;
  core::UserId user{};
  std::uint32_t group = 0;
  std::string name;
  std::string script;
  /// The script's $1, $2 and so on: pass every path this way, so that none is read as shell text.
  std::vector<std::string> arguments;
  std::string work_dir = "/";
  std::string output = "/dev/null";
  /// Comma-separated.
  std::string partitions;
  std::string account;
  std::string qos;
  /// Exactly these nodes, taken whole.
  std::vector<std::string> nodes;
  std::uint32_t tasks = 1;
  std::uint32_t cpus_per_task = 1;
  std::chrono::minutes time_limit{1};
};

/// The fields change together, in one call.
struct JobChange {
  std::string admin_comment;
  std::optional<std::int32_t> site_factor;
  std::optional<std::string> excluded_nodes;
};

/// Every call may throw SlurmError.
class SlurmClient {
 public:
  SlurmClient() = default;
  SlurmClient(const SlurmClient&) = delete;
  SlurmClient& operator=(const SlurmClient&) = delete;
  virtual ~SlurmClient() = default;

  /// As slurmctld holds it now, so that it follows `scontrol reconfigure`.
  virtual core::SlurmConfiguration configuration() = 0;
  virtual core::ClusterState state() = 0;
  virtual std::optional<core::SlurmJob> job(core::JobId id) = 0;
  virtual std::string script(core::JobId id) = 0;

  virtual core::JobId submit(const OwnJob& job) = 0;
  virtual void cancel(core::JobId id) = 0;
  virtual void change(core::JobId id, const JobChange& change) = 0;

  /// Creates or changes a reservation for root alone, which running jobs may overlap.
  virtual void reserve(const core::SlurmReservation& reservation) = 0;
  virtual void release(const std::string& reservation_name) = 0;

  [[nodiscard]] virtual std::uint64_t calls_made() const = 0;
};

/// The cluster of $SLURM_CONF, or of the default slurm.conf. Throws SlurmError when there is none.
[[nodiscard]] std::unique_ptr<SlurmClient> connect_to_slurm();

}  // namespace skelcast::slurm
