// Faults around the daemon, each struck while a job or a probe is under way.
#include <fmt/core.h>

#include <algorithm>

#include "bench/faults/trial.hpp"

namespace skelcast::bench {
namespace {

/// A job that has made its MPI launch, and runs on until it is released.
class HeldJob {
 public:
  explicit HeldJob(Trial& trial)
      : trial_(trial),
        id_(trial.submit_new_work(
            "touch launched.$SLURM_JOB_ID; until [ -e go.$SLURM_JOB_ID ]; do sleep 0.1; done")) {
    test::wait_until("the job has launched", [&] {
      return std::filesystem::exists(trial_.cluster.directory() / ("launched." + test::text(id_)));
    });
  }

  [[nodiscard]] core::JobId id() const { return id_; }
  void release() const { trial_.cluster.directory().write("go." + test::text(id_), ""); }

 private:
  Trial& trial_;
  core::JobId id_;
};

bool has_probe_result(const Trial& trial, const std::string& skeleton) {
  return std::ranges::any_of(trial.ask("cache show " + skeleton).at("results"),
                             [](const nlohmann::json& result) {
                               return result.at("source") == "probe" && result.at("failure").is_null();
                             });
}

/// Moves the cache onto a small file system that only the controller's host sees, and back.
class SmallDisk {
 public:
  explicit SmallDisk(const Trial& trial)
      : trial_(trial), cache_(test::shell_word((trial.cluster.path("state") / "cache").string())) {
    swap("mv {0} {0}.kept && mkdir {0} && mount -t tmpfs -o size=8m,mode=700 tmpfs {0}");
  }
  SmallDisk(const SmallDisk&) = delete;
  SmallDisk& operator=(const SmallDisk&) = delete;
  ~SmallDisk() { swap("umount {0} && rmdir {0} && mv {0}.kept {0}"); }

  void fill() const { on_controller("! cat /dev/zero >{0}/ballast"); }
  void free() const { on_controller("rm {0}/ballast"); }

 private:
  void on_controller(std::string_view command) const {
    trial_.cluster.control("run --host ctl bash -c " +
                           test::shell_word(fmt::format(fmt::runtime(command), cache_)));
  }

  void swap(std::string_view command) const {
    trial_.cluster.control("stop skelcastd");
    on_controller(command);
    trial_.cluster.control("start skelcastd");
    trial_.cluster.control("wait");
    trial_.await_health();
  }

  const Trial& trial_;
  std::string cache_;
};

}  // namespace

std::string restart_controller(Trial& trial) {
  const auto known = trial.skeleton_ids();
  const nlohmann::json started = trial.ask("status").at("started");
  const HeldJob job(trial);
  trial.cluster.control("restart slurmctld");
  trial.cluster.ask("scontrol reconfigure", "root");
  job.release();
  trial.await_outcome(job.id());
  const std::string skeleton = trial.await_new_skeleton(known);
  test::wait_until("the skeleton is probed", [&] { return has_probe_result(trial, skeleton); });
  require(trial.ask("status").at("started") == started, "the daemon kept running");
  return "the running job's outcome and skeleton were stored, and it was probed";
}

std::string kill_accounting(Trial& trial) {
  for (const std::string service : {"slurmdbd", "mariadb"}) {
    const auto known = trial.skeleton_ids();
    const HeldJob job(trial);
    trial.cluster.control("kill " + service);
    job.release();
    trial.await_outcome(job.id());
    const std::string skeleton = trial.await_new_skeleton(known);
    test::wait_until("the skeleton is probed", [&] { return has_probe_result(trial, skeleton); });
    trial.cluster.control("start " + service);
    test::wait_until("the job is accounted for", [&] {
      return trial.cluster.run("sacct -nXPo State -j " + test::text(job.id())).out == "COMPLETED\n";
    });
    trial.await_health();
  }
  return "without either, a job's outcome and skeleton were stored and it was probed; sacct had the job "
         "afterwards";
}

std::string fill_disk(Trial& trial) {
  const SmallDisk disk(trial);
  const HeldJob job(trial);
  disk.fill();
  job.release();
  require(trial.cluster.wait_for_end(job.id()).at("JobState") == "COMPLETED",
          "a job completes on a full disk");
  // LMDB may have free pages left, so the writes go on until one needs the file to grow.
  test::wait_until("status reports the full disk", [&] {
    trial.cluster.ask("sbatch --hold --array=1-20 --wrap true && sbatch --hold --wrap true");
    return trial.ask("status").at("trouble").dump().find("full disk") != std::string::npos;
  });
  disk.free();
  trial.cluster.ask(fmt::format("scancel --state=PENDING --user={}", test::kUser));
  trial.await_health();
  trial.await_outcome(job.id());
  require(trial.ask("cache verify").at("ok"), "cache verify passes");
  require(trial.skeleton_ids().size() == 1, "the job's skeleton is stored once there is room");
  return "jobs ran and status named the cause; with room again, the outcome and skeleton were stored";
}

std::string lose_probe_node(Trial& trial) {
  const auto known = trial.skeleton_ids();
  const core::JobId job = trial.submit_new_work();
  const std::string node = trial.cluster.ask(
      "until nodes=$(squeue -h -t R -o '%j %N' | awk '/probe/ { print $2; exit }') && [ -n \"$nodes\" ]; "
      "do sleep 0.05; done; scontrol show hostnames $nodes | tail -1",
      "root");
  trial.cluster.control("kill " + node);
  // What slurmctld does by itself once SlurmdTimeout has passed.
  trial.cluster.ask(fmt::format("scontrol update NodeName={} State=DOWN Reason=lost", node), "root");
  test::wait_until("the daemon gives up the probe",
                   [&] { return trial.ask("status").at("probes").at("running") == 0; });
  trial.await_outcome(job);
  const std::string skeleton = trial.await_new_skeleton(known);

  trial.cluster.ask(fmt::format("scontrol update NodeName={} State=RESUME", node), "root");
  trial.cluster.control("start " + node);
  // Left alone, the daemon looks again after ten minutes. A waiting job with the same work makes it look now.
  trial.cluster.ask(
      fmt::format("scontrol write batch_script {} - | sbatch -n2 -t 5 --begin=now+1hour", test::text(job)));
  test::wait_until("the skeleton is probed after all", [&] { return has_probe_result(trial, skeleton); });
  return "the probe was given up, and repeated for the next such job once the node was back";
}

std::string requeue_job(Trial& trial) {
  const auto known = trial.skeleton_ids();
  const HeldJob job(trial);
  const std::string id = test::text(job.id());
  trial.cluster.ask("scontrol requeuehold " + id, "root");
  test::wait_until("the job waits again",
                   [&] { return trial.cluster.job(job.id()).at("JobState") == "PENDING"; });
  const std::uint64_t outcomes = trial.outcomes();
  job.release();
  trial.cluster.ask(fmt::format("scontrol update JobId={0} StartTime=now && scontrol release {0}", id),
                    "root");
  trial.await_outcome(job.id());
  trial.await_new_skeleton(known);
  require(trial.cluster.job(job.id()).at("TimeLimit") == "00:05:00", "the job keeps its time limit");
  require(trial.outcomes() == outcomes + 1, "the second run is one outcome");
  return "the second run gave one outcome and a skeleton, and kept its time limit";
}

}  // namespace skelcast::bench
