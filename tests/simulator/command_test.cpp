// `skelcast simulate`, as an administrator runs it.
#include <catch2/catch.hpp>
#include <nlohmann/json.hpp>

#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::simulator::command_tests {

test::Finished simulate_dump(const std::string& options) {
  const test::TemporaryDirectory directory;
  const std::string log =
      directory.write("jobs.txt",
                      "JobID|User|Submit|Start|Elapsed|Timelimit|NCPUS|State\n"
                      "1|u1|2024-03-01T09:00:00|2024-03-01T09:00:00|00:10:00|00:20:00|8|COMPLETED\n"
                      "2|u2|2024-03-01T09:00:00|2024-03-01T09:10:00|00:01:00|00:02:00|8|COMPLETED\n");
  return test::run("skelcast simulate " + test::shell_word(log) + " " + options);
}

TEST_CASE("simulate gives one policy's figures as one JSON document") {
  const auto document = nlohmann::json::parse(simulate_dump("--policy easy --json").out);
  CHECK(document["jobs"] == 2);
  CHECK(document["mean_bounded_slowdown"] == 6.0);
  CHECK(document["mean_wait_seconds"] == 300);
  CHECK(document["max_wait_seconds"] == 600);
  CHECK(document["accuracy"] == 0.5);
  CHECK(document["coverage_90"] == 1.0);
  CHECK(nlohmann::json::parse(
            simulate_dump("--policy easy --processors 16 --json").out)["max_wait_seconds"] == 0);
}

TEST_CASE("simulate compares the policies by default, and labels what is modelled") {
  const std::string text = simulate_dump("").out;
  for (const char* policy : {"easy ", "easy++ ", "perfect-sjbf ", "skelcast "})
    CHECK_THAT(text, Catch::Contains(policy));
  CHECK_THAT(text, Catch::Contains("2 jobs on 8 processors") && !Catch::Contains("Modelled"));
  CHECK_THAT(simulate_dump("--classes 2 --seeds 2 --levers").out,
             Catch::Contains("Modelled") && Catch::Contains("priority-only"));
}

TEST_CASE("simulate takes the site's weights, and says who pays and how far it can be trusted") {
  const test::TemporaryDirectory directory;
  const std::string conf =
      directory.write("slurm.conf", "PriorityWeightFairshare=5000\nPriorityWeightQOS=10\n");
  const auto document =
      nlohmann::json::parse(simulate_dump("--policy easy --json --slurm-conf " + test::shell_word(conf)).out);
  CHECK(document["fair_share"] == true);
  CHECK(document["logged_mean_wait_seconds"] == 300);
  CHECK(document["weighted_mean_wait_seconds"].get<double>() == Approx(600.0 / 11));
  CHECK(document["weighted_accuracy"].get<double>() == Approx(0.5));
  CHECK(document["by_size"].back()["jobs"] == 2);
  CHECK_THAT(document["warnings"].dump(),
             Catch::Contains("PriorityWeightQOS") && !Catch::Contains("resemble"));
  CHECK_THAT(simulate_dump("--fair-share --partitions each").out,
             Catch::Contains("As logged") && Catch::Contains("size over 1/4"));
  CHECK(simulate_dump("--slurm-conf /").status == 1);
  CHECK(simulate_dump("--partitions a=x").status == 2);
  CHECK(simulate_dump("--partitions each --classes 2").status == 2);
}

nlohmann::json simulated(const std::string& text, const std::string& options = "") {
  const test::TemporaryDirectory directory;
  const std::string log = directory.write("jobs.txt", text);
  return nlohmann::json::parse(
      test::output_of("skelcast simulate --policy easy --json " + test::shell_word(log) + " " + options));
}

TEST_CASE("a wait across a change of the clocks is measured in the log's zone") {
  const std::string log =
      "User|Submit|Start|Elapsed|NCPUS\nu|2024-03-31T01:30:00|2024-03-31T03:30:00|10:00|1\n";
  CHECK(simulated(log, "--timezone Europe/Berlin")["logged_mean_wait_seconds"] == 3600);
  CHECK(simulated(log, "--timezone UTC")["logged_mean_wait_seconds"] == 7200);
  CHECK(simulate_dump("--timezone Europe/Atlantis").status == 2);
}

TEST_CASE("a few rows that overlap wrongly do not set the machine's size") {
  std::string log = "User|Submit|Start|Elapsed|NCPUS\nu|1700000000|1700000000|60|4\n";
  for (int job = 0; job < 200; ++job)
    log += "u|1700000000|" + std::to_string(1700000000 + job / 2 * 600) + "|600|4\n";
  const auto document = simulated(log);
  CHECK(document["processors"] == 8);
  CHECK_THAT(document["warnings"].dump(), Catch::Contains("up to 12 processors"));
}

TEST_CASE("an SWF log that records no limits is given some") {
  CHECK(simulated("1 0 0 100 4 -1 -1 4 -1 -1 1 7 1 3 1 -1 -1 -1\n")["limits_assumed"] == 1);
}

TEST_CASE("simulate asks sacct when it is given no log") {
  const test::TemporaryDirectory directory;
  const auto sacct = directory.write("sacct",
                                     "#!/bin/sh\n[ \"$1 $SLURM_TIME_FORMAT\" = '-aXP %s' ] && printf "
                                     "'User|Submit|Elapsed|NCPUS\\nu|1700000000|60|4\\n'\n");
  std::filesystem::permissions(sacct, std::filesystem::perms::owner_all);
  CHECK_THAT(
      test::output_of("PATH=" + test::shell_word(directory.path().string()) + ":$PATH skelcast simulate"),
      Catch::Contains("1 jobs on 4 processors"));
}

TEST_CASE("simulate tells wrong usage from a bad log") {
  const test::Finished unknown = simulate_dump("--policy fifo");
  CHECK(unknown.status == 2);
  CHECK_THAT(unknown.err, Catch::Contains("easy++"));
  CHECK(simulate_dump("--processors 0").status == 2);
  CHECK(simulate_dump("--processors 2").status == 1);
}

}  // namespace skelcast::simulator::command_tests
