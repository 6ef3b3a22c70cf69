// What slurmctld says about its jobs, nodes and configuration, as plain values.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/job/mark.hpp"
#include "core/job/outcome.hpp"
#include "core/job/request.hpp"
#include "core/settings.hpp"

namespace skelcast::core {

/// MaxMemPerNode or MaxMemPerCPU. Zero for none.
struct MemoryLimit {
  std::uint64_t mib = 0;
  bool per_cpu = false;
};

struct SlurmConfiguration {
  ParsedSettings skelcast;
  UserId slurm_user{};
  /// Of `skelcast_probe_user`, if the controller knows that name.
  std::optional<UserId> probe_user;
  /// It sets factors without a call for each job, and takes every change back when the daemon dies.
  bool has_site_factor_plugin = false;
  /// Somewhere a higher job priority is a licence to preempt.
  bool priority_preempts = false;
  /// As with PreemptType=preempt/partition_prio.
  bool tiers_preempt = true;
  bool jobs_are_private = false;
  /// How long ended jobs stay listed. Zero for ever.
  Seconds min_job_age{0};
  std::uint32_t age_weight = 0;
  Seconds max_age{0};
  std::uint32_t largest_other_weight = 0;
  /// For partitions that have none of their own.
  MemoryLimit memory_limit;
  /// See slurm::Client::saved_script.
  bool saved_scripts_are_readable = false;
  /// slurm.conf says active, and the settings say shadow: in a federation, an update of a job would reach
  /// clusters that have other nodes.
  bool is_held_back = false;
};

enum class JobState : std::uint8_t { pending, running, ended };

/// What a pending job waits for.
enum class Wait : std::uint8_t {
  nodes,    ///< Or its turn.
  release,  ///< It is held.
  /// Slurm finds that none of the nodes which it may use can run it.
  suitable_nodes,
  other,  ///< A dependency, a limit or its begin time.
};

struct SlurmJob {
  JobId id{};
  /// It stays the same when the job starts.
  JobRequest request;
  std::string name;
  std::string work_dir;
  /// See core/job/label.hpp. Empty where it is just the id.
  std::string label;
  std::optional<JobId> array_id;
  /// More than one while this record stands for the waiting tasks of an array.
  std::uint32_t copies = 1;

  std::string admin_comment;
  JobMark mark;
  /// Without NICE_OFFSET.
  std::int32_t site_factor = 0;
  /// Its owner's and Skelcast's together.
  std::string excluded_nodes;
  /// Set where Slurm would work the task count out afresh at any update, unless the update repeats it.
  std::optional<std::uint32_t> tasks_to_repeat;

  JobState state = JobState::pending;
  Wait waits_for = Wait::nodes;
  /// Slurm's own words on that, if it has any.
  std::string reason;
  Ending ending = Ending::completed;
  std::uint32_t restarts = 0;
  std::uint32_t priority = 0;

  Instant submitted;
  /// Since when it has been free to run, or when it will be.
  Instant begin;
  /// While pending, the start that backfill has planned, if any.
  std::optional<Instant> start;
  Instant end;
  /// Running time so far, without suspensions.
  Seconds elapsed{0};
  /// `elapsed` stands still, as it does while a running job is suspended or being cleaned up.
  bool is_halted = false;
  /// Hostlist: the allocation, or while pending the nodes that backfill has planned.
  std::string nodes;
  std::uint32_t allocated_processors = 0;

  /// Also gives the request what only the mark knows.
  void set_mark(JobMark found) {
    mark = std::move(found);
    request.excluded_nodes = narrowed() ? mark.user_exclusions : excluded_nodes;
    request.opted_out = mark.role == JobRole::opted_out;
    request.unseen = mark.role == JobRole::other;
    request.signalled = mark.signalled;
    request.limit_is_default = mark.limit_is_default;
  }

  [[nodiscard]] bool narrowed() const { return mark.wrote(excluded_nodes); }
  /// Once its user has replaced a list that Skelcast wrote, theirs stays for good.
  [[nodiscard]] bool exclusions_set_by_hand() const { return mark.placed_on && !narrowed(); }
  [[nodiscard]] bool factor_set_by_hand() const { return site_factor != mark.site_factor; }
};

struct SlurmNode {
  std::string name;
  std::uint32_t cpus = 0;
  std::uint32_t allocated_cpus = 0;
  std::uint64_t memory_mib = 0;
  std::uint64_t allocated_memory_mib = 0;
  std::vector<std::string> features;
  Gres gres;
  /// Not down, draining, in maintenance or silent. It may be asleep, to be powered up for a job.
  bool usable = false;
  /// Usable and awake, with nothing running or completing, and not inside a reservation.
  bool idle = false;
  bool asleep = false;
  /// It may be deleted at any time, and Slurm then refuses every update of a job that names it.
  bool dynamic = false;
  Instant booted;
};

struct SlurmPartition {
  std::string name;
  std::vector<std::string> nodes;
  bool up = false;
  std::uint32_t priority_tier = 0;
  /// Zero for no limit.
  Seconds max_time{0};
  std::uint32_t max_nodes = 0;
  std::uint32_t min_nodes = 0;
  bool limits_cpus_per_node = false;
  /// Only some accounts, groups, QOS or hosts may use it, or it has a QOS whose limits only Slurm knows.
  bool restricted = false;
  MemoryLimit memory_limit;
  bool is_default = false;
  /// The limit of a job that asks for none.
  Seconds default_time{0};
};

struct SlurmReservation {
  std::string name;
  std::vector<std::string> nodes;
  Instant start;
  Instant end;
};

struct ClusterState {
  Instant now;
  /// Jobs stay listed for MinJobAge after their end.
  std::vector<SlurmJob> jobs;
  std::vector<SlurmNode> nodes;
  std::vector<SlurmPartition> partitions;
  std::vector<SlurmReservation> reservations;
  /// Set, and sorted, when `jobs` is only those of these that exist.
  std::optional<std::vector<JobId>> asked_for;

  /// If not, its absence from `jobs` says nothing.
  [[nodiscard]] bool would_list(JobId job) const {
    return !asked_for || std::ranges::binary_search(*asked_for, job);
  }
};

}  // namespace skelcast::core
