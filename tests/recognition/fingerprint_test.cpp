#include "recognition/fingerprint.hpp"

#include <sys/stat.h>

#include <catch2/catch.hpp>
#include <set>

#include "core/job/eligibility.hpp"
#include "tests/recognition/jobs.hpp"
#include "tests/support/places.hpp"

namespace skelcast::recognition {
namespace {

/// A directory in which one job ran, two hours ago.
class CaseDirectory {
 public:
  void write(const std::string& name, const std::string& content) const {
    std::filesystem::create_directories((home_ / name).parent_path());
    home_.write(name, content);
  }

  void write_during_the_run(const std::string& name, const std::string& content,
                            std::chrono::seconds after_start = std::chrono::minutes(5)) const {
    write(name, content);
    std::filesystem::last_write_time(home_ / name,
                                     std::chrono::file_clock::from_sys(run.start + after_start));
  }

  [[nodiscard]] Fingerprint check(const std::string& script) const {
    return fingerprint_inputs(job(script, {.work_dir = home_.path()}).inputs, std::array{run}, known);
  }

  [[nodiscard]] core::Digest fingerprint(const std::string& script) const { return check(script).digest; }

  [[nodiscard]] const std::filesystem::path& path() const { return home_.path(); }

  RunSpan run{core::now() - std::chrono::hours(2), core::now() - std::chrono::hours(1)};
  KnownFiles known;

 private:
  test::TemporaryDirectory home_;
};

}  // namespace

TEST_CASE("an input edited in place changes the fingerprint, even while another job runs") {
  const CaseDirectory directory;
  const std::string script = "srun lmp -in melt.in";
  CHECK_FALSE(directory.fingerprint(script).known());
  directory.write("melt.in", "run 100");
  const core::Digest first = directory.fingerprint(script);
  directory.write_during_the_run("melt.in", "run 900");
  CHECK(directory.fingerprint(script).known());
  CHECK(directory.fingerprint(script) != first);
  directory.write("melt.in", "run 100");
  CHECK(directory.fingerprint(script) == first);
}

TEST_CASE("a file that only a run was seen to read makes other work once it is edited, whenever that is") {
  CaseDirectory directory;
  const std::string script = "python3 fit.py --deck north.yml";
  directory.write("north.yml", "steps: 100");
  directory.write_during_the_run("lib/model.py", "layers = 2", std::chrono::seconds{0});
  const core::Digest first = directory.fingerprint(script);
  directory.known.read[core::name_within("/case", "/case/lib/model.py")] = directory.run.start;
  CHECK(directory.fingerprint(script) == first);
  directory.write_during_the_run("lib/model.py", "layers = 90");
  CHECK(directory.fingerprint(script) != first);
  directory.known = {};
  CHECK(directory.fingerprint(script) == first);
}

TEST_CASE("a file of a run's first second is an output only if a run was seen to write it") {
  CaseDirectory directory;
  directory.write("INPUT", "steps 100");
  const core::Digest first = directory.fingerprint("srun solver");
  directory.write_during_the_run("banner", "started", std::chrono::seconds{0});
  CHECK(directory.fingerprint("srun solver") != first);
  directory.known.written.insert(core::name_within("/case", "/case/banner"));
  CHECK(directory.fingerprint("srun solver") == first);
  directory.write("banner", "edited by its owner");
  CHECK(directory.fingerprint("srun solver") != first);
}

TEST_CASE("a file that an input includes is an input too") {
  const CaseDirectory directory;
  directory.write("melt.in", "include parts/length.inc\n");
  directory.write("parts/length.inc", "run 100");
  const core::Digest first = directory.fingerprint("srun lmp -in melt.in");
  directory.write("parts/length.inc", "run 900");
  CHECK(directory.fingerprint("srun lmp -in melt.in") != first);
}

TEST_CASE("an edit that the digest may miss is reported") {
  const CaseDirectory directory;
  directory.write("melt.in", "run 100");
  CHECK(directory.check("srun lmp -in melt.in").neighbours_edited == core::Instant{});
  SECTION("in a sampled input") { directory.write("melt.in", std::string(2 * kMaxBytesPerInput, '1')); }
  SECTION("in a file that no text names") { directory.write("table", "1 2 3"); }
  SECTION("in an older file, while another job ran") { directory.write_during_the_run("table", "1 2 3"); }
  CHECK(directory.check("srun lmp -in melt.in").neighbours_edited > core::Instant{});
}

TEST_CASE("an older file that is written during a run of the same submission is in doubt until that ends") {
  CaseDirectory directory;
  directory.write("melt.in", "run 100");
  directory.write_during_the_run("table", "1 2 3");
  directory.run.same_submission = directory.run.is_under_way = true;
  CHECK(directory.check("srun lmp -in melt.in").neighbours_edited > core::Instant{});
  directory.run.is_under_way = false;
  CHECK(directory.check("srun lmp -in melt.in").neighbours_edited == core::Instant{});
}

TEST_CASE("an input that cannot be seen leaves the job unchecked") {
  const CaseDirectory directory;
  directory.write("melt.in", "run 100");
  CHECK(directory.check("srun lmp -in melt.in").complete);
  CHECK_FALSE(directory.check("srun lmp -in /not/mounted/here/melt.in").complete);
  CHECK_FALSE(directory.check("srun lmp -in $(ls *.in)").complete);
  CHECK_FALSE(directory.check("cp $CASES/melt.in .; srun lmp -in melt.in").complete);
  CHECK_FALSE(directory.check("xargs lmp -in < decks").complete);
}

TEST_CASE("a container's local image is an input") {
  const CaseDirectory directory;
  const auto [script, image] = GENERATE(table<std::string, std::string>(
      {{"apptainer exec image.sif prog input", "image.sif"},
       {"srun singularity exec -B /data lib/tools /opt/tools/bin/prog input", "lib/tools"},
       {"apptainer exec --no-home --pwd / image /inside", "image/inside"},
       {"cp a.sif $TMPDIR; apptainer run $TMPDIR/a.sif input", "a.sif"},
       {"srun --container-image=./a.sqsh prog input", "a.sqsh"},
       {"#SBATCH --container=bundle\nprog input", "bundle/rootfs/prog"}}));
  INFO(script);
  directory.write("input", "1");
  directory.write(image, "old");
  const Fingerprint before = directory.check(script);
  CHECK(before.complete);
  CHECK(core::eligibility(job(script).request, {}).place);
  directory.write(image, "new");
  CHECK(directory.fingerprint(script) != before.digest);
}

TEST_CASE("an image that cannot be checked leaves the inputs unchecked") {
  const CaseDirectory directory;
  for (const char* file : {"input", "debian", "a.sif"}) directory.write(file, "1");
  const std::string script =
      GENERATE("apptainer exec docker://debian prog input", "podman run debian prog input",
               "apptainer exec absent.sif prog input", "apptainer exec $IMAGE prog input",
               "shifter prog input", "apptainer_site exec prog input",
               "srun --container-name=kept prog input", "srun --container-image=nvcr.io#a/b:1 prog input",
               "apptainer pull -F a.sif library://a; apptainer exec a.sif prog input",
               "#SBATCH --container-image=debian\nprog input", "#SBATCH --container-name=kept\nprog input");
  INFO(script);
  CHECK_FALSE(directory.check(script).complete);
}

TEST_CASE("a job's own outputs do not change the fingerprint, but its inputs do") {
  const CaseDirectory directory;
  const auto [script, input] =
      GENERATE(table<std::string, std::string>({{"srun solver", "PARAMS"},
                                                {"srun solver", "system/control"},
                                                {"srun solver -deffnm md -steps 5", "md.tpr"},
                                                {"srun solver mesh.in field.h5 extra.tbl", "extra.tbl"},
                                                {"srun solver -threads 4", "PARAMS"},
                                                {"python -m pkg.fit a.csv", "pkg/fit.py"},
                                                {"echo a/b/c | solver", "a/b/c/deck"},
                                                {"cat deck | solver a.h5", "deck"},
                                                {"solver a.h5 $(cat count)", "count"},
                                                {"#SBATCH -i deck\nsolver a.h5", "deck"},
                                                {"srun ./solver 5", "solver"}}));
  directory.write(input, "coarse");
  const core::Digest before = directory.fingerprint(script);
  for (const char* output : {"RESULT", "field.h5", "md.trr", "0.5/U"})
    directory.write_during_the_run(output, "data");
  for (const char* other : {"slurm-7.out", "log.solver", "md.log", "job.sh", ".notes.swp"})
    directory.write(other, "text");
  CHECK(directory.fingerprint(script) == before);
  directory.write(input, "finest");
  CHECK(directory.fingerprint(script) != before);
}

TEST_CASE("a large input is sampled at its start and its end") {
  const CaseDirectory directory;
  const std::string middle(3 * kMaxBytesPerInput + 7, 'x');
  std::set<core::Digest> fingerprints;
  for (const std::string& content :
       {'a' + middle + 'a', 'b' + middle + 'a', 'a' + middle + 'b', 'a' + middle + "xa"}) {
    directory.write("big.dat", content);
    fingerprints.insert(directory.fingerprint("./a big.dat"));
  }
  CHECK(fingerprints.size() == 4);
}

TEST_CASE("pipes, devices and looping links are not read") {
  const CaseDirectory directory;
  REQUIRE(mkfifo((directory.path() / "pipe.in").c_str(), 0600) == 0);
  std::filesystem::create_symlink("/dev/zero", directory.path() / "zero.in");
  std::filesystem::create_directory_symlink(directory.path(), directory.path() / "again");
  CHECK_FALSE(directory.fingerprint("./a -i pipe.in -i zero.in; ./b").known());
}

TEST_CASE("the times that an input mentions are kept in each unit that they may have") {
  const auto [deck, seconds] = GENERATE(table<std::string, std::vector<double>>({
      {"timestep 1.0\r\ntimer timeout 0:10:30 every 100\r\nrun 900", {630}},
      {"&control max_seconds = 3.5e3, nstep = 40 /", {3500}},
      {"WALLTIME 20  # or time 7", {20, 1200, 72000}},
  }));
  const CaseDirectory directory;
  directory.write("case.in", deck);
  std::vector<double> found;
  for (const core::Seconds each : directory.check("srun solver case.in").deadlines)
    found.push_back(each.count());
  CHECK(found == seconds);
}

}  // namespace skelcast::recognition
