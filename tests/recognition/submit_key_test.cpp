#include "core/job/submit_key.hpp"

#include <rapidcheck.h>

#include <algorithm>
#include <catch2/catch.hpp>
#include <string>
#include <vector>

namespace skelcast::core {
namespace {

using CStrings = std::vector<const char*>;

KeyedSubmission keyed(const std::string& script, const CStrings& environment = {},
                      const CStrings& arguments = {}) {
  return key_submission({.script = script, .arguments = arguments, .environment = environment});
}

}  // namespace

TEST_CASE("comments, directives, blank lines and indentation do not change the submit key") {
  CHECK(keyed("#!/bin/sh\n#SBATCH -t 5\nsrun ./a\n").key ==
        keyed("#!/bin/sh\n# it's new\n\n  srun ./a  # again").key);
}

TEST_CASE("a directive that hands the script an input or a variable is part of the submit key") {
  CHECK(keyed("#SBATCH --input=a\n./a").key != keyed("#SBATCH --input=b\n./a").key);
  CHECK(keyed("#SBATCH --export=N=1\n./a").key != keyed("#SBATCH --export=N=2\n./a").key);
}

TEST_CASE("a hash sign that starts no comment is part of the submit key") {
  CHECK(keyed("./a 'x #1'").key != keyed("./a 'x #2'").key);
  CHECK(keyed("./a ${x#1}").key != keyed("./a ${x#2}").key);
  CHECK(keyed("./a \"x\\\"\n#1\"").key != keyed("./a \"x\\\"\n#2\"").key);
}

TEST_CASE("the user, directory, arguments and each resource change the submit key") {
  const CStrings arguments = {"x"};
  std::vector<Digest> keys;
  for (const Submission& each : std::vector<Submission>{{},
                                                        {.user = UserId{1}},
                                                        {.script = "x"},
                                                        {.arguments = arguments},
                                                        {.work_dir = "x"},
                                                        {.shape = {.tasks = 1}},
                                                        {.shape = {.tasks_per_node = 1}},
                                                        {.shape = {.min_nodes = 1}},
                                                        {.shape = {.max_nodes = 1}},
                                                        {.shape = {.cpus = 1}},
                                                        {.shape = {.cpus_per_task = 1}},
                                                        {.shape = {.memory = 1}},
                                                        {.shape = {.partition = "x"}},
                                                        {.shape = {.constraint = "x"}},
                                                        {.shape = {.node_list = "x"}},
                                                        {.shape = {.excluded_nodes = "x"}},
                                                        {.shape = {.gres = "x"}},
                                                        {.shape = {.reservation = "x"}}}) {
    keys.push_back(key_submission(each).key);
  }
  std::ranges::sort(keys);
  CHECK(std::ranges::adjacent_find(keys) == keys.end());
}

TEST_CASE("only the variables that a script names are in its context, in any order") {
  const std::string script = "./a $A ${B:-1} $((C + 1)) $SLURM_JOB_ID # $D";
  CHECK_FALSE(keyed(script, {"D=1", "AB=1", "SLURM_JOB_ID=7", nullptr}).context.known());
  for (const char* named : {"A=1", "B=1", "C=1"}) CHECK(keyed(script, {named}).context.known());
  CHECK(keyed(script, {"A=1", "B=2"}).key == keyed(script, {"B=2", "D=9", "A=1"}).key);
  CHECK(keyed(script, {"A=1", "B=2"}).key != keyed(script, {"A=2", "B=1"}).key);
  CHECK(keyed(script, {}, {"a", "b"}).context != keyed(script, {}, {"b", "a"}).context);
}

TEST_CASE("containers and other preloads keep the tracer out") {
  CHECK(keyed("mpirun --mca mca_base_component_path /mine a").hazard == PreloadHazard::own_preload);
  for (const char* script :
       {"srun /usr/bin/apptainer exec a.sif b", "ch-run img -- b", "srun --container-image=a b",
        "#SBATCH --container=/b\nsrun b", "srun ./tools.sif b", "singularity_site exec b"}) {
    CHECK(keyed(script).hazard == PreloadHazard::container);
  }
  CHECK(keyed("LD_PRELOAD=x.so srun b").hazard == PreloadHazard::own_preload);
  CHECK(keyed("b", {"LD_PRELOAD=x.so:/l/libskelcast-preload.so"}).hazard == PreloadHazard::own_preload);
  CHECK(keyed("b", {"LD_PRELOAD=/l/libskelcast-preload.so"}).hazard == PreloadHazard::none);
  CHECK(keyed("srun b docker.in ~/singularity/x # no docker", {"LD_PRELOAD="}).hazard == PreloadHazard::none);
}

TEST_CASE("a script too long to scan is still keyed by its end, and is not traced") {
  const std::string payload(kMaxHashedScriptBytes - 1, 'x');
  CHECK(keyed(payload + 'a').key != keyed(payload + 'b').key);
  CHECK(keyed(payload).hazard == PreloadHazard::unread);
}

TEST_CASE("one more command changes the key of any script") {
  CHECK(rc::check(
      [](const std::string& script) { RC_ASSERT(keyed(script).key != keyed(script + "\n./b").key); }));
}

}  // namespace skelcast::core
