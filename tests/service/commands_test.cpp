// The commands that ask the daemon, run as a user runs them.
#include <fmt/core.h>
#include <unistd.h>

#include <catch2/catch.hpp>
#include <random>
#include <thread>

#include "core/files.hpp"
#include "tests/cache/samples.hpp"
#include "tests/service/site.hpp"

namespace skelcast::test::commands {
namespace {

using Catch::Contains;
using nlohmann::json;

core::UserId me() { return core::UserId{geteuid()}; }

/// Completed jobs from seconds to hours, whose runtimes are drawn from their own predictions.
void store_calibrated_jobs(Site& site, std::uint32_t count) {
  std::mt19937 random(1);
  std::uniform_real_distribution<double> share(0.001, 0.999);
  std::vector<core::Outcome> outcomes;
  for (std::uint32_t job = 1; job <= count; ++job) {
    core::Outcome& outcome = outcomes.emplace_back(sample_outcome(me(), job));
    outcome.features.time_limit = std::chrono::days{1};
    outcome.answer = sample_prediction(static_cast<core::Source>(job % 3), 5 * std::pow(2000, share(random)));
    outcome.predictions = {*outcome.answer};
    outcome.elapsed = outcome.answer->runtime.quantile(share(random));
    outcome.ended = core::now();
    outcome.ending = core::Ending::completed;
  }
  site.cache.put_jobs({}, outcomes);
}

TEST_CASE("without Slurm, or without the daemon, a command says which is missing") {
  if (!can_run_services()) return;
  Site site;
  const Finished no_conf = run("SLURM_CONF=/nowhere/slurm.conf skelcast status");
  CHECK(no_conf.status == 1);
  CHECK_THAT(no_conf.err, Contains("cannot read /nowhere/slurm.conf"));

  site.server.reset();
  const Finished no_daemon = site.skelcast("cache list --json");
  CHECK(no_daemon.status == 1);
  CHECK(no_daemon.out.empty());
  CHECK_THAT(no_daemon.err, Contains("skelcastd does not answer at 127.0.0.1:7001"));
}

TEST_CASE("explain gives the predictions, the placement and the actions") {
  if (!can_run_services()) return;
  Site site;
  site.cache.put_jobs(std::array{sample_job(me(), 7)});

  const json job = site.document("explain 7");
  const json& prediction = job.at("predictions").at(0);
  CHECK(prediction.at("class") == "fast");
  CHECK(prediction.at("source") == "probe");
  CHECK(prediction.at("predicted_seconds") == 60);
  CHECK(prediction.at("low_seconds").get<double>() == Approx(50.90).margin(0.01));
  CHECK(prediction.at("high_seconds").get<double>() == Approx(83.37).margin(0.01));
  CHECK(job.at("actions").at(0).at("after") == "n[3-4]");
  CHECK(site.skelcast("explain 7 -nP").out == "fast|probe|00:01:00|00:00:51|00:01:23|some evidence\n");
  CHECK_THAT(site.skelcast("explain 7").out, Contains("shadow") && Contains("it finishes first"));
  CHECK(site.skelcast("explain 8").status == 1);
  CHECK(site.skelcast("explain 7x2").status == 2);
}

TEST_CASE("a skeleton is added, shown, exported, removed and imported again") {
  if (!can_run_services()) return;
  Site site;
  site.cache.put_jobs(std::array{sample_job(me(), 7)});
  site.directory.write("in.skel", "skeleton \033[2Jsolver");
  const std::string id = site.document("cache add in.skel --job 7").at("id");
  CHECK(site.cache.links(me(), core::digest_of("work")).at(0).skeletons.at(0).hex() == id);
  site.cache.put_result(sample_result(*core::Digest::from_hex(id)));

  CHECK_THAT(site.skelcast("cache list").out, Contains(id.substr(0, 12)) && !Contains("\033"));
  CHECK_THAT(site.skelcast("cache show " + id.substr(0, 6)).out, Contains("00:00:58.0") && !Contains("\033"));
  site.document("cache export " + id + " -o out.skel");
  CHECK(core::read_file(site.directory / "out.skel", 100) == "skeleton \033[2Jsolver");

  site.document("cache export --all -o backup");
  CHECK(site.skelcast("cache remove " + id + " ffffffff").status == 1);
  site.document("cache remove " + id);
  CHECK(site.document("cache list").at("skeletons").empty());
  CHECK(site.control.changes == 2);
  site.document("cache import backup --keep-owners");
  CHECK(site.document("cache list").at("skeletons").at(0).at("id") == id);
  CHECK(site.document("cache verify").at("ok") == true);
  CHECK(site.document("cache gc").at("removed") == 0);

  site.directory.write("notes.txt", "hello");
  CHECK_THAT(site.skelcast("cache add notes.txt").err, Contains("notes.txt: not a Skelcast skeleton"));
}

TEST_CASE("a log is imported once, and says which jobs it left out") {
  if (!can_run_services()) return;
  const Site site;
  site.directory.write(
      "jobs.txt",
      "JobID|User|Submit|Start|End|Timelimit|NCPUS|State\n"
      "1|root|2024-03-01T10:00:00|2024-03-01T10:00:05|2024-03-01T10:10:05|01:00:00|4|COMPLETED\n"
      "2|gone|2024-03-01T10:00:00|2024-03-01T10:00:05|2024-03-01T10:20:05|01:00:00|4|COMPLETED\n"
      "3|root|2024-03-01T11:00:00|Unknown|Unknown|01:00:00|4|PENDING\n");
  const json first = site.document("history import jobs.txt");
  CHECK(first.at("imported") == 1);
  CHECK(first.at("unfinished") == 1);
  CHECK(first.at("unknown_users") == json::array({"gone"}));
  CHECK(all_outcomes(site.cache).at(0).elapsed == core::Seconds{600});
  CHECK(site.document("history import jobs.txt").at("already_known") == 1);
  CHECK(site.control.relearned == 1);
  CHECK(site.document("history import jobs.txt --as 1001").at("imported") == 2);
}

TEST_CASE("accuracy finds that calibrated predictions cover nine jobs in ten") {
  if (!can_run_services()) return;
  Site site;
  store_calibrated_jobs(site, 900);
  const json answer = site.document("accuracy").at("sources").at(0);
  CHECK(answer.at("jobs") == 900);
  CHECK(answer.at("coverage_90").get<double>() == Approx(0.9).margin(0.03));
  CHECK_THAT(site.skelcast("accuracy").out, Contains("time limit") && Contains("last two"));
}

TEST_CASE("the report is one self-contained page, on which users' text stays text") {
  if (!can_run_services()) return;
  Site site;
  site.document("report --html empty.html");
  CHECK_THAT(core::read_file(site.directory / "empty.html", kMebibyte), Contains("No job with a prediction"));

  store_calibrated_jobs(site, 150);
  core::JobRecord job = sample_job(me(), 7);
  job.actions.at(0).time = core::now();
  job.actions.at(0).reason = "<script>alert(1)</script>";
  site.cache.put_jobs(std::array{job});
  site.document("report --html report.html");

  const std::string page = core::read_file(site.directory / "report.html", kMebibyte);
  CHECK(output_of("grep -o '<circle' " + shell_word((site.directory / "report.html").string()) +
                  " | wc -l") == "150\n");
  for (const char* wanted : {"&lt;script&gt;alert(1)", "n[1-2]", "60.0 \u00b5s, 60 MB/s", "Probe cost"}) {
    CHECK(page.find(wanted) != std::string::npos);
  }
  for (const char* unwanted : {"<script", "src=", "href=", "nan"})
    CHECK(page.find(unwanted) == std::string::npos);
}

TEST_CASE(
    "the report leads with what placing the jobs that ran would have gained, and lists the promotions") {
  if (!can_run_services()) return;
  Site site;
  std::vector<core::JobRecord> jobs;
  for (std::uint32_t id = 1; id <= 4; ++id) {
    core::JobRecord& job = jobs.emplace_back(sample_job(me(), id));
    job.features.time_limit = std::chrono::hours{1};
    job.predictions = {{.node_class = core::NodeClassId{1}, .runtime = {core::Seconds{600}, 0.05, 0.05}},
                       {.node_class = core::NodeClassId{2}, .runtime = {core::Seconds{150}, 0.05, 0.05}}};
    job.actions = {{.time = core::now(), .kind = core::ActionKind::placement, .applied = false}};
    job.ran_on = core::NodeClassId{1};
    job.elapsed = core::Seconds{600};
    job.account = "<physics>";
    job.eligible = job.started = core::now() - std::chrono::hours{id};
    job.held_processors = 4;
  }
  jobs.front().delay_caused = core::Seconds{90};
  site.cache.put_jobs(jobs);

  const json report = site.document("report --html report.html");
  CHECK(report.at("gain").at("turnaround_gain") == 0.75);
  CHECK(report.at("gain").at("resembles_what_happened") == true);
  CHECK(report.at("promotions").at(0).at("delay_seconds") == 90);
  CHECK_THAT(site.skelcast("report").out, Contains("would have been 75% shorter") && Contains("overran"));
  const std::string page = core::read_file(site.directory / "report.html", kMebibyte);
  CHECK(page.find("The gain") < page.find("Coverage"));
  CHECK_THAT(page, Contains("Account &lt;physics&gt;"));
}

TEST_CASE("penalties are listed and lifted") {
  if (!can_run_services()) return;
  Site site;
  const std::string user = site.document("penalties list").at("penalties").at(0).at("user");
  CHECK(site.document("penalties lift " + user).at("lifted") == true);
  CHECK(site.control.pardoned == kAlice);
}

TEST_CASE("the example alerts use only metrics that there are") {
  if (!can_run_services()) return;
  Site site;
  const std::string metrics = site.skelcast("metrics").out;
  std::istringstream names{output_of("grep -v '^#' " +
                                     shell_word(source_path("etc/prometheus-alerts.yml").string()) +
                                     " | grep -o 'skelcast_[a-z_]*'")};
  for (std::string name; names >> name;) CHECK_THAT(metrics, Contains("# TYPE " + name + " "));
}

TEST_CASE("metrics name no user or program, and follow the settings into a file") {
  if (!can_run_services()) return;
  Site site;
  site.cache.put_skeleton(sample_skeleton(kAlice, 1), "bytes");
  const auto file = site.directory / "skelcast.prom";
  site.control.configure("skelcast_port=7002,skelcast_interval=0.2s,skelcast_metrics_file=" + file.string());
  while (!std::filesystem::exists(file)) std::this_thread::sleep_for(std::chrono::milliseconds(20));

  const std::string text = core::read_file(file, kMebibyte);
  CHECK_THAT(text, Contains("\nskelcast_pending_jobs 3\n") && Contains("\nskelcast_cache_skeletons 1\n"));
  CHECK_THAT(text,
             Contains("# TYPE skelcast_passes_total counter\n") && !Contains("solver") && !Contains("user="));
  site.endpoint.port = 7002;
  CHECK(site.ask(me(), "status").at("settings").at("skelcast_port") == "7002");
}

TEST_CASE("status and the metrics are unhealthy while the daemon reports trouble, or has fallen silent") {
  if (!can_run_services()) return;
  Site site;
  CHECK(site.document("status").at("healthy") == true);
  site.control.silence = std::chrono::minutes{5};
  CHECK_THAT(site.skelcast("status").out, Contains("bad: no pass over the queue has ended for 00:05:0"));
  CHECK_THAT(site.skelcast("metrics").out, Contains("\nskelcast_healthy 0\n"));

  site.control.silence = std::chrono::seconds{0};
  site.control.trouble("the survey of n3 failed");
  CHECK(site.document("status").at("healthy") == false);
  CHECK_THAT(site.skelcast("nodes list").out, Contains("Trouble: the survey of n3 failed"));
  const Finished survey = site.skelcast("nodes survey -P");
  CHECK(survey.status == 1);
  CHECK_THAT(survey.err, Contains("the survey of n3 failed"));
}

TEST_CASE("a metrics file that cannot be written makes status unhealthy") {
  if (!can_run_services()) return;
  Site site;
  site.control.configure("skelcast_port=7001,skelcast_interval=0.2s,skelcast_metrics_file=" +
                         (site.directory / "missing/skelcast.prom").string());
  for (int tries = 0; tries < 500 && site.ask(me(), "status").at("healthy") == true; ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK_THAT(site.skelcast("status").out, Contains("bad: ") && Contains("missing/skelcast.prom"));
}

TEST_CASE("under a cap on memory, a log of too many lines is refused, and one too large says so") {
  const TemporaryDirectory directory;
  const auto with_lines = [&](const char* count, const char* command) {
    return run(fmt::format(
        "cd {} && yes '1 0 0 9 1 -1 -1 1 9 -1 1 1 1 1 1 1 -1 -1' | head -n {} | gzip -1 >jobs.gz; "
        "ulimit -v 400000 && skelcast {} jobs.gz",
        shell_word(directory.path().string()), count, command));
  };
  for (const char* command : {"simulate", "history import"}) {
    CAPTURE(command);
    const Finished large = with_lines("4000000", command);
    CHECK(large.status == 1);
    CHECK_THAT(large.err, Contains("out of memory"));
  }
  const Finished endless = run("ulimit -v 400000 && yes 1 | skelcast simulate /dev/stdin");
  CHECK(endless.status == 1);
  CHECK_THAT(endless.err, Contains("more than 10000000 lines"));
}

TEST_CASE("status shows a bad setting by name") {
  if (!can_run_services()) return;
  Site site;
  site.control.configure("skelcast_port=7001,skelcast_mode=fast");
  CHECK_THAT(site.skelcast("status").out, Contains("skelcast_mode=fast") && Contains("3 pending"));
}

}  // namespace
}  // namespace skelcast::test::commands
