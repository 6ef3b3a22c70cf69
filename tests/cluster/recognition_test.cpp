// Recognition from sbatch to `explain`, with the script fetched from Slurm and the inputs read as their
// owner.

#include <fmt/format.h>
#include <zstd.h>

#include <catch2/catch.hpp>

#include "tests/cluster/harness/explain.hpp"

namespace skelcast::test::recognition {
namespace {

using nlohmann::json;

/// A program that works for as many seconds as its input says.
void install_solver(const Cluster& cluster, const std::string& name) {
  wait_until("job_submit marks jobs", [&] { return cluster.marks_jobs(); });
  const std::filesystem::path path = cluster.directory().write(name, "#!/bin/sh\nsleep \"$(cat \"$1\")\"\n");
  std::filesystem::permissions(path, std::filesystem::perms{0755});
  cluster.ask("echo 1 > deck.in");
}

json run_to_its_end(const Cluster& cluster, core::JobId job) {
  REQUIRE(cluster.wait_for_end(job).at("JobState") == "COMPLETED");
  return wait_for_outcome(cluster, job);
}

bool rests_on(const json& record, std::string_view words) {
  return std::ranges::any_of(record.at("evidence"), [&](const json& source) {
    return source.at("basis").get<std::string>().find(words) != std::string::npos;
  });
}

bool is_checked_repeat(const json& record) {
  return rests_on(record, "of the same") && !rests_on(record, "inputs not checked");
}

bool is_no_repeat(const json& record) {
  const bool judged = !record.at("remark").is_null() || !record.at("evidence").empty();
  return judged && !rests_on(record, "of the same");
}

/// Records are compressed one by one, so each zstd frame is unpacked wherever it starts.
bool holds(std::string_view bytes, std::string_view word) {
  constexpr std::string_view kFrameStart = "\x28\xB5\x2F\xFD";
  std::string unpacked(std::size_t{16} << 20U, '\0');
  for (std::size_t at = bytes.find(kFrameStart); at != std::string::npos;
       at = bytes.find(kFrameStart, at + 1)) {
    const std::size_t packed = ZSTD_findFrameCompressedSize(&bytes[at], bytes.size() - at);
    if (ZSTD_isError(packed) != 0) continue;
    const std::size_t size = ZSTD_decompress(unpacked.data(), unpacked.size(), &bytes[at], packed);
    if (ZSTD_isError(size) == 0 && std::string_view(unpacked.data(), size).find(word) != std::string::npos)
      return true;
  }
  return bytes.find(word) != std::string::npos;
}

/// The daemon goes on replacing and removing files meanwhile, which `cat` shrugs off.
bool is_stored_below(const std::filesystem::path& directory, std::string_view word) {
  return holds(run(fmt::format("find {} -type f -exec cat {{}} +", shell_word(directory.string()))).out,
               word);
}

}  // namespace

TEST_CASE("a --wrap job inherits a script's runs, until their input is edited in place") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  install_solver(cluster, "mesher");
  cluster.ask("cp mesher stepper");
  const json first = run_to_its_end(
      cluster,
      cluster.submit("-n1 -t 5", "deck=deck.in\nfor step in mesher stepper; do srun ./$step $deck; done"));
  CHECK(first.at("programs") == json::array({"mesher", "stepper"}));

  const auto wrapped = [&] {
    const std::string id = cluster.ask(
        "sbatch --parsable --hold -n1 -t 9 --wrap 'srun ./mesher deck.in; srun ./stepper deck.in'");
    return core::JobId{static_cast<std::uint32_t>(std::stoul(id))};
  };
  wait_for_record(cluster, wrapped(), "the same work is predicted from its run", is_checked_repeat);
  cluster.ask("echo 9 > deck.in");
  wait_for_record(cluster, wrapped(), "the edited input is no longer predicted from that run", is_no_repeat);
  cluster.ask("echo 1 > deck.in");
  wait_for_record(cluster, wrapped(), "the restored input is recognised again", is_checked_repeat);
}

TEST_CASE("each task of an array is recognised by what that task runs") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  install_solver(cluster, "even");
  cluster.ask("cp even odd");
  const core::JobId array = cluster.submit(
      "-n1 -t 5 --array 0-1", "programs=(even odd)\nsrun ./${programs[$SLURM_ARRAY_TASK_ID]} deck.in");
  wait_until("the array ends", [&] { return cluster.ask("squeue -h -j " + text(array)).empty(); });

  for (const auto& [task, program] : {std::pair{0, "even"}, {1, "odd"}}) {
    const std::string id = cluster.ask(fmt::format("squeue -h -t all -j {}_{} -o %A", text(array), task));
    const json record = wait_for_outcome(cluster, core::JobId{static_cast<std::uint32_t>(std::stoul(id))});
    CHECK(record.at("programs") == json::array({program}));
  }
}

TEST_CASE("a secret in a script, its arguments or its environment reaches no store, spool or log") {
  if (!can_run_clusters()) return;
  const Cluster cluster = Cluster::shared();
  install_solver(cluster, "uploader");
  cluster.directory().write("job.sh",
                            "#!/bin/bash\nexport TOKEN=CANARY-in-the-script\n"
                            "srun ./uploader deck.in --password CANARY-on-the-line \"$1\" \"$SECRET\"\n");
  const std::string id =
      cluster.ask("SECRET=CANARY-inherited sbatch --parsable -n1 -t 5 job.sh CANARY-argument");
  const json record = run_to_its_end(cluster, core::JobId{static_cast<std::uint32_t>(std::stoul(id))});
  CHECK_THAT(record.dump(), !Catch::Contains("CANARY"));

  CHECK_THAT(cluster.control("log skelcastd"), !Catch::Contains("CANARY"));
  CHECK(is_stored_below(cluster.path("state"), "uploader"));
  CHECK_FALSE(is_stored_below(cluster.path("state"), "CANARY"));
  CHECK_FALSE(is_stored_below(cluster.path("spool"), "CANARY"));
}

}  // namespace skelcast::test::recognition
