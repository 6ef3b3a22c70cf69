// Says what a job script does, from its text alone: which programs it starts, on which inputs, and what
// limits Skelcast in acting on it. Pure. It executes nothing and opens no file, and no script makes it throw.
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
#include "core/job/request.hpp"
#include "core/job/submit_key.hpp"

namespace skelcast::recognition {

inline constexpr std::size_t kMaxScriptBytes = core::kMaxHashedScriptBytes;

/// What Slurm's record says about a job, beside its script.
struct JobContext {
  core::JobRequest request;
  std::string work_dir;
  /// core::KeyedSubmission::context, which the plugin leaves in the job's mark.
  core::Digest arguments_and_variables;
  /// These give `$HOME` and `$SLURM_JOB_NAME`. Each may be left empty.
  std::string home_dir;
  std::string job_name;

  /// Such a job is expected to start MPI, even where its script hides how.
  [[nodiscard]] bool parallel() const {
    return request.processors > request.cpus_per_task || request.nodes > 1;
  }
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
  /// Programs and scripts given by path, and containers' images. An image, be it a file or a directory, is
  /// marked by a slash at its end: the inputs are unchecked unless it exists.
  std::vector<std::string> executables;
  /// Other words that may name files, which may as well be outputs.
  std::vector<std::string> candidates;
  std::vector<std::string> directories;
  std::string work_dir;
  /// Some input's path comes from the job's arguments or environment, or from another program.
  bool has_unknown = false;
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
  /// The context's request, with what the script adds to it.
  core::JobRequest request;
  /// The words of each program that a launcher starts. Empty unless the text tells all of them.
  std::vector<std::vector<std::string>> launch_lines;
};

[[nodiscard]] Recognition recognise(std::string_view script, const JobContext& context);

[[nodiscard]] std::string_view to_string(InputKind kind);

}  // namespace skelcast::recognition
