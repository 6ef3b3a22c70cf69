// spank_skelcast: gives sbatch, salloc and srun the option --skelcast=off, and on the nodes preloads the
// tracer into the tasks of a job that job_submit chose for tracing.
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

#include <array>
#include <charconv>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "slurm_plugin/exported.hpp"
#include "slurm_plugin/job_variables.hpp"
#include "slurm_plugin/spank/preload_list.hpp"

SKELCAST_EXPORTED const char plugin_name[] = "skelcast";
SKELCAST_EXPORTED const char plugin_type[] = "spank";
SKELCAST_EXPORTED const unsigned int plugin_version = SLURM_VERSION_NUMBER;
SKELCAST_EXPORTED const unsigned int spank_plugin_version = 1;

namespace skelcast::plugin {
namespace {

constexpr const char* kPreloadVariable = "LD_PRELOAD";

bool opted_out = false;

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

  [[nodiscard]] bool is_set() const { return status_ == ESPANK_SUCCESS; }
  [[nodiscard]] bool is_too_long() const { return status_ == ESPANK_NOSPACE; }
  [[nodiscard]] std::string_view value() const { return is_set() ? value_.data() : ""; }

 private:
  std::array<char, BoundedText::kCapacity> value_{};
  spank_err_t status_;
};

/// The tracer is installed beside this plugin, which a site may have linked into Slurm's own directory.
std::optional<BoundedText> find_tracer() {
  Dl_info self{};
  std::array<char, PATH_MAX> resolved{};
  if (::dladdr(&opted_out, &self) == 0 || ::realpath(self.dli_fname, resolved.data()) == nullptr) {
    return std::nullopt;
  }
  const std::string_view plugin = resolved.data();
  BoundedText tracer;
  tracer << std::string_view{plugin.data(), plugin.rfind('/') + 1} << kPreloadLibraryName;
  // Otherwise the loader would complain on the job's stderr, once for every program that it runs.
  if (::access(tracer.c_str(), R_OK) != 0) return std::nullopt;
  return tracer;
}

std::optional<BoundedText> trace_directory(spank_t spank) {
  const TaskVariable spool{spank, kSpoolVariable};
  const TaskVariable token{spank, kTokenVariable};
  std::uint32_t job = 0;
  if (!spool.is_set() || !token.is_set() || spank_get_item(spank, S_JOB_ID, &job) != ESPANK_SUCCESS) {
    return std::nullopt;
  }
  std::array<char, 16> digits{};
  std::to_chars(digits.begin(), digits.end(), job);
  BoundedText directory;
  directory << spool.value() << "/trace." << digits.data() << "." << token.value();
  if (directory.overflowed()) return std::nullopt;
  return directory;
}

void start_tracing(spank_t spank) {
  const auto directory = trace_directory(spank);
  if (!directory) return;
  const auto tracer = find_tracer();
  const TaskVariable preloaded{spank, kPreloadVariable};
  if (!tracer || preloaded.is_too_long()) return;
  const auto libraries = with_tracer(preloaded.value(), tracer->view());
  if (!libraries) return;
  spank_setenv(spank, kPreloadVariable, libraries->c_str(), 1);
  // A directory that is already set stays, so that `skelcast record -- srun ...` works inside a job.
  spank_setenv(spank, kTraceDirectoryVariable, directory->c_str(), 0);
}

/// For `srun --skelcast=off`, whose tasks inherit the tracer from a batch script that is traced.
void stop_tracing(spank_t spank) {
  spank_unsetenv(spank, kTraceDirectoryVariable);
  const TaskVariable preloaded{spank, kPreloadVariable};
  if (preloaded.value().find(kPreloadLibraryName) == std::string_view::npos) return;
  const BoundedText others = without_tracer(preloaded.value());
  if (others.view().empty()) {
    spank_unsetenv(spank, kPreloadVariable);
  } else {
    spank_setenv(spank, kPreloadVariable, others.c_str(), 1);
  }
}

/// A job submitted from inside a traced job would otherwise write into that job's trace.
void forget_enclosing_job() {
  if (std::getenv(kTokenVariable) == nullptr) return;
  for (const char* name : {kSpoolVariable, kTokenVariable, kTraceDirectoryVariable}) ::unsetenv(name);
  const char* preloaded = std::getenv(kPreloadVariable);
  const BoundedText others = without_tracer(preloaded != nullptr ? preloaded : "");
  if (others.overflowed()) return;
  if (others.view().empty()) {
    ::unsetenv(kPreloadVariable);
  } else {
    ::setenv(kPreloadVariable, others.c_str(), 1);
  }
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

SKELCAST_EXPORTED int slurm_spank_init_post_opt(spank_t spank, int /*count*/, char** /*arguments*/) {
  using namespace skelcast::plugin;
  if (spank_context() == S_CTX_ALLOCATOR) forget_enclosing_job();
  if (opted_out && spank_remote(spank) == 0) spank_job_control_setenv(spank, kOptOutVariable, "off", 1);
  return ESPANK_SUCCESS;
}

// Runs in the task's own process, as the job's owner, just before the program starts.
SKELCAST_EXPORTED int slurm_spank_task_init(spank_t spank, int /*count*/, char** /*arguments*/) {
  using namespace skelcast::plugin;
  if (opted_out) {
    stop_tracing(spank);
  } else {
    start_tracing(spank);
  }
  return ESPANK_SUCCESS;
}
