// Two unprivileged users on one cluster: neither reaches the other's data, nor any rights of Skelcast's.

#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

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

std::string await_trace(const Cluster& cluster, const std::string& prefix) {
  std::string found;
  wait_until("the trace reaches the spool", [&] {
    found = cluster.ask(fmt::format("find {}* -maxdepth 0 -user {}", prefix, kUser), "root");
    return !found.empty();
  });
  return found;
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
  const std::string real_trace = await_trace(cluster, traces);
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
      shell_word(core::with_mark("", {.role = core::JobRole::opted_out, .site_factor = 1'000'000}));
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
  const core::JobMark mark = core::find_mark(fields.at("AdminComment"));
  CHECK(fields.at("JobState") == "PENDING");
  CHECK(mark.role == core::JobRole::user);
  CHECK(mark.site_factor <= kLargestBonus);
  CHECK(std::stol(fields.at("Priority")) <= kLargestBonus + kLongestTest);
}

TEST_CASE("no user can list the spool, or enter the directory of a probe") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(kOtherUser); });
  std::filesystem::copy_file(built_path("bench/programs/skelcast-shapes"), cluster.directory() / "probed");
  cluster.submit("-n2 -t 30", "srun ./probed solver 1", kOtherUser);
  std::string probe;
  wait_until("a probe is staged", [&] {
    for (const std::filesystem::path& entry : std::filesystem::directory_iterator{cluster.path("spool")}) {
      if (entry.filename().string().starts_with("probe.")) probe = entry;
    }
    return !probe.empty();
  });

  for (const std::string_view user : {kOtherUser, kUser}) {
    for (const std::string& attempt :
         {"ls " + probe, "touch " + probe + "/result", "ls " + cluster.path("spool").string()})
      CHECK_THAT(cluster.run(attempt, user).err, Contains("Permission denied") || Contains("No such file"));
  }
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
