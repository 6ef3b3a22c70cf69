// What slurmctld says about its jobs, nodes and configuration, as plain values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/job/mark.hpp"
#include "core/job/outcome.hpp"
#include "core/settings.hpp"

namespace skelcast::core {

struct SlurmConfiguration {
  ParsedSettings skelcast;
  UserId slurm_user{};
  std::string site_factor_plugin;
  std::uint32_t age_weight = 0;
  Seconds max_age{0};
  std::uint32_t largest_other_weight = 0;
};

enum class JobState : std::uint8_t { pending, running, ended };

struct SlurmJob {
  JobId id{};
  UserId user{};
  std::uint32_t group = 0;
  std::string account;
  std::string name;
  std::string work_dir;
  /// Comma-separated while pending.
  std::string partitions;
  std::string admin_comment;
  std::optional<JobMark> mark;

  JobState state = JobState::pending;
  /// Pending only for want of nodes or priority: not held, dependent or over a limit.
  bool eligible = false;
  /// Pending because its owner or account runs as many jobs, CPUs or nodes as they may.
  bool at_limit = false;
  Ending ending = Ending::completed;
  std::uint32_t restarts = 0;
  std::uint32_t priority = 0;
  /// Without NICE_OFFSET.
  std::int32_t site_factor = 0;

  /// The request, which stays the same when the job starts.
  std::uint32_t processors = 0;
  std::uint32_t node_count = 0;
  /// Zero for any number. Slurm forgets it at the start, and then it is the size of the allocation.
  std::uint32_t max_nodes = 0;
  std::uint32_t cpus_per_task = 1;
  std::uint32_t cpus_per_node = 0;
  std::uint64_t memory_per_node_mib = 0;
  std::uint64_t memory_per_cpu_mib = 0;
  bool exclusive = false;
  /// It asks for sockets, cores, threads, disk, switches or contiguous nodes.
  bool has_layout_demands = false;
  std::string constraint;
  std::string required_nodes;
  std::string excluded_nodes;
  std::string reservation;
  /// Zero when there is no limit.
  Seconds time_limit{0};

  bool batch = false;
  /// The id of the array that it belongs to. While pending, one record may stand for many tasks.
  std::optional<JobId> array;
  std::optional<std::uint32_t> array_task;
  bool heterogeneous = false;
  bool has_gres = false;
  bool has_container = false;
  bool has_time_min = false;

  Instant submitted;
  /// While pending, the start that backfill has planned, if any.
  std::optional<Instant> start;
  Instant end;
  /// Running time so far, without suspensions.
  Seconds elapsed{0};
  /// Hostlist: the allocation, or while pending the nodes that backfill has planned.
  std::string nodes;
  std::uint32_t allocated_processors = 0;

  /// A probe or a survey.
  [[nodiscard]] bool is_skelcasts_own() const {
    return mark && (mark->role == JobRole::probe || mark->role == JobRole::survey);
  }
};

struct SlurmNode {
  std::string name;
  std::uint32_t cpus = 0;
  std::uint32_t allocated_cpus = 0;
  std::uint64_t memory_mib = 0;
  std::uint64_t allocated_memory_mib = 0;
  std::vector<std::string> features;
  /// Responding, powered up, and not down, draining or in maintenance.
  bool usable = false;
  /// Usable, with nothing running or completing, and not inside a reservation.
  bool idle = false;
  Instant booted;
};

struct SlurmPartition {
  std::string name;
  std::vector<std::string> nodes;
  bool up = false;
  /// Zero for no limit.
  Seconds max_time{0};
  std::uint32_t max_nodes = 0;
  std::uint32_t min_nodes = 0;
  /// Only some accounts, groups or QOS may use it, or it has a QOS whose limits only Slurm knows.
  bool restricted = false;
};

struct SlurmReservation {
  std::string name;
  std::vector<std::string> nodes;
  Instant start;
  Instant end;
};

inline bool is_guard(const SlurmReservation& reservation) {
  return reservation.name.starts_with("skelcast_");
}

struct ClusterState {
  Instant now;
  /// Jobs stay listed for MinJobAge after their end.
  std::vector<SlurmJob> jobs;
  std::vector<SlurmNode> nodes;
  std::vector<SlurmPartition> partitions;
  std::vector<SlurmReservation> reservations;
};

}  // namespace skelcast::core
