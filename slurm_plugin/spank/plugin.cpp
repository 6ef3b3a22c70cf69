// spank_skelcast: gives sbatch, salloc and srun the option --skelcast=off. On the nodes it has a job that
// job_submit chose watched from outside, and shows Open MPI the way to the tracer. Only a task that is seen
// to need MPICH's ABI has anything loaded into it.
//
// A hook that fails would fail the job or drain the node, so every hook reports success, and whatever
// stands in the way of tracing only means that the task runs untraced.

#include <dlfcn.h>
#include <slurm/slurm.h>
#include <unistd.h>

// It declares the hooks outside its own `extern "C"`.
extern "C" {
#include <slurm/spank.h>
}

#include <algorithm>
#include <array>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "core/markers.hpp"
#include "core/trace_variables.hpp"
#include "slurm_plugin/exported.hpp"
#include "slurm_plugin/job_variables.hpp"
#include "slurm_plugin/spank/courier.hpp"
#include "slurm_plugin/spank/mpich.hpp"

SKELCAST_EXPORTED const char plugin_name[] = "skelcast";
SKELCAST_EXPORTED const char plugin_type[] = "spank";
SKELCAST_EXPORTED const unsigned int plugin_version = SLURM_VERSION_NUMBER;
SKELCAST_EXPORTED const unsigned int spank_plugin_version = 1;

namespace skelcast::plugin {
namespace {

/// Slurm's private /tmp and /dev/shm would hide a stage there from the job.
constexpr std::string_view kDefaultStageParent = "/var/tmp";

bool opted_out = false;

/// Made in slurmstepd, and inherited by the tasks that it forks.
struct TracedStep {
  BoundedText component_path;
  Courier courier;
};
std::optional<TracedStep> traced_step;

int read_option(int /*value*/, const char* argument, int remote) {
  const std::string_view choice = argument != nullptr ? argument : "";
  opted_out = choice == "off";
  if (opted_out || choice == "on" || remote != 0) return ESPANK_SUCCESS;
  slurm_error("--skelcast must be on or off");
  return ESPANK_BAD_ARG;
}

/// One variable of the task that is about to start.
class TaskVariable {
 public:
  TaskVariable(spank_t spank, const char* name)
      : status_(spank_getenv(spank, name, value_.data(), static_cast<int>(value_.size()))) {}

  [[nodiscard]] bool is_set() const { return status_ == ESPANK_SUCCESS || status_ == ESPANK_NOSPACE; }
  [[nodiscard]] std::string_view value() const { return status_ == ESPANK_SUCCESS ? value_.data() : ""; }

 private:
  std::array<char, BoundedText::kCapacity> value_{};
  spank_err_t status_;
};

/// A path from this plugin's own directory, though a site may have linked the plugin into Slurm's.
BoundedText beside_plugin(std::string_view relative) {
  Dl_info self{};
  std::array<char, PATH_MAX> resolved{};
  BoundedText path;
  if (::dladdr(&opted_out, &self) == 0 || ::realpath(self.dli_fname, resolved.data()) == nullptr) return path;
  const std::string_view plugin = resolved.data();
  return path << std::string_view{plugin.data(), plugin.rfind('/') + 1} << relative;
}

bool has_tracer() {
  return ::access(beside_plugin("libskelcast-tracer-openmpi.so").c_str(), R_OK) == 0 ||
         ::access(beside_plugin("libskelcast-tracer-mpich.so").c_str(), R_OK) == 0;
}

std::optional<BoundedText> trace_directory(spank_t spank) {
  const TaskVariable spool{spank, kSpoolVariable};
  const TaskVariable token{spank, kTokenVariable};
  std::uint32_t job = 0;
  if (!spool.value().starts_with('/') || token.value().empty() ||
      spank_get_item(spank, S_JOB_ID, &job) != ESPANK_SUCCESS) {
    return std::nullopt;
  }
  BoundedText directory;
  directory << spool.value() << "/trace." << job << "." << token.value();
  if (directory.overflowed()) return std::nullopt;
  return directory;
}

std::string_view stage_parent(std::span<char*> arguments) {
  constexpr std::string_view kKey = "stage=";
  for (const char* argument : arguments) {
    if (std::string_view{argument}.starts_with(kKey)) return argument + kKey.size();
  }
  return kDefaultStageParent;
}

/// A user who tells Open MPI where its components are keeps that exactly. Ours comes with a stage.
bool has_own_component_path(spank_t spank) {
  return TaskVariable{spank, "OMPI_MCA_mca_base_component_path"}.is_set() ||
         TaskVariable{spank, "OMPI_MCA_mca_component_path"}.is_set() ||
         (TaskVariable{spank, core::kComponentPathVariable}.is_set() &&
          !TaskVariable{spank, core::kStageVariable}.is_set());
}

/// `skelcast record -- srun ...` inside a job has set all that it needs.
bool is_traced_by_user(spank_t spank) { return TaskVariable{spank, core::kDirectoryVariable}.is_set(); }

/// The tasks of an array are much alike, so the first few are watched, and ever fewer of the rest.
bool is_in_sample(spank_t spank) {
  const auto number = [&](const char* name) {
    return std::strtoul(TaskVariable{spank, name}.value().data(), nullptr, 10);
  };
  const unsigned long position = (number("SLURM_ARRAY_TASK_ID") - number("SLURM_ARRAY_TASK_MIN")) /
                                 std::max(number("SLURM_ARRAY_TASK_STEP"), 1UL);
  return (position & (position - 1)) == 0;
}

void ask_for_watch(spank_t spank, CourierRequest& request) {
  std::uint16_t cpus = 1;
  std::uint32_t step = 0;
  spank_get_item(spank, S_JOB_NCPUS, &cpus);
  spank_get_item(spank, S_JOB_STEPID, &step);
  request.watched_cpus = is_in_sample(spank) ? std::max<unsigned>(cpus, 1) : 0;
  request.reports = (std::strtoul(TaskVariable{spank, core::kMarkersVariable}.value().data(), nullptr, 10) &
                     core::kWatchedMarkers) != 0;
  if (step == SLURM_BATCH_SCRIPT) request.directory << TaskVariable{spank, kWorkDirectoryVariable}.value();
}

void prepare_step(spank_t spank, std::span<char*> arguments) {
  const auto destination = trace_directory(spank);
  if (!destination || is_traced_by_user(spank)) return;
  const BoundedText hook = beside_plugin(core::kHookDirectoryName);
  const bool traces = !TaskVariable{spank, kUntracedVariable}.is_set() && !has_own_component_path(spank) &&
                      has_tracer() && hook.view().find(':') == std::string_view::npos;

  CourierRequest request{.program = beside_plugin("../../bin/skelcast-courier"), .destination = *destination};
  request.stage_parent << stage_parent(arguments);
  ask_for_watch(spank, request);
  if (traces) spank_get_item(spank, S_JOB_ENV, &request.traced_environment);
  gid_t* groups = nullptr;
  int group_count = 0;
  if (::access(request.program.c_str(), X_OK) != 0 ||
      spank_get_item(spank, S_JOB_UID, &request.user) != ESPANK_SUCCESS ||
      spank_get_item(spank, S_JOB_GID, &request.group) != ESPANK_SUCCESS ||
      spank_get_item(spank, S_JOB_SUPPLEMENTARY_GIDS, &groups, &group_count) != ESPANK_SUCCESS) {
    return;
  }
  request.other_groups = {groups, static_cast<std::size_t>(std::max(group_count, 0))};
  const std::optional<Courier> courier = start_courier(request);
  if (!courier) return;
  traced_step = TracedStep{.courier = *courier};
  traced_step->component_path << core::kComponentPathStart << hook.view() << core::kComponentPathEnd;
}

/// A step inherits these from the batch script, whose stage is on another node or not meant for it.
void withdraw_from_task(spank_t spank) {
  if (!TaskVariable{spank, core::kStageVariable}.is_set()) return;
  spank_unsetenv(spank, core::kStageVariable);
  if (!is_traced_by_user(spank)) spank_unsetenv(spank, core::kComponentPathVariable);
}

/// A job submitted from inside a traced job would otherwise write into that job's trace.
void forget_enclosing_job() {
  if (std::getenv(core::kStageVariable) != nullptr) ::unsetenv(core::kComponentPathVariable);
  for (const char* name : {kSpoolVariable, kTokenVariable, kWorkDirectoryVariable, kUntracedVariable,
                           core::kStageVariable, core::kMarkersVariable})
    ::unsetenv(name);
}

}  // namespace
}  // namespace skelcast::plugin

SKELCAST_EXPORTED int slurm_spank_init(spank_t spank, int /*count*/, char** /*arguments*/) {
  // Slurm copies the option, and never writes to its strings.
  spank_option option{.name = const_cast<char*>("skelcast"),
                      .arginfo = const_cast<char*>("on|off"),
                      .usage = const_cast<char*>("off: Skelcast neither traces this job nor changes it"),
                      .has_arg = 1,
                      .cb = skelcast::plugin::read_option};
  spank_option_register(spank, &option);
  return ESPANK_SUCCESS;
}

SKELCAST_EXPORTED int slurm_spank_init_post_opt(spank_t spank, int count, char** arguments) {
  using namespace skelcast::plugin;
  if (spank_context() == S_CTX_ALLOCATOR) forget_enclosing_job();
  if (opted_out && spank_remote(spank) == 0) spank_job_control_setenv(spank, kOptOutVariable, "off", 1);
  if (!opted_out && spank_remote(spank) == 1)
    prepare_step(spank, {arguments, static_cast<std::size_t>(count)});
  return ESPANK_SUCCESS;
}

SKELCAST_EXPORTED int slurm_spank_user_init(spank_t /*spank*/, int /*count*/, char** /*arguments*/) {
  using namespace skelcast::plugin;
  if (traced_step) await_readiness(traced_step->courier);
  return ESPANK_SUCCESS;
}

// Runs in the task's own process, as the job's owner, just before the program starts.
SKELCAST_EXPORTED int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
  using namespace skelcast::plugin;
  if (traced_step && traced_step->courier.lets_trace) {
    spank_setenv(spank, skelcast::core::kComponentPathVariable, traced_step->component_path.c_str(), 1);
    spank_setenv(spank, skelcast::core::kStageVariable, traced_step->courier.stage.c_str(), 1);
    preload_if_mpich(spank, beside_plugin("").view());
  } else {
    withdraw_from_task(spank);
  }
  return ESPANK_SUCCESS;
}

// Runs before Slurm is told that the step has ended, which gives the courier a head start on any reader.
SKELCAST_EXPORTED int slurm_spank_exit(spank_t /*spank*/, int /*count*/, char** /*arguments*/) {
  using namespace skelcast::plugin;
  if (traced_step) ::close(traced_step->courier.lifeline);
  traced_step.reset();
  return ESPANK_SUCCESS;
}
