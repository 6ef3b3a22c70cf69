// Who may see and change what, asked by users whom munged vouches for.
#include <fmt/core.h>

#include <catch2/catch.hpp>
#include <thread>

#include "core/account.hpp"
#include "tests/cache/samples.hpp"
#include "tests/service/site.hpp"

namespace skelcast::test::rights {
namespace {

using Catch::Contains;
using nlohmann::json;

constexpr core::UserId kRoot{0};
constexpr core::UserId kSlurmUser{1003};

std::string add_skeleton(const Site& site, core::UserId user) {
  return site.ask(user, "cache.add", json::object(), "skeleton solver").at("id");
}

TEST_CASE("another user's skeleton cannot be listed, read or removed") {
  if (!can_be_other_users()) return;
  const Site site;
  const std::string id = add_skeleton(site, kAlice);

  CHECK(site.ask(kBob, "cache.list").at("skeletons").empty());
  CHECK_THROWS_WITH(site.ask(kBob, "cache.list", {{"user", "1001"}}), Contains("permission denied"));
  for (const char* operation : {"cache.show", "cache.export", "cache.remove"}) {
    for (const std::string& name : {id, id.substr(0, 6)}) {
      CHECK_THROWS_WITH(site.ask(kBob, operation, {{"id", name}}), Contains("there is no skeleton"));
    }
  }
  CHECK(site.ask(kAlice, "cache.list").at("skeletons").size() == 1);
  CHECK(site.ask(kRoot, "cache.list").at("skeletons").size() == 1);
}

TEST_CASE("a user cannot add to, link to or erase another's data") {
  if (!can_be_other_users()) return;
  Site site;
  const std::string hers = add_skeleton(site, kAlice);
  site.cache.put_jobs(std::array{sample_job(kAlice, 7)});

  CHECK(add_skeleton(site, kBob) != hers);
  CHECK_THROWS_WITH(site.ask(kBob, "cache.add", {{"user", "1001"}}, "skeleton x"),
                    Contains("permission denied"));
  CHECK_THROWS_WITH(site.ask(kBob, "cache.add", {{"job", 7}}, "skeleton x"), Contains("no record"));
  CHECK_THROWS_WITH(site.ask(kBob, "forget", {{"user", "1001"}}), Contains("permission denied"));
  CHECK(site.ask(kBob, "forget").at("removed") == 1);
  CHECK(site.control.forgotten == kBob);
  CHECK(site.ask(kAlice, "cache.show", {{"id", hers}}).at("program") == "solver");
}

TEST_CASE("a shared skeleton can be read by all, and removed only by its owner") {
  if (!can_be_other_users()) return;
  const Site site;
  const std::string id = add_skeleton(site, kAlice);
  site.ask(kRoot, "cache.share", {{"id", id}, {"shared", true}});
  CHECK(site.ask(kBob, "cache.export", {{"id", id}}).at("program") == "solver");
  CHECK_THROWS_WITH(site.ask(kBob, "cache.remove", {{"id", id}}), Contains("permission denied"));

  // The administrator shared those bytes, not whatever replaces them.
  add_skeleton(site, kAlice);
  CHECK(site.ask(kBob, "cache.list").at("skeletons").empty());
}

TEST_CASE("the queue, ended jobs and an array's tasks are shown only to their owner") {
  if (!can_be_other_users()) return;
  Site site;
  core::JobRecord task = sample_job(kAlice, 7);
  task.label = "7_1";
  site.cache.put_jobs(std::array{task}, std::array{sample_outcome(kAlice, 7)});
  const json ever{{"from", 0}, {"until", 4'000'000'000}};
  CHECK(site.ask(kAlice, "jobs", ever).at("jobs").size() == 1);
  CHECK(site.ask(kBob, "jobs", ever).at("jobs").empty());
  CHECK_THROWS_WITH(site.ask(kBob, "explain", {{"job", "7_1"}}), Contains("no record"));
  CHECK(site.ask(kBob, "queue").at("jobs").at(0).at("user") == core::user_name(kBob));
  CHECK_THROWS_WITH(site.ask(kBob, "queue", {{"user", "1001"}}), Contains("permission denied"));
}

TEST_CASE("jobs are explained, scored and plotted only for their owner") {
  if (!can_be_other_users()) return;
  Site site;
  core::Outcome outcome = sample_outcome(kAlice, 7);
  outcome.ended = core::now();
  outcome.ending = core::Ending::completed;
  site.cache.put_jobs(std::array{sample_job(kAlice, 7)}, std::array{outcome});

  CHECK(site.ask(kAlice, "explain", {{"job", "7"}}).at("placement") == "fast");
  CHECK_THROWS_WITH(site.ask(kBob, "explain", {{"job", "7"}}), Contains("no record"));
  for (const auto& [user, jobs] : {std::pair{kAlice, 1U}, {kRoot, 1U}, {kBob, 0U}}) {
    CHECK(site.ask(user, "accuracy").at("sources").at(0).at("jobs") == jobs);
    const json report = site.ask(user, "report");
    CHECK(report.at("points").size() == jobs);
    CHECK(report.at("changes").at("jobs_searched") == jobs);
  }
  CHECK_THROWS_WITH(site.ask(kBob, "report", {{"user", "1001"}}), Contains("permission denied"));
}

TEST_CASE("what affects everybody is for root and SlurmUser alone") {
  if (!can_be_other_users()) return;
  const Site site(kSlurmUser);
  for (const char* operation : {"cache.share", "cache.gc", "cache.verify", "history.import", "nodes.survey",
                                "nodes.pin", "trial.start", "trial.show", "runs", "penalties.lift"}) {
    CHECK_THROWS_WITH(site.ask(kAlice, operation), Contains("only root and SlurmUser"));
  }
  site.ask(kSlurmUser, "nodes.survey");
  site.ask(kRoot, "nodes.pin", {{"nodes", {"n1"}}, {"class", "login"}});
  CHECK(site.control.surveys == 1);
  CHECK(site.control.pins == 1);
  CHECK_THROWS_WITH(site.ask(kRoot, "trial.start", {{"ranks", 0}}, "skeleton x"), Contains("a trial needs"));
  site.ask(kRoot, "trial.start", {{"ranks", 2}}, "skeleton x");
  CHECK(site.control.trials == 1);
}

TEST_CASE("under PrivateData=jobs, only administrators see figures about jobs") {
  if (!can_be_other_users()) return;
  Site site(kSlurmUser);
  CHECK(site.ask(kAlice, "status").at("jobs").at("pending") == 3);
  site.control.jobs_are_private = true;

  for (const json& status : {site.ask(kAlice, "status"), site.ask(kAlice, "report").at("status")}) {
    CHECK(status.at("healthy") == true);
    for (const char* figure : {"/jobs/pending", "/probes/finished", "/promotions", "/cache/outcomes"})
      CHECK(status.at(json::json_pointer{figure}).is_null());
  }
  CHECK_THROWS_WITH(site.ask(kAlice, "metrics"), Contains("PrivateData=jobs"));
  CHECK(site.ask(kSlurmUser, "status").at("jobs").at("pending") == 3);
  CHECK_THAT(site.ask(kRoot, "metrics").at("text").get<std::string>(), Contains("skelcast_pending_jobs 3"));

  const auto file = site.directory / "skelcast.prom";
  site.control.configure("skelcast_port=7001,skelcast_interval=0.2s,skelcast_metrics_file=" + file.string());
  while (!exists(file)) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK(status(file).permissions() == std::filesystem::perms{0640});
}

TEST_CASE("status and report print for a user from whom the figures are hidden") {
  if (!can_be_other_users()) return;
  Site site;
  site.control.jobs_are_private = true;
  const auto as_nobody = [&](const std::string& arguments) {
    return output_of(fmt::format("cd {} && setpriv --reuid 65534 ./skelcast {}",
                                 shell_word(site.directory.path().string()), arguments));
  };
  // The build may be in a folder that is closed to others.
  copy_file(built_path("bin/skelcast"), site.directory / "skelcast");
  permissions(site.directory / "slurm.conf", std::filesystem::perms{0644});
  permissions(site.directory.path(), std::filesystem::perms{0777});
  CHECK_THAT(as_nobody("status"), Contains("hidden by PrivateData=jobs") && !Contains("pending"));
  CHECK_THAT(as_nobody("report --html page.html && cat page.html"), Contains("Hidden by PrivateData=jobs"));
}

TEST_CASE("a malformed request is refused with its fault") {
  if (!can_run_services()) return;
  const Site site;
  const auto send = [&](const std::string& operation, const std::string& text,
                        const std::string& bytes = "") {
    return call(site.endpoint, {operation, text, bytes}, std::chrono::minutes(2));
  };
  CHECK_THROWS_WITH(send("reboot", "{}"), Contains("does not know"));
  CHECK_THROWS_WITH(send("status", "{"), Contains("not a JSON object"));
  CHECK_THROWS_WITH(send("status", std::string(500'000, '[')), Contains("nested too deeply"));
  CHECK_THROWS_WITH(send("status", std::string(2 * kMebibyte, ' ')), Contains("are over"));
  CHECK_THROWS_WITH(send("explain", "{}"), Contains("lacks 'job'"));
  CHECK_THROWS_WITH(send("explain", R"({"job": [7]})"), Contains("wrong type"));
  CHECK_THROWS_WITH(send("history.import", "{}", "rubbish"), Contains("not a Skelcast"));
}

}  // namespace
}  // namespace skelcast::test::rights
