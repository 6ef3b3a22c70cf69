// The key by which job_submit knows a submission that it has seen before.
//
// It runs inside slurmctld's locks, so it makes one linear pass, never allocates and never throws. It does
// not parse the shell: two spellings of the same work get two keys, and the daemon's recognition joins them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "core/digest.hpp"
#include "core/ids.hpp"

namespace skelcast::core {

/// So much of a script is read for comments, variables and launchers.
inline constexpr std::size_t kMaxScannedScriptBytes = 32 * 1024;
/// The rest is hashed as it stands, up to Slurm's default `max_script_size`.
inline constexpr std::size_t kMaxHashedScriptBytes = 4 * 1024 * 1024;
/// Of the arguments, and of the environment.
inline constexpr std::size_t kMaxSubmittedStrings = 4096;

/// What a job asks for, without its time limit. Numbers are only hashed, so Slurm's NO_VAL may stay.
struct ResourceShape {
  std::uint32_t tasks = 0;
  std::uint32_t tasks_per_node = 0;
  std::uint32_t min_nodes = 0;
  std::uint32_t max_nodes = 0;
  std::uint32_t cpus = 0;
  std::uint32_t cpus_per_task = 0;
  std::uint64_t memory = 0;
  std::string_view partition;
  std::string_view constraint;
  std::string_view node_list;
  std::string_view excluded_nodes;
  std::string_view gres;
  std::string_view reservation;
};

/// Views into the caller's job description. Null strings in the lists are skipped.
struct Submission {
  UserId user{};
  std::string_view script;
  /// From `$1` on: the script's own name is left out.
  std::span<const char* const> arguments;
  std::string_view work_dir;
  /// `NAME=value`, in any order.
  std::span<const char* const> environment;
  ResourceShape shape;
  /// The whole command line of srun or salloc, which bring no script and only the first of their arguments.
  std::string_view command_line;
};

/// Why the tracer must not be preloaded into a job.
enum class PreloadHazard : std::uint8_t {
  none,
  container,    ///< The image has its own libc and MPI.
  own_preload,  ///< Two preloads can hide each other.
  unread,       ///< The script is longer than kMaxScannedScriptBytes, so neither can be ruled out.
};

struct KeyedSubmission {
  /// Covers the user, the script without comments and directives, the directory, the shape and `context`.
  Digest key;
  /// Covers the arguments and the values of the variables that the script names. Not `known()` when there
  /// are neither.
  Digest context;
  PreloadHazard hazard = PreloadHazard::none;
};

[[nodiscard]] KeyedSubmission key_submission(const Submission& submission) noexcept;

/// Stands for all that a user submits in one directory.
[[nodiscard]] inline Digest place_key(UserId user, const Digest& directory) {
  return directory.with(raw(user));
}

/// Whether a program of this name runs its arguments inside a container image.
[[nodiscard]] bool is_container_launcher(std::string_view name) noexcept;

}  // namespace skelcast::core
