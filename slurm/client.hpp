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

/// A probe or a survey. It takes its nodes whole, and is never requeued.
struct SiteJob {
  core::UserId user{};
  std::string name;
  /// Its words are never read as shell text.
  std::vector<std::string> command;
  /// srun's options, for a command that is to be launched by it.
  std::vector<std::string> launch;
  /// Where it runs, and writes `output`.
  std::string directory;
  /// Comma-separated.
  std::string partitions;
  std::string qos;
  std::vector<std::string> nodes;
  std::chrono::minutes time_limit{1};
  /// Otherwise only backfill would start it, and that does not look far down a long queue.
  bool heads_the_queue = true;
  /// Of each node. Zero for all of it.
  std::uint64_t memory_mib = 0;
};

/// The fields change together, in one call.
struct JobChange {
  std::string admin_comment;
  std::optional<std::int32_t> site_factor;
  std::optional<std::string> excluded_nodes;
  bool begins_now = false;
};

/// Any thread may call. Every call may throw SlurmError.
class Client {
 public:
  Client() = default;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  virtual ~Client() = default;

  /// As slurmctld holds it now, so that it follows `scontrol reconfigure`.
  virtual core::SlurmConfiguration configuration() = 0;
  virtual core::ClusterState state() = 0;
  /// The same with only these jobs, which must be sorted and not none.
  virtual core::ClusterState state_of(std::vector<core::JobId> jobs) = 0;
  virtual std::optional<core::SlurmJob> job(core::JobId id) = 0;
  virtual std::string script(core::JobId id) = 0;
  /// The same from StateSaveLocation, which costs slurmctld nothing. Of an array, `id` is the array's.
  virtual std::string saved_script(core::JobId id) = 0;

  virtual core::JobId submit(const SiteJob& job) = 0;
  virtual void cancel(core::JobId id) = 0;
  virtual void change(const core::SlurmJob& job, const JobChange& change) = 0;

  /// Creates or changes a reservation for root alone, which running jobs may overlap.
  virtual void reserve(const core::SlurmReservation& reservation) = 0;
  virtual void release(const std::string& reservation_name) = 0;

  [[nodiscard]] virtual std::uint64_t calls_made() const = 0;
};

/// The cluster of $SLURM_CONF, or of the default slurm.conf. Throws SlurmError when there is none.
[[nodiscard]] std::unique_ptr<Client> connect();

}  // namespace skelcast::slurm
