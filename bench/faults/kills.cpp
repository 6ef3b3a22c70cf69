// Kills the daemon at random moments while it starts, traces, probes and imports, and audits the cache each
// time.
#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "bench/faults/trial.hpp"

namespace skelcast::bench {
namespace {

using nlohmann::json;

constexpr std::size_t kJobsInALog = 20;
constexpr std::size_t kLogsInALife = 40;
constexpr int kLivesPerJob = 8;
constexpr double kShareOfKillsAtStart = 0.2;
constexpr double kMeanLifeSeconds = 0.3;

/// One life of the daemon, on the controller. It prints the audit's four documents and then one for each
/// import that the daemon confirmed. $1 and $2 are the seconds until each kill; $1 may be empty.
constexpr const char* kLife = R"(
exec 2>>daemon.log
if [ -n "$1" ]; then skelcastd & daemon=$!; sleep "$1"; kill -9 $daemon; wait $daemon; fi
skelcastd & daemon=$!
until skelcast status --json; do kill -0 $daemon || exit 1; sleep 0.05; done
skelcast cache verify --json
skelcast cache list --json
skelcast history import in-doubt --json
for log in log-*; do skelcast history import $log --json || break; done &
sleep "$2"
kill -9 $daemon
wait
)";

class KillTrial {
 public:
  explicit KillTrial(Trial& trial)
      : trial_(trial), skeletons_(trial.skeleton_ids()), least_outcomes_(trial.outcomes()) {}

  std::string run(int kills) {
    const std::size_t first_skeletons = skeletons_.size();
    const std::uint64_t first_outcomes = least_outcomes_;
    trial_.cluster.directory().write("life.sh", kLife);
    write_log("in-doubt");
    trial_.cluster.control("stop skelcastd");
    for (int life = 0; kills_ < kills; ++life) {
      if (life % kLivesPerJob == 1) submit_job();
      live(kills_ + 1 < kills && std::bernoulli_distribution(kShareOfKillsAtStart)(trial_.random));
    }

    trial_.cluster.control("start skelcastd");
    trial_.await_health();
    audit({trial_.ask("status"), trial_.ask("cache verify"), trial_.ask("cache list"),
           trial_.ask("history import in-doubt")});
    for (const core::JobId job : jobs_) trial_.await_outcome(job);
    require(trial_.outcomes() == first_outcomes + imported_ + jobs_.size(),
            "each outcome is stored exactly once");
    const std::size_t skeletons = trial_.skeleton_ids().size() - first_skeletons;
    require(skeletons == jobs_.size(),
            fmt::format("all {} jobs left a skeleton ({} did)", jobs_.size(), skeletons));
    return fmt::format("{} kills; {} skeletons and {} outcomes stored, none lost or doubled", kills_,
                       skeletons, imported_ + jobs_.size());
  }

 private:
  static std::string log_name(std::size_t number) { return fmt::format("log-{:02}", number); }

  void write_log(const std::string& name) {
    const core::Instant submitted{
        std::chrono::seconds{std::uniform_int_distribution(1'000'000'000, 1'600'000'000)(trial_.random)}};
    std::string text = "JobID|User|Submit|Start|End|Timelimit|NCPUS|State\n";
    for (std::size_t job = 1; job <= kJobsInALog; ++job) {
      text += fmt::format("{0}|{1}|{2}|{2}|{3}|01:00:00|4|COMPLETED\n", job, test::kOtherUser,
                          core::format_instant(submitted),
                          core::format_instant(submitted + std::chrono::seconds(job)));
    }
    trial_.cluster.directory().write(name, text);
  }

  /// A job submitted when the snapshot has expired runs as on stock Slurm, and leaves nothing to audit.
  void submit_job() {
    const core::JobId job = trial_.submit_new_work();
    if (trial_.cluster.mark(job).role == core::JobRole::user) jobs_.push_back(job);
  }

  void live(bool also_killed_at_start) {
    for (std::size_t log = 0; log < kLogsInALife; ++log) write_log(log_name(log));
    const double early = std::uniform_real_distribution(0.0, 0.1)(trial_.random);
    const double late = std::exponential_distribution(1 / kMeanLifeSeconds)(trial_.random);
    std::istringstream printed(
        trial_.cluster.control(fmt::format("run --host ctl bash life.sh '{}' {:.3f}",
                                           also_killed_at_start ? fmt::format("{:.3f}", early) : "", late)));
    kills_ += also_killed_at_start ? 2 : 1;

    Audit found;
    printed >> found.status >> found.verification >> found.list >> found.import_in_doubt;
    audit(found);
    std::size_t confirmed = 0;
    for (json answer; !(printed >> std::ws).eof(); ++confirmed) printed >> answer;
    note_imported(confirmed * kJobsInALog);

    const test::TemporaryDirectory& directory = trial_.cluster.directory();
    if (confirmed == kLogsInALife) return write_log("in-doubt");
    std::filesystem::rename(directory / log_name(confirmed), directory / "in-doubt");
  }

  struct Audit {
    json status;
    json verification;
    json list;
    /// Of the log that was on its way at the last kill.
    json import_in_doubt;
  };

  void audit(const Audit& found) {
    const json& cache = found.status.at("cache");
    require(cache.at("set_aside").is_null(), "the cache opens");
    require(found.verification.at("ok"), "cache verify passes");
    require(cache.at("outcomes") >= least_outcomes_, "every outcome is still there");

    std::set<std::string> ids;
    for (const json& skeleton : found.list.at("skeletons")) ids.insert(skeleton.at("id").get<std::string>());
    require(std::ranges::includes(ids, skeletons_), "every skeleton is still there");
    skeletons_ = std::move(ids);

    const std::size_t missing = found.import_in_doubt.at("imported");
    require(missing == 0 || missing == kJobsInALog, "an interrupted import is stored whole or not at all");
    least_outcomes_ = cache.at("outcomes").get<std::uint64_t>() + missing;
    imported_ += kJobsInALog;
  }

  void note_imported(std::size_t jobs) {
    imported_ += jobs;
    least_outcomes_ += jobs;
  }

  Trial& trial_;
  std::set<std::string> skeletons_;
  std::uint64_t least_outcomes_;
  std::vector<core::JobId> jobs_;
  std::size_t imported_ = 0;
  int kills_ = 0;
};

}  // namespace

std::string kill_daemon(Trial& trial, int kills) { return KillTrial(trial).run(kills); }

}  // namespace skelcast::bench
