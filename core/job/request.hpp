// What a job asks for. job_submit fills it from a submission, the Slurm client from a job's record, and the
// simulator from a line of a log.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/ids.hpp"
#include "core/time.hpp"

namespace skelcast::core {

/// Counts by name, or by name and type: `gpu` or `gpu:a100`.
using Gres = std::map<std::string, std::uint64_t, std::less<>>;

/// Adds a list as Slurm writes it, such as `gres:gpu:4`, `gres/gpu:a100=2` or a node's `gpu:4(S:0),mps:100`.
void add_gres(Gres& gres, std::string_view list, std::uint64_t times = 1);

/// Of all types together.
[[nodiscard]] std::uint64_t count_of(const Gres& gres, std::string_view name_and_type);

/// What a script shows of itself that limits what Skelcast may do. The later one outweighs the earlier.
enum class ScriptLimit : std::uint8_t {
  none,
  opaque,
  open_ended,
  too_large,
  rejected_by_sbatch,
  resumes,
  bounded_by_clock,
  bounded_by_signal,
};

struct JobRequest {
  UserId user{};
  std::string user_name;
  std::string account;
  /// Comma-separated, as are the partitions.
  std::string qos;
  std::string partitions;
  /// False for srun and salloc, which bring no script.
  bool batch = true;

  std::uint32_t processors = 1;
  std::uint32_t nodes = 1;
  /// Zero for any number.
  std::uint32_t max_nodes = 0;
  std::uint32_t cpus_per_task = 1;
  std::uint32_t cpus_per_node = 0;
  std::uint64_t memory_per_node_mib = 0;
  std::uint64_t memory_per_cpu_mib = 0;
  bool exclusive = false;
  /// For the whole job.
  Gres gres;
  /// It asks for sockets, cores, threads, disk, switches or contiguous nodes.
  bool has_layout_demands = false;
  std::string constraint;
  std::string required_nodes;
  /// The owner's own, without Skelcast's.
  std::string excluded_nodes;
  std::string reservation;
  bool prefers_features = false;

  /// Zero when there is no limit.
  Seconds time_limit{0};
  /// The limit is its partition's, and so says nothing about the job.
  bool limit_is_default = false;
  bool has_time_min = false;
  /// It asks for a warning signal, or traps one.
  bool signalled = false;

  bool array = false;
  /// Unset while one record stands for all the waiting tasks of an array.
  std::optional<std::uint32_t> array_task;
  bool heterogeneous = false;
  bool from_scrontab = false;
  bool container = false;
  bool own_preload = false;
  ScriptLimit script = ScriptLimit::none;

  bool opted_out = false;
  /// job_submit did not take it on, most often because the daemon was down.
  bool unseen = false;
};

}  // namespace skelcast::core
