// Kills the daemon at random moments while it traces, probes and imports, and audits the cache each time.
#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <thread>

#include "bench/faults/trial.hpp"

namespace skelcast::bench {
namespace {

constexpr std::size_t kJobsInALog = 200;
constexpr int kLogsInARound = 30;
constexpr int kRoundsPerJob = 4;
constexpr double kShareOfKillsAtStart = 0.2;

class KillTrial {
 public:
  explicit KillTrial(Trial& trial)
      : trial_(trial), first_skeletons_(trial.skeleton_ids().size()), first_outcomes_(trial.outcomes()) {}

  std::string run(int kills) {
    for (int round = 0; kills_ < kills; ++round) {
      if (round % kRoundsPerJob == 0) {
        trial_.await_health();
        jobs_.push_back(trial_.submit_new_work());
      }
      skeletons_ = trial_.skeleton_ids();
      const std::uint64_t outcomes = trial_.outcomes();
      const std::size_t acknowledged = kill_while_importing();
      if (kills_ < kills && std::bernoulli_distribution(kShareOfKillsAtStart)(trial_.random))
        kill_while_starting();
      restart_and_audit(outcomes, acknowledged);
    }
    for (const core::JobId job : jobs_) trial_.await_outcome(job);
    require(trial_.outcomes() == first_outcomes_ + imported_ + jobs_.size(),
            "each outcome is stored exactly once");
    const std::size_t skeletons = trial_.skeleton_ids().size() - first_skeletons_;
    require(skeletons == jobs_.size(),
            fmt::format("all {} jobs left a skeleton ({} did)", jobs_.size(), skeletons));
    return fmt::format("{} kills; {} skeletons and {} outcomes stored, none lost or doubled", kills_,
                       skeletons, imported_ + jobs_.size());
  }

 private:
  void write_logs() {
    std::uniform_int_distribution<std::int64_t> long_ago(1'000'000'000, 1'600'000'000);
    for (int log = 0; log < kLogsInARound; ++log) {
      const core::Instant submitted{std::chrono::seconds{long_ago(trial_.random)}};
      std::string text = "JobID|User|Submit|Start|End|Timelimit|NCPUS|State\n";
      for (std::size_t job = 1; job <= kJobsInALog; ++job) {
        text += fmt::format("{0}|{1}|{2}|{2}|{3}|01:00:00|4|COMPLETED\n", job, test::kOtherUser,
                            core::format_instant(submitted),
                            core::format_instant(submitted + std::chrono::seconds(job)));
      }
      trial_.cluster.directory().write(fmt::format("log-{}", log), text);
    }
  }

  void kill_within(int milliseconds) {
    std::this_thread::sleep_for(
        std::chrono::milliseconds(std::uniform_int_distribution(0, milliseconds)(trial_.random)));
    trial_.cluster.control("kill skelcastd");
    ++kills_;
  }

  /// Returns the number of logs whose import the daemon confirmed.
  std::size_t kill_while_importing() {
    write_logs();
    auto importer = std::async(std::launch::async, [&] {
      return trial_.cluster.run(
          fmt::format(
              "for n in $(seq 0 {}); do skelcast history import log-$n >/dev/null && echo || exit; done",
              kLogsInARound - 2),
          "root");
    });
    kill_within(600);
    return importer.get().out.size();
  }

  void kill_while_starting() {
    trial_.cluster.control("start skelcastd");
    kill_within(100);
  }

  void restart_and_audit(std::uint64_t outcomes_before, std::size_t acknowledged) {
    trial_.cluster.control("start skelcastd");
    test::wait_until("the daemon answers", [&] { return trial_.cluster.run("skelcast status").status == 0; });
    const nlohmann::json cache = trial_.ask("status").at("cache");
    require(cache.at("set_aside").is_null(), "the cache opens");
    require(trial_.ask("cache verify").at("ok"), "cache verify passes");
    require(std::ranges::includes(trial_.skeleton_ids(), skeletons_), "every skeleton is still there");
    require(cache.at("outcomes") >= outcomes_before + acknowledged * kJobsInALog,
            "every outcome is still there");

    const std::size_t missing = trial_.ask(fmt::format("history import log-{}", acknowledged)).at("imported");
    require(missing == 0 || missing == kJobsInALog, "an interrupted import is stored whole or not at all");
    imported_ += (acknowledged + 1) * kJobsInALog;
  }

  Trial& trial_;
  std::size_t first_skeletons_;
  std::uint64_t first_outcomes_;
  std::set<std::string> skeletons_;
  std::vector<core::JobId> jobs_;
  std::size_t imported_ = 0;
  int kills_ = 0;
};

}  // namespace

std::string kill_daemon(Trial& trial, int kills) { return KillTrial(trial).run(kills); }

}  // namespace skelcast::bench
