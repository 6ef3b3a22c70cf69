// Job logs as Slurm writes them and as people save them.
#include "simulator/log/job_log.hpp"

#include <fmt/format.h>
#include <rapidcheck.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <cstdlib>
#include <ctime>

#include "tests/support/places.hpp"
#include "tests/support/shell.hpp"

namespace skelcast::simulator::log_tests {

using namespace std::chrono_literals;
using Catch::Contains;

// The times below are written in UTC.
[[maybe_unused]] const bool kInUtc = [] {
  ::setenv("TZ", "UTC", 1);
  ::tzset();
  return true;
}();

const std::string kHeader = "JobID|JobName|User|Submit|Start|Elapsed|Timelimit|NCPUS|State\n";
const std::string kFirst =
    "1|melt|u1|2024-03-01T09:00:00|2024-03-01T09:01:00|00:10:00|01:00:00|8|COMPLETED\n";
const std::string kSecond =
    "2|flow|u2|2024-03-01T09:00:30|2024-03-01T09:01:00|1-00:00:05|1-00:00:00|2K|TIMEOUT\n";
const std::string kClean = kHeader + kFirst + kSecond;
const std::string kSwf =
    "; MaxProcs: 64\n; UnixStartTime: 1000\n"
    "1 0 5 100 4 93.5 -1 -1 600 -1 1 7 1 3 1 -1 -1 -1\n"
    "2 10 0 610 4 -1 -1 8 600 -1 5 9 1 -1 1 -1 -1 -1\n"
    "3 20 9 -1 -1 -1 -1 8 600 -1 5 9 1 -1 1 -1 -1 -1\n";

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

TEST_CASE("a sacct dump gives each job's times, size, owner and ending") {
  const JobLog log = parse_job_log(kClean);
  const core::Instant nine = std::chrono::sys_days{std::chrono::March / 1 / 2024} + 9h;
  REQUIRE(log.jobs.size() == 2);
  CHECK(log.jobs[0] == LoggedJob{.submitted = nine,
                                 .started = nine + 1min,
                                 .elapsed = 10min,
                                 .time_limit = 1h,
                                 .processors = 8,
                                 .name = core::digest_of("melt")});
  CHECK(log.jobs[1].elapsed == 24h + 5s);
  CHECK(log.jobs[1].processors == 2048);
  CHECK(log.jobs[1].ending == core::Ending::timed_out);
  CHECK(log.users == std::vector<std::string>{"u1", "u2"});
}

TEST_CASE("a dump reads the same however it was saved") {
  const std::string saved = GENERATE(
      replaced(kClean, "\n", "\r\n"), replaced(kClean, "\n", "\r"), replaced(kClean, "\n", "|\n"),
      replaced(kClean, "\n", "\n\n"), replaced(kClean, "|", ","), replaced(kClean, "|", ";"),
      replaced(kClean, "|", "\t"), replaced(kClean, "|", " | "), replaced(kClean, "01T", "01 "),
      replaced(kClean, "JobName|User", "job name|USER"),
      replaced(kClean, "2024-03-01T09:01:00", "1709283660"), replaced(kClean, "T09:01:00", "T10:01:00+01:00"),
      replaced(kClean, "00:10:00", "10:00"), "\xEF\xBB\xBF" + kClean, "Jobs of March\n\n" + kClean,
      replaced(kClean, "|", "^|^"), replaced(kClean, "T09:01:00", " 09:01:00 UTC"),
      "$ sacct -P -o " + replaced(kHeader, "|", ",") + kClean,
      kHeader + "|||date|date|h:m:s|h:m:s|count|\n" + kFirst + kSecond,
      "Report by user, partition, state, start\n" + kClean,
      "\xEF\xBB\xBF" + kHeader + kFirst + "\xEF\xBB\xBF" + kHeader + kSecond,
      kHeader + kFirst + kHeader + kSecond, kClean.substr(0, kClean.size() - 1),
      replaced(replaced(kClean, "|", ","), "melt", "\"melt\"") + ",,,,,,,,\n");
  CAPTURE(saved);
  CHECK(parse_job_log(saved) == parse_job_log(kClean));
}

TEST_CASE("a total row and a job that two dumps hold are counted and left out") {
  const JobLog log = parse_job_log(kHeader + kFirst + kClean + "Total|||||1-00:10:05||2056|\n");
  CHECK(log.jobs == parse_job_log(kClean).jobs);
  CHECK(log.passed_over == std::map<std::string, std::size_t>{{"duplicates", 1}, {"totals", 1}});
  CHECK(parse_job_log(replaced(kClean, "melt", "total")).jobs.size() == 2);
}

TEST_CASE("tasks of an array that share an id are all jobs, even those that look alike") {
  const std::string tasks = kHeader + kFirst + kFirst + replaced(kFirst, "00:10:00", "00:11:00");
  CHECK(parse_job_log(tasks).jobs.size() == 3);
  CHECK(parse_job_log(tasks + tasks).jobs.size() == 3);
}

TEST_CASE("a job without a size is left out for that reason") {
  CHECK(parse_job_log(replaced(kClean, "|8|", "||")).passed_over.at("no_processors") == 1);
}

TEST_CASE("a limit of many days reads to the minute where sacct cut it short") {
  CHECK(parse_job_log(replaced(kClean, "|01:00:00|", "|10-00:30:+|")).jobs[0].time_limit == 240h + 30min);
  CHECK(parse_job_log(replaced(kClean, "|01:00:00|", "|365-00:00+|")).jobs[0].time_limit == 365 * 24h);
}

TEST_CASE("a row of units says what bare numbers count") {
  CHECK(parse_job_log("User,Submit,Elapsed,NCPUS\n,,min,\nu,1709283600,5,1\n").jobs[0].elapsed == 5min);
}

TEST_CASE("processors come from the TRES, and nodes stand in for them only with a warning") {
  const JobLog tres = parse_job_log(
      "User,Submit,NodeList,Elapsed,ReqTRES,AllocTRES,NNodes\nu,1709283600,n[1,3],5,cpu=4,node=2,cpu=48,node="
      "2,2\n");
  CHECK(tres.jobs[0].processors == 48);
  CHECK(tres.warnings.empty());
  CHECK_THAT(parse_job_log(replaced(kClean, "NCPUS", "NNodes")).warnings.at(0), Contains("NCPUS"));
}

TEST_CASE("two clusters are named in a warning, and one can be chosen") {
  const std::string text = "Cluster|" + kHeader + "east|" + kFirst + "west|" + kSecond;
  CHECK_THAT(parse_job_log(text).warnings.at(0), Contains("east, west"));
  CHECK(parse_job_log(text, "east").jobs == parse_job_log(kHeader + kFirst).jobs);
  CHECK_THROWS_WITH(parse_job_log(text, "north"), Contains("east, west"));
}

TEST_CASE("fixed widths, jobcomp and JSON give the same job as sacct -P") {
  const std::string text = GENERATE(
      "JobID  JobName  User     Submit      Start  Elapsed Timelimit NCPUS      State \n"
      "----- -------- ----- ---------- ---------- -------- --------- ----- ---------- \n"
      "1         melt    u1 1709283600 1709283660 00:10:00  01:00:00     8  COMPLETED \n"
      "1.ba+    batch       1709283660 1709283660 00:10:00               8  COMPLETED \n",
      "JobId=1 UserId=u1(7) GroupId=g(7) Name=melt JobState=COMPLETED Partition= TimeLimit=60 "
      "StartTime=2024-03-01T09:01:00 EndTime=2024-03-01T09:11:00 NodeList=n NodeCnt=0 ProcCnt=8 WorkDir= "
      "ReservationName= Tres=cpu=8 Account= QOS= WcKey= Cluster=c SubmitTime=2024-03-01T09:00:00 "
      "EligibleTime=2024-03-01T09:00:00 ArrayJobId=1 ArrayTaskId=0 DerivedExitCode=0:0 ExitCode=0:0 \n",
      R"({"jobs": [{"job_id": 1, "name": "melt", "user": "u1", "state": {"current": ["COMPLETED"]},
          "required": {"CPUs": 1}, "tres": {"allocated": [{"type": "cpu", "name": "", "count": 8}]},
          "time": {"submission": 1709283600, "start": 1709283660, "end": 1709284260, "elapsed": 600,
                   "limit": {"set": true, "infinite": false, "number": 60}}}]})");
  CAPTURE(text);
  CHECK(parse_job_log(text).jobs == parse_job_log(kHeader + kFirst).jobs);
}

TEST_CASE("JSON that is not sacct's is refused with the cause") {
  CHECK_THROWS_WITH(parse_job_log(R"({"jobs": [)"), Contains("damaged"));
  CHECK_THROWS_WITH(parse_job_log(R"({"jobs": [{"job_id": 1}]})"), Contains("squeue"));
  CHECK_THROWS_WITH(parse_job_log(R"({"a": )" + std::string(100, '[')), Contains("64 deep"));
}

TEST_CASE("columns may come in any order, with others among them") {
  CHECK(parse_job_log(
            "State|ReqCPUS|MaxRSS|TimelimitRaw|End|Start|Submit|JobName|User\n"
            "COMPLETED|8|12K|60|2024-03-01T09:11:00|2024-03-01T09:01:00|2024-03-01T09:00:00|melt|u1\n") ==
        parse_job_log(kHeader + kFirst));
}

TEST_CASE("step rows are not jobs") {
  const std::string step = "|step||2024-03-01T09:01:00|2024-03-01T09:01:00|00:09:00||8|COMPLETED\n";
  const JobLog log = parse_job_log(kHeader + kFirst + "1.batch" + step + "1.0" + step + kSecond);
  CHECK(log.jobs == parse_job_log(kClean).jobs);
  CHECK(log.passed_over.at("job_steps") == 2);
}

TEST_CASE("jobs that never ran or have not ended are counted and left out") {
  const JobLog log =
      parse_job_log(kClean +
                    "3|a|u1|2024-03-01T09:00:00|Unknown|00:00:00|01:00:00|8|PENDING\n"
                    "4|a|u1|2024-03-01T09:00:00|None|00:00:00|01:00:00|8|CANCELLED by 1000\n"
                    "5|a|u1|2024-03-01T09:00:00|2024-03-01T09:01:00|00:05:00|01:00:00|8|RUNNING\n");
  CHECK(log.jobs.size() == 2);
  CHECK(log.skipped == 3);
}

TEST_CASE("Slurm's words for no limit read as none") {
  const std::string word = GENERATE("UNLIMITED", "Partition_Limit", "INVALID", "");
  CHECK(parse_job_log(replaced(kClean, "|01:00:00|", "|" + word + "|")).jobs[0].time_limit == 0s);
}

TEST_CASE("a job name may hold bars and line breaks") {
  REQUIRE(rc::check([] {
    const std::string name =
        "a" + *rc::gen::container<std::string>(rc::gen::elementOf(std::string("ab\",|\n"))) + "z";
    JobLog expected = parse_job_log(kClean);
    expected.jobs[0].name = core::digest_of(name);
    RC_ASSERT(parse_job_log(replaced(kClean, "melt", name)) == expected);
  }));
}

TEST_CASE("a last column of free text may hold bars and line breaks too") {
  const auto with_last = [](const std::string& row, const std::string& field) {
    return replaced(row, "\n", "|" + field + "\n");
  };
  const std::string text = with_last(kHeader, "SubmitLine") +
                           with_last(kFirst, "sbatch --wrap 'a | b\nc | d\n\ne'") +
                           with_last(kSecond, "sbatch job.sh");
  CHECK(parse_job_log(text) == parse_job_log(kClean));
}

TEST_CASE("a quoted CSV field may hold commas and line breaks") {
  const JobLog log = parse_job_log(replaced(replaced(kClean, "|", ","), "melt", "\"a,b\nc\""));
  CHECK(log.jobs.size() == 2);
  CHECK(log.jobs[0].name == core::digest_of("a,b\nc"));
}

TEST_CASE("a stray quote in a job name swallows no job") {
  const std::string inches = replaced(replaced(kClean, "melt", "5\" disk"), "flow", "3\" disk");
  CHECK(parse_job_log(replaced(inches, "|", ",")) == parse_job_log(inches));
  const std::string unpaired = replaced(replaced(kClean, "melt", "\"melt"), "flow", "flow\"");
  CHECK_THROWS_WITH(parse_job_log(replaced(unpaired, "|", "\t")),
                    Contains("line 2: a quote is never closed"));
}

TEST_CASE("a job that ran twice under one id counts twice") {
  CHECK(parse_job_log(kHeader + kFirst + replaced(kFirst, "T09:01:00", "T10:00:00")).jobs.size() == 2);
}

TEST_CASE("a user between two free texts is told by the other rows, or the ambiguity is named") {
  const std::string header = "JobName|User|Comment|Submit|Elapsed|NCPUS\n";
  const std::string awkward = "a|u1|b|c|2024-03-01T09:00:00|00:10:00|8\n";
  const std::string plain = "a|u1|b|2024-03-01T09:00:00|00:10:00|8\n";
  CHECK(parse_job_log(header + awkward + plain).users == std::vector<std::string>{"u1"});
  CHECK_THROWS_WITH(parse_job_log(header + awkward), Contains("line 2") && Contains("User could be"));
}

TEST_CASE("a broken table is refused with the line, the value and the remedy") {
  CHECK_THROWS_WITH(parse_job_log(replaced(kClean, "2024-03-01T09:00:30", "03/01/2024 09:00")),
                    Contains("line 3") && Contains("03/01/2024") && Contains("year first"));
  CHECK_THROWS_WITH(parse_job_log(replaced(kClean, "|8|", "|1,024|")), Contains("thousands"));
  CHECK_THROWS_WITH(parse_job_log(replaced(kClean, "|01:00:00|", "|60|")), Contains("TimelimitRaw"));
  CHECK_THROWS_WITH(parse_job_log(kHeader + "1|mel\n" + kSecond), Contains("line 2: 2 fields"));
  CHECK_THROWS_WITH(parse_job_log(replaced(kClean, "Submit", "Eligible")),
                    Contains("lacks Submit") && Contains("sacct"));
  CHECK_THROWS_WITH(parse_job_log(""), Contains("empty"));
  CHECK_THROWS_WITH(parse_job_log(kHeader), Contains("no job"));
  CHECK_THROWS_WITH(parse_job_log(replaced(kClean, "|", "   ")), Contains("sacct -aXP"));
  CHECK_THROWS_WITH(parse_job_log(std::string("J\0o\0b\0", 6)), Contains("UTF-16"));
}

TEST_CASE("an SWF log gives its machine and jobs, and a job cancelled at its limit has timed out") {
  const JobLog log = parse_job_log(kSwf);
  CHECK(log.processors == 64U);
  CHECK(log.skipped == 1);
  REQUIRE(log.jobs.size() == 2);
  CHECK(log.jobs[0].started == core::Instant{1005s});
  CHECK(log.jobs[0].processors == 4);
  CHECK(log.jobs[1].processors == 8);
  CHECK(log.jobs[1].ending == core::Ending::timed_out);
  CHECK(parse_job_log("A title\r\n" + replaced(replaced(kSwf, "\n", "\r\n\r\n"), " ", "\t")) == log);
}

TEST_CASE("a damaged SWF job is refused with its line") {
  CHECK_THROWS_WITH(parse_job_log(kSwf + "4 30 0 10"), Contains("line 6") && Contains("18 numbers"));
  CHECK_THROWS_WITH(parse_job_log(replaced(kSwf, " 93.5 ", " ")), Contains("line 3"));
  CHECK_THROWS_WITH(parse_job_log(replaced(kSwf, " 610 ", " 99999999999 ")), Contains("ten years"));
}

TEST_CASE("a gzipped log reads the same, and a cut one is refused by name") {
  const test::TemporaryDirectory directory;
  const std::string plain = directory.write("jobs.txt", kClean);
  test::output_of(fmt::format("gzip -k {0} && head -c -9 {0}.gz > {0}.cut", test::shell_word(plain)));
  CHECK(read_job_log(plain + ".gz") == read_job_log(plain));
  CHECK_THROWS_WITH(read_job_log(plain + ".cut"), Contains("jobs.txt.cut") && Contains("cut short"));
  CHECK_THROWS_WITH(read_job_log(plain + ".absent"), Contains("No such file"));
  CHECK_THROWS_WITH(read_job_log(directory.path()), Contains("Is a directory"));
}

TEST_CASE("Skelcast's own jobs are nobody's history") {
  const JobLog log = parse_job_log(kHeader + kSecond +
                                   replaced(kFirst, "melt", GENERATE("skelcast-probe", "skelcast-survey")));
  CHECK(outcomes_of(log, [](const std::string&) { return core::UserId{1}; }).size() == 1);
}

TEST_CASE("history comes in the order that jobs ended, without users who have no account") {
  const JobLog log = parse_job_log(kHeader + kSecond + kFirst + replaced(kFirst, "u1", "gone"));
  const auto outcomes = outcomes_of(log, [](const std::string& user) {
    return user == "gone" ? std::nullopt : std::optional(core::UserId{user == "u1" ? 1U : 2U});
  });
  REQUIRE(outcomes.size() == 2);
  CHECK(outcomes[0].features.user == core::UserId{1});
  CHECK(outcomes[0].elapsed == 10min);
  CHECK(outcomes[1].ending == core::Ending::timed_out);
}

TEST_CASE("a log with damaged bytes reads sanely or is refused") {
  REQUIRE(rc::check([](bool swf, const std::vector<std::pair<std::uint16_t, char>>& damage) {
    std::string text = swf ? kSwf : kClean;
    for (std::size_t count = 0; count < std::min<std::size_t>(damage.size(), 3); ++count) {
      text[damage[count].first % text.size()] = damage[count].second;
    }
    try {
      for (const LoggedJob& job : parse_job_log(text).jobs) {
        RC_ASSERT(job.processors > 0U && job.elapsed >= 0s && job.started >= job.submitted);
      }
    } catch (const std::runtime_error& error) {
      RC_ASSERT(std::string_view(error.what()).find(';') != std::string_view::npos);
    }
  }));
}

}  // namespace skelcast::simulator::log_tests
