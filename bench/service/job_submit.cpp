// Times the built job_submit plugin, one call at a time. This process stands in for slurmctld: it loads
// Slurm's own library and then the plugin, and supplies the variables that the library lacks.

#include <dlfcn.h>
#include <fmt/format.h>
#include <slurm/slurm.h>

#include <cstdlib>
#include <ctime>
#include <random>
#include <stdexcept>
#include <thread>

#include "bench/service/parts.hpp"
#include "core/files.hpp"
#include "core/job/secret.hpp"
#include "core/snapshot.hpp"
#include "slurm_plugin/exported.hpp"
#include "tests/cluster/harness/cluster.hpp"

SKELCAST_EXPORTED char* default_part_name;
SKELCAST_EXPORTED void* acct_db_conn;
SKELCAST_EXPORTED std::time_t last_job_update;
char* default_part_name = nullptr;
void* acct_db_conn = nullptr;
std::time_t last_job_update = 0;

namespace skelcast::bench {
namespace {

constexpr int kKnownKeys = 100'000;
constexpr int kEnvironmentSize = 100;
constexpr core::UserId kSubmitter{1000};

constexpr std::string_view kUsualScript = R"(#!/bin/bash
#SBATCH --job-name=anneal
#SBATCH --ntasks=2
#SBATCH --time=04:00:00
# Anneals one sample, whose number is the first argument.
set -euo pipefail
module purge
module load gcc openmpi lammps
export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
cd "$VARIABLE_7/samples/$1"
cp "$VARIABLE_42/potentials/alloy.eam" .
srun lmp -in anneal.in -var sample "$1" -log "anneal.$SLURM_JOB_ID.log"
tar czf "results.$1.tar.gz" dump.*
)";

class Library {
 public:
  Library(const std::string& path, int flags) : handle_(::dlopen(path.c_str(), flags)) {
    if (handle_ == nullptr) throw std::runtime_error(::dlerror());
  }

  template <class Type>
  [[nodiscard]] Type* find(const char* name) const {
    void* address = ::dlsym(handle_, name);
    if (address == nullptr) throw std::runtime_error(::dlerror());
    return reinterpret_cast<Type*>(address);
  }

 private:
  void* handle_;
};

struct Submitted {
  double microseconds = 0;
  core::JobMark mark;
};

class PretendController {
 public:
  explicit PretendController(const test::TemporaryDirectory& state) {
    const std::string parameters = "skelcast_mode=active,skelcast_state_dir=" + state.path().string();
    const auto configuration = state.write(
        "slurm.conf", "ClusterName=bench\nSlurmctldHost=none\nPriorityParameters=" + parameters + "\n");
    slurm_.find<int(const char*)>("slurm_conf_init")(configuration.c_str());
    plugin_.find<int()>("init")();
  }
  PretendController(const PretendController&) = delete;
  PretendController& operator=(const PretendController&) = delete;
  ~PretendController() { finish_(); }

  [[nodiscard]] Submitted submit(const std::string& script, int sample) const {
    job_desc_msg_t* request = describe(script, sample);
    char* message = nullptr;
    const auto start = std::chrono::steady_clock::now();
    job_submit_(request, core::raw(kSubmitter), &message);
    const std::chrono::duration<double, std::micro> took = std::chrono::steady_clock::now() - start;
    auto mark = core::find_mark(request->admin_comment != nullptr ? request->admin_comment : "");
    free_request_(request);
    return {took.count(), std::move(mark)};
  }

 private:
  static std::string slurm_library() {
    return test::output_of(R"(ldd $(command -v sbatch) | awk '/libslurmfull/ { printf "%s", $3 }')");
  }

  [[nodiscard]] char* copy(const std::string& text) const { return xstrdup_(text.c_str()); }

  template <class Type>
  [[nodiscard]] Type* allocate(std::size_t count) const {
    return static_cast<Type*>(xcalloc_(count, sizeof(Type), true, false, __FILE__, __LINE__, __func__));
  }

  [[nodiscard]] job_desc_msg_t* describe(const std::string& script, int sample) const {
    auto* request = allocate<job_desc_msg_t>(1);
    initialise_request_(request);
    request->user_id = core::raw(kSubmitter);
    request->num_tasks = 2;
    request->het_job_offset = NO_VAL;
    request->script = copy(script);
    request->work_dir = copy("/home/user/project");
    request->argc = 2;
    request->argv = allocate<char*>(request->argc + 1);
    request->argv[0] = copy("anneal.sh");
    request->argv[1] = copy(std::to_string(sample));
    request->env_size = kEnvironmentSize;
    request->environment = allocate<char*>(kEnvironmentSize + 1);
    for (int index = 0; index < kEnvironmentSize; ++index) {
      request->environment[index] =
          copy("VARIABLE_" + std::to_string(index) + "=/opt/software/some/long/path");
    }
    return request;
  }

  Library slurm_{slurm_library(), RTLD_LAZY | RTLD_GLOBAL};
  Library plugin_{test::built_path("lib/skelcast/job_submit_skelcast.so").string(), RTLD_LAZY};

  using Allocate = void*(std::size_t, std::size_t, bool, bool, const char*, int, const char*);
  using TakeRequest = void(job_desc_msg_t*);
  using JobSubmit = int(job_desc_msg_t*, std::uint32_t, char**);
  Allocate* xcalloc_ = slurm_.find<Allocate>("slurm_xcalloc");
  char* (*xstrdup_)(const char*) = slurm_.find<char*(const char*)>("slurm_xstrdup");
  TakeRequest* initialise_request_ = slurm_.find<TakeRequest>("slurm_init_job_desc_msg");
  TakeRequest* free_request_ = slurm_.find<TakeRequest>("slurm_free_job_desc_msg");
  JobSubmit* job_submit_ = plugin_.find<JobSubmit>("job_submit");
  void (*finish_)() = plugin_.find<void()>("fini");
};

core::Snapshot snapshot_knowing_every_sample(const PretendController& controller, core::Snapshot snapshot) {
  // Every known job takes the longest path: it is put off, and the daemon is woken.
  for (int sample = 0; sample < kKnownKeys; ++sample) {
    const core::JobMark mark = controller.submit(std::string{kUsualScript}, sample).mark;
    snapshot.worth_placing.push_back(core::toggle_mask(mark, snapshot.secret).submit_key);
  }
  std::ranges::sort(snapshot.worth_placing);
  return snapshot;
}

void print_calls(std::string_view what, const PretendController& controller, const std::string& script,
                 int first_sample, int calls) {
  std::mt19937 random{1};
  std::uniform_int_distribution<int> samples{first_sample, first_sample + kKnownKeys - 1};
  std::vector<double> times;
  int deferred = 0;
  for (int call = 0; call < calls; ++call) {
    const Submitted submitted = controller.submit(script, samples(random));
    times.push_back(submitted.microseconds);
    deferred += submitted.mark.deferred_until != core::Instant{} ? 1 : 0;
  }
  fmt::print("| {} | {} | {} | {:.1f} | {:.1f} | {:.0f} |\n", what, calls, deferred, percentile(times, 0.5),
             percentile(times, 0.99), percentile(times, 1));
}

std::string script_of_four_megabytes() {
  constexpr std::size_t kBytes = 4 << 20;
  std::string script{kUsualScript};
  while (script.size() < kBytes) script += fmt::format("echo \"$VARIABLE_{}\" # a line\n", script.size());
  return script.substr(0, kBytes);
}

}  // namespace

void time_job_submit() {
  const test::TemporaryDirectory state;
  const PretendController controller{state};
  const std::string usual{kUsualScript};
  const auto publish = [&](const std::string& bytes) { core::replace_file(state / "snapshot", bytes); };
  fmt::print("| job_submit | Calls | Put off | Median us | 99th percentile us | Worst us |\n");
  fmt::print("| --- | --- | --- | --- | --- | --- |\n");
  print_calls("No daemon", controller, usual, 0, kKnownKeys);

  const core::Snapshot empty{.expires = core::now() + std::chrono::hours{1}};
  publish(core::encode_snapshot(empty));
  test::wait_until("the plugin is live",
                   [&] { return controller.submit(usual, 0).mark.role == core::JobRole::user; });
  const std::string full = core::encode_snapshot(snapshot_knowing_every_sample(controller, empty));
  publish(full);
  test::wait_until("the plugin knows the keys",
                   [&] { return controller.submit(usual, 0).mark.deferred_until != core::Instant{}; });

  // The plugin reloads all the keys throughout, far more often than the daemon would make it.
  const std::jthread daemon{[&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds{250})) publish(full);
  }};
  print_calls("Known job, 100,000 keys", controller, usual, 0, kKnownKeys);
  print_calls("New job, 100,000 keys", controller, usual, kKnownKeys, kKnownKeys);
  print_calls("4 MB script", controller, script_of_four_megabytes(), 0, 200);
}

}  // namespace skelcast::bench
