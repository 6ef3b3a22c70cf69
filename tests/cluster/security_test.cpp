// Two unprivileged users on one cluster: neither reaches the other's data, nor any rights of Skelcast's.

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>
#include <thread>

#include "core/files.hpp"
#include "skeleton/format.hpp"
#include "skeleton/replay/result.hpp"
#include "skeleton/summarise.hpp"
#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::security {
namespace {

using Catch::Contains;
using nlohmann::json;

/// This cluster gives a point for each second of waiting, and the bonus is worth at most two days.
constexpr long kLargestBonus = 2 * 24 * 3600;
constexpr long kLongestTest = 300;

json skelcast_json(const Cluster& cluster, const std::string& arguments, std::string_view user) {
  return json::parse(cluster.ask("skelcast " + arguments + " --json", user));
}

std::string await_skeleton_of(const Cluster& cluster, const std::string& program) {
  std::string id;
  wait_until("the skeleton is cached", [&] {
    const json listed = skelcast_json(cluster, "cache list", kUser);
    for (const json& skeleton : listed.at("skeletons")) {
      if (skeleton.at("program") == program) id = skeleton.at("id");
    }
    return !id.empty();
  });
  return id;
}

/// Holds the daemon still, so that a test wins a race that a user would only win some of the time.
class PausedDaemon {
 public:
  explicit PausedDaemon(const Cluster& cluster)
      : kill_(fmt::format("run --host ctl bash -c 'kill $1 $(<\"$0\")' {} ",
                          shell_word((cluster.path("root") / "skelcastd.pid").string()))),
        cluster_(cluster) {
    cluster_.control(kill_ + "-STOP");
  }
  PausedDaemon(const PausedDaemon&) = delete;
  PausedDaemon& operator=(const PausedDaemon&) = delete;
  ~PausedDaemon() { CHECK_NOTHROW(cluster_.control(kill_ + "-CONT")); }

 private:
  std::string kill_;
  const Cluster& cluster_;
};

/// The folder of a running probe of `program` other than its reference, which only sets the scale.
std::filesystem::path await_second_probe(const Cluster& cluster, const std::string& program) {
  using namespace std::chrono_literals;
  const std::filesystem::path spool = cluster.path("spool");
  // A probe is gone within seconds, and wait_until looks too seldom.
  for (auto waited = 0ms; waited < 2min; waited += 20ms) {
    for (const std::filesystem::path& folder : std::filesystem::directory_iterator{spool}) {
      if (!exists(folder / "output") || exists(folder / "result")) continue;
      if (!folder.filename().string().starts_with("probe.")) continue;
      try {
        const auto summary = skeleton::summarise(skeleton::read_skeleton(folder / "skeleton"));
        if (summary.program == program && summary.has_reference) return folder;
      } catch (const std::runtime_error&) {
        // The daemon may be removing the folder of a probe that has ended.
        if (exists(folder / "skeleton")) throw;
      }
    }
    std::this_thread::sleep_for(20ms);
  }
  throw std::runtime_error("no probe followed the reference");
}

void make_result_faster(const Cluster& cluster, const std::filesystem::path& file, std::string_view owner) {
  namespace replay = skeleton::replay;
  const PausedDaemon paused{cluster};
  wait_until("the replay ends", [&] { return exists(file); });
  replay::Result result = replay::decode(core::read_file(file, replay::kMaxResultBytes));
  for (replay::WindowTime& time : result.times) time.elapsed /= 1000;
  cluster.directory().write("forged", replay::encode(result));
  cluster.ask("cp forged " + file.string(), owner);
}

}  // namespace

TEST_CASE("a user cannot list, read, remove or poison another's data") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  std::filesystem::copy_file(built_path("bench/programs/skelcast-shapes"),
                             cluster.directory() / "private-work");
  const std::string script =
      "srun ./private-work solver 0.02; touch traced; until [ -e go ]; do sleep 0.1; done";
  const core::JobId job = cluster.submit("--hold -n2 -t 5", script);
  const std::string traces = fmt::format("{}/trace.{}.", cluster.path("spool").string(), text(job));

  // A folder of rubbish, under the name that the job's trace will have, is there before the job starts.
  cluster.ask(fmt::format("mkdir -m 777 {0}0 {0}0/launch && echo rubbish >{0}0/launch/rank-0", traces),
              kOtherUser);
  cluster.ask("scontrol release " + text(job));
  wait_until("the job is traced", [&] { return std::filesystem::exists(cluster.directory() / "traced"); });
  const std::string real_trace = cluster.ask(fmt::format("find {}* -maxdepth 0 -user {}", traces, kUser));
  REQUIRE_FALSE(real_trace.empty());
  for (const char* attempt : {"ls {}", "touch {}/more", "mv {0} {0}.moved"}) {
    CHECK(cluster.run(fmt::format(fmt::runtime(attempt), real_trace), kOtherUser).status != 0);
  }
  cluster.directory().write("go", "");
  const std::string id = await_skeleton_of(cluster, "private-work");
  cluster.ask("rm -r " + traces + "0", kOtherUser);

  CHECK_THAT(cluster.ask("skelcast cache list", kOtherUser), !Contains("private-work"));
  for (const std::string& attempt :
       {"cache show " + id, "cache export " + id, "cache remove " + id, "cache share " + id,
        "explain " + text(job), fmt::format("forget --user {}", kUser)}) {
    INFO(attempt);
    CHECK(cluster.run("skelcast " + attempt, kOtherUser).status == 1);
  }

  // Even with the owner's own file in hand, the other user makes only a copy of their own.
  cluster.ask("skelcast cache export " + id + " -o given.skel && chmod 644 given.skel");
  CHECK(skelcast_json(cluster, "cache add given.skel", kOtherUser).at("id") != id);
  CHECK(cluster.run("skelcast cache add given.skel --job " + text(job), kOtherUser).status == 1);
  CHECK(skelcast_json(cluster, "forget", kOtherUser).at("removed") >= 1);
  CHECK(skelcast_json(cluster, "cache show " + id, kUser).at("user") == kUser);

  const core::JobId same_script = cluster.submit("--hold -n2 -t 5", script, kOtherUser);
  CHECK_THAT(skelcast_json(cluster, "explain " + text(same_script), kOtherUser).at("evidence").dump(),
             !Contains("probe") && !Contains("model"));
  cluster.ask("skelcast cache remove " + id);
}

TEST_CASE("a user can neither pass a job off as a probe nor forge its priority") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  const std::string forged =
      shell_word(core::with_mark("", {.role = core::JobRole::probe, .site_factor = 1'000'000}));
  const core::JobId job =
      cluster.submit(fmt::format("--begin=now+1hour -t 5 --job-name skelcast-probe --comment {}", forged),
                     "true", kOtherUser);

  for (const std::string& change : {"AdminComment=" + forged, std::string("SiteFactor=1000000"),
                                    std::string("Priority=4000000000"), std::string("Nice=-1000000")}) {
    // Slurm refuses some of these and ignores others, so what counts is the job afterwards.
    cluster.run(fmt::format("scontrol update JobId={} {}", text(job), change), kOtherUser);
  }

  // The daemon keeps records of users' jobs only, and would cancel a probe that it had not sent.
  CHECK(skelcast_json(cluster, "explain " + text(job), kOtherUser).at("user") == kOtherUser);
  const JobFields fields = cluster.job(job);
  const core::JobMark mark = core::find_mark(fields.at("AdminComment")).value();
  CHECK(fields.at("JobState") == "PENDING");
  CHECK(mark.role == core::JobRole::user);
  CHECK(mark.site_factor <= kLargestBonus);
  CHECK(std::stol(fields.at("Priority")) <= kLargestBonus + kLongestTest);
}

TEST_CASE("a falsified probe misleads only about its owner's jobs, and within bounds") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(kOtherUser); });
  const json classes = skelcast_json(cluster, "nodes list", kUser).at("classes");
  std::filesystem::copy_file(built_path("bench/programs/skelcast-shapes"), cluster.directory() / "falsified");
  const std::string script = "srun ./falsified solver 2.5";
  cluster.submit("-n2 -t 30", script, kOtherUser);
  make_result_faster(cluster, await_second_probe(cluster, "falsified") / "result", kOtherUser);

  const core::JobId own = cluster.submit("--hold -n2 -t 30", script, kOtherUser);
  const core::JobId others = cluster.submit("--hold -n2 -t 30", script);
  const json record = wait_for_record(
      cluster, own, "both probes count",
      [](const json& job) {
        return count_with(job.at("evidence"), "source", "probe") == 2 &&
               count_with(job.at("actions"), "kind", "site_factor") > 0;
      },
      kOtherUser);
  CAPTURE(record.dump(2));
  std::vector<double> seconds;
  for (const json& evidence : record.at("evidence")) {
    if (evidence.at("source") == "probe") seconds.push_back(evidence.at("predicted_seconds"));
  }
  // Had the result been honest, the two classes would differ by no more than their speeds.
  CHECK(std::ranges::max(seconds) > 3 * std::ranges::min(seconds));

  CHECK(cluster.mark(own)->site_factor <= kLargestBonus);
  CHECK(cluster.job(own).at("TimeLimit") == "00:30:00");
  CHECK(count_with(skelcast_json(cluster, "explain " + text(others), kUser).at("evidence"), "source",
                   "probe") == 0);
  CHECK(skelcast_json(cluster, "nodes list", kUser).at("classes") == classes);
  cluster.ask("skelcast forget", kOtherUser);
}

TEST_CASE("doctor finds no failure on a working cluster, from the controller or a login host") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  CHECK_THAT(cluster.control("run --host ctl skelcast doctor -nP"),
             Contains("job_submit_skelcast.so, built for Slurm"));
  CHECK_THAT(cluster.ask("skelcast doctor -nP"), Contains("skelcastd|ok"));
}

}  // namespace skelcast::test::security
