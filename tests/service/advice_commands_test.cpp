// estimate, queue and jobs, run as a user runs them.
#include <fmt/core.h>
#include <unistd.h>

#include <catch2/catch.hpp>

#include "tests/cache/samples.hpp"
#include "tests/service/site.hpp"

namespace skelcast::test::advice_commands {

using namespace std::chrono_literals;
using Catch::Contains;
using nlohmann::json;

void store_run(Site& site, std::uint32_t id, const std::string& label, core::Seconds elapsed,
               core::Seconds communication = 0s) {
  const core::UserId user{::geteuid()};
  core::JobRecord record = sample_job(user, id);
  record.label = label;
  core::Outcome outcome = sample_outcome(user, id);
  outcome.ended = core::now() - 1h + id * 1s;
  outcome.elapsed = elapsed;
  outcome.ending = core::Ending::completed;
  outcome.parts = core::TimeParts{elapsed - communication, communication};
  site.cache.put_jobs(std::array{record}, std::array{outcome});
}

TEST_CASE("estimate takes sbatch's options from the command line first, and then from the script") {
  if (!can_run_services()) return;
  Site site;
  site.directory.write("job.sh",
                       "#!/bin/sh\n#SBATCH -N 8 --exclusive -t 10 # -t 99\n#SBATCH --time=1-2:03 --mem 2G\n"
                       "#SBATCH -p short --gpus-per-node=a100:2\nsrun solver $1\n#SBATCH -c 9\n");
  const json answer = site.document("estimate -N2 -n 6 -c2 -p long -J status --hold job.sh -n");
  CHECK(answer.at("predicted_seconds").is_null());
  CHECK(answer.at("reason") == "nothing like it has run");

  const daemon::Proposal sent = site.control.last_proposal();
  CHECK(sent.name == "status");
  CHECK(sent.context.known());
  CHECK(sent.request.partitions == "long");
  CHECK(sent.request.processors == 12);
  CHECK(sent.request.exclusive);
  CHECK(sent.request.memory_per_node_mib == 2048);
  CHECK(sent.request.time_limit == 26h + 3min);
  CHECK(sent.request.gres == core::Gres{{"gpu:a100", 4}});
}

TEST_CASE("estimate reads each of Slurm's forms of a time, and names a value that sbatch would refuse") {
  if (!can_run_services()) return;
  Site site;
  for (const auto& [text, limit] : std::map<std::string, core::Seconds>{{"90", 90min},
                                                                        {"1:30", 2min},
                                                                        {"1:30:00", 90min},
                                                                        {"2-3", 51h},
                                                                        {"0-1:2:3", 63min},
                                                                        {"UNLIMITED", 0s}}) {
    site.document("estimate --wrap true -t " + text);
    CHECK(site.control.last_proposal().request.time_limit == limit);
  }
  for (const std::string option : {"--time=1h", "--time=1:2:3:4", "--ntasks=0", "--nodes=4-2", "--mem=3X"}) {
    const Finished refused = site.skelcast("estimate --wrap true " + option);
    CHECK(refused.status == 2);
    CHECK_THAT(refused.err, Contains(option.substr(0, option.find('='))));
  }
  CHECK(site.skelcast("estimate -n2").status == 2);
}

TEST_CASE("queue filters as squeue does") {
  if (!can_run_services()) return;
  const Site site;
  const auto listed = [&](const std::string& filter) {
    return site.skelcast(fmt::format("queue -nP {} | cut -d'|' -f1 | xargs", filter)).out;
  };
  CHECK(listed("") == "7 8_[2-9]\n");
  CHECK(listed("-t r") == "7\n");
  CHECK(listed("--partition long") == "7\n");
  CHECK(listed("-j 8_3,9") == "8_[2-9]\n");
  CHECK(listed("-j 8_1") == "\n");
  CHECK(site.skelcast("queue -t sleeping").status == 2);
}

TEST_CASE("jobs shows an array as one row with its spread, and explain finds each task") {
  if (!can_run_services()) return;
  Site site;
  store_run(site, 11, "10_0", 50s);
  store_run(site, 12, "10_1", 40s);
  store_run(site, 10, "10_2", 45s);
  const json rows = site.document("jobs").at("jobs");
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].at("job") == "10");
  CHECK(rows[0].at("elapsed_seconds") == 45);
  CHECK_THAT(site.skelcast("jobs").out, Contains("3, 00:00:40 to 00:00:50"));
  CHECK(site.document("jobs -j 10_1").at("jobs").at(0).at("elapsed_seconds") == 40);
  CHECK(site.document("jobs -S now-30minutes").at("jobs").empty());
  CHECK(site.document("jobs -s TO").at("jobs").empty());
  CHECK(site.document("explain 10_1").at("job") == 12);
}

TEST_CASE("jobs says why a run was slower than usual") {
  if (!can_run_services()) return;
  Site site;
  for (const std::uint32_t id : {1, 2, 3}) store_run(site, id, "", 100s, 10s);
  store_run(site, 4, "", 200s, 105s);
  const json rows = site.document("jobs").at("jobs");
  CHECK(rows.at(2).at("remark").is_null());
  CHECK(rows.at(3).at("remark") == "slower than its usual 00:01:40: its communication took 00:01:35 longer");
  CHECK(rows.at(3).at("shares").at("communication") == 0.525);
}

}  // namespace skelcast::test::advice_commands
