// Says what a job script does, from its text alone: which programs it starts, on which inputs, and whether
// Skelcast may act on it. Pure. It executes nothing and opens no file, and no script makes it throw.
//
// Only the digests, the parameters and the programs' names are fit to be stored or logged. The paths are for
// fingerprint_inputs().
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/digest.hpp"
#include "core/ids.hpp"
#include "core/job/outcome.hpp"
#include "core/job/submit_key.hpp"

namespace skelcast::recognition {

inline constexpr std::size_t kMaxScriptBytes = core::kMaxHashedScriptBytes;

/// What Slurm's record says about a job, beside its script.
struct JobContext {
  core::UserId user{};
  std::string work_dir;
  /// core::KeyedSubmission::context, which the plugin leaves in the job's mark.
  core::Digest arguments_and_variables;
  /// These give `$HOME`, `$USER` and `$SLURM_JOB_NAME`. Each may be left empty.
  std::string home_dir;
  std::string user_name;
  std::string job_name;
  /// Has more than one task or node. Such a job is expected to start MPI, even where its script hides how.
  bool parallel = false;
  bool array = false;
  /// Set for one task of an array, which then has work of its own.
  std::optional<std::uint32_t> array_task;
  bool heterogeneous = false;
  bool signal = false;
  bool time_min = false;
  bool node_list = false;
  bool gres = false;
  bool container = false;
  /// The submitted environment has an LD_PRELOAD. One that the script sets is found here.
  bool own_preload = false;
};

/// Why Skelcast changes nothing about a job.
enum class LeaveAlone : std::uint8_t {
  rejected_by_sbatch,
  beyond_limits,
  heterogeneous,
  container,
  bounded_by_signal,
  bounded_by_clock,
  scheduled_by_user,
  opaque,
};

/// What Skelcast does with a job.
enum class Action : std::uint8_t {
  predict,
  predict_if_evidence,  ///< From its own runs or a validated scaling model.
  learn_at_runtime,     ///< Only the trace can name it.
  observe,              ///< Record it, and change nothing.
  observe_no_preload,
  none,
};

enum class InputKind : std::uint8_t {
  none,       ///< The launch lines say everything.
  named,      ///< Files named on the launch lines.
  directory,  ///< Files of fixed names in the directory that the program runs in.
  runtime,    ///< Decided only while the job runs.
};

/// Where a job's inputs lie. The paths are absolute when the work directory is.
struct InputPaths {
  InputKind kind = InputKind::none;
  /// Files that the launch lines give as input.
  std::vector<std::string> files;
  /// Programs and scripts given by path.
  std::vector<std::string> executables;
  /// Other words that may name files, which may as well be outputs.
  std::vector<std::string> candidates;
  std::vector<std::string> directories;
};

/// One start of a program. A line that a loop repeats unchanged is one step.
struct LaunchStep {
  /// Such as `lmp`, `gmx_mpi mdrun`, `python train.py` or `md.sif:lmp`. Empty when the text does not tell.
  std::string program;
  /// `srun`, `mpirun` or the like. Empty for a program that is started directly.
  std::string launcher;
  /// Where the launch line gives a number.
  std::optional<std::uint32_t> ranks;
  /// It runs only on some condition, or a number of times that is not known.
  bool conditional = false;

  bool operator==(const LaunchStep&) const = default;
};

struct Recognition {
  /// Equal for one user's scripts that do the same work in the same directory, resources aside.
  core::Digest work;
  /// Equal for the same programs, whatever their inputs and whoever runs them.
  core::Digest application;
  /// `work` without the numbers in `parameters`: equal for the runs that one scaling model describes.
  core::Digest series;
  /// The resources that the script itself chooses: launchers' rank counts and threads per rank.
  /// Not `known()` when it leaves them all to Slurm.
  core::Digest layout;
  /// The launched programs, each once and in order; without any, the programs started directly.
  std::vector<std::string> programs;
  std::vector<LaunchStep> steps;
  InputPaths inputs;
  /// Positive numbers on the launch lines, sorted by name. `ranks` is there when a launcher gives it.
  std::vector<core::Parameter> parameters;
  std::optional<LeaveAlone> leave_alone;
  /// Once the very same job has run before.
  Action action = Action::none;
  /// The job asks for GRES, of which a skeleton knows nothing.
  bool history_only = false;
  /// Its elapsed time tells what the work takes. False when a clock, a signal or a checkpoint decides it.
  bool teaches_runtime = true;
  /// It is left alone only because it asks for a warning signal or traps one. Many such jobs finish long
  /// before the signal, which their history can show and their script cannot.
  bool only_warned = false;
};

[[nodiscard]] Recognition recognise(std::string_view script, const JobContext& context);

/// A sentence for the job's owner.
[[nodiscard]] std::string_view describe(LeaveAlone reason);
[[nodiscard]] std::string_view to_string(Action action);
[[nodiscard]] std::string_view to_string(InputKind kind);

}  // namespace skelcast::recognition
