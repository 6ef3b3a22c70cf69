#include <catch2/catch.hpp>

#include "core/job/eligibility.hpp"
#include "tests/recognition/jobs.hpp"

namespace skelcast::recognition {

const std::string kPlainJob = "module load gcc cp2k\nsrun cp2k.psmp -i water.inp -n 20";

TEST_CASE("spelling, reporting and resources do not change the work") {
  const std::string variant = GENERATE(
      "module purge\nml cp2k\nmodule add gcc\nmodule list\nsrun cp2k.psmp -i water.inp -n 20",
      "set -euo pipefail\nmodule load gcc cp2k\ncd \"$SLURM_SUBMIT_DIR\"\necho \"start $(date) on "
      "$HOSTNAME\"\n"
      "time srun cp2k.psmp -i ./water.inp -n 20 > run.$SLURM_JOB_ID 2>&1\ngrep ENERGY run.* | tail -1",
      "module load gcc cp2k\nexport OMP_NUM_THREADS=4\nmpirun -np 64 cp2k.psmp -i $PWD/water.inp -n 20",
      "module load gcc cp2k\nexport DECK=water.inp\nsrun 'cp2k'.psmp -i \"$DECK\" -n $((4*5)) | tee out.log",
      "module load gcc cp2k\nf=/data/water.xyz; b=$(basename $f .xyz)\nmain() { srun cp2k.psmp -i $b.inp -n "
      "20; }\nmain \"$@\"",
      "module load gcc cp2k && mkdir -p logs && srun cp2k.psmp -i water.inp -n 20 || exit 1",
      "trap 'rm -f lock' EXIT TERM\nmodule load gcc cp2k\n[ -f water.inp ] || exit 2\nsrun cp2k.psmp -i "
      "water.inp -n 20");
  INFO(variant);
  CHECK(job(variant).work == job(kPlainJob).work);
  CHECK(action_of(job(variant)) == Action::predict);
}

TEST_CASE("whatever can change the time changes the work, but not the application") {
  const std::string variant =
      GENERATE(std::string("module load gcc cp2k/2024\nsrun cp2k.psmp -i water.inp -n 20"),
               "module load gcc cp2k\nsrun cp2k.psmp -i ice.inp -n 20",
               "module load gcc cp2k\nsrun cp2k.psmp -i water.inp -n 21",
               "module load gcc cp2k\nsrun valgrind cp2k.psmp -i water.inp -n 20",
               "module load gcc cp2k\nLEVEL=3 srun cp2k.psmp -i water.inp -n 20", "cd other\n" + kPlainJob,
               "export GRID=512\necho $GRID\n" + kPlainJob, "echo 'STEPS 9' >> water.inp\n" + kPlainJob,
               "sed -i s/10/99/ water.inp\n" + kPlainJob, kPlainJob + '\n' + kPlainJob,
               kPlainJob + "\n./analyse", "if [ -e go ]; then\n" + kPlainJob + "\nfi");
  INFO(variant);
  CHECK(job(variant).work != job(kPlainJob).work);
  CHECK(job(variant).application == job(kPlainJob).application);
}

TEST_CASE("text fed to a program is part of its work") {
  CHECK(job("srun lmp <<E\nrun 10\nE").work != job("srun lmp <<E\nrun 99\nE").work);
  CHECK(job("echo 10 | ./solver").work != job("echo 99 | ./solver").work);
  CHECK(job("cat <<E | ./solver\n10\nE").work != job("cat <<E | ./solver\n99\nE").work);
}

TEST_CASE("a loop's length is part of the work however it is written") {
  const auto loop = [](const std::string& head) { return job(head + " do srun ./step; done").work; };
  CHECK(loop("for i in 1 2 3;") == loop("for ((i = 0; i < 3; i++));"));
  CHECK(loop("for i in 1 2 3;") == loop("for i in $(seq 3);"));
  CHECK(loop("for i in 1 2 3;") != loop("for i in {1..4};"));
  CHECK(loop("for i in {1..500};") != loop("for i in {1..600};"));
  CHECK(loop("for i in $(seq 500);") != loop("for i in $(seq 600);"));
  CHECK(loop("for ((i = 0; i < 500; i++));") != loop("for ((i = 0; i < 600; i++));"));
  CHECK(action_of(job("for i in {1..500}; do srun ./step 4; done")) == Action::predict);
}

TEST_CASE("the submission's arguments and variables count only where the work uses them") {
  JobContext one = parallel_job();
  JobContext other = parallel_job();
  one.arguments_and_variables = core::digest_of("a");
  other.arguments_and_variables = core::digest_of("b");
  for (const char* uses :
       {"srun ./a \"$@\"", "cd $CASE; srun ./a", "srun ./a ${SIZE:-4}", "srun ./a $((SIZE * 2))",
        "if [ \"$1\" = big ]; then n=9; else n=1; fi; srun ./a $n", "srun bash -c \"./a $1\""}) {
    INFO(uses);
    CHECK(job(uses, one).work != job(uses, other).work);
  }
  CHECK(job("echo $1 $TERM; srun ./a", one).work == job("echo $1 $TERM; srun ./a", other).work);
}

TEST_CASE("ranks and threads that the script chooses are its layout") {
  CHECK_FALSE(
      job("export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK; mpirun -np $SLURM_NTASKS ./a").layout.known());
  CHECK(job("mpirun -np 2 ./a").layout == job("srun --ntasks=2 ./a").layout);
  CHECK(job("mpirun -np 2 ./a").layout != job("mpirun -np 4 ./a").layout);
  CHECK(job("OMP_NUM_THREADS=2 ./a").layout != job("OMP_NUM_THREADS=4 ./a").layout);
}

TEST_CASE("runs that differ only in their numbers are one series") {
  CHECK(job("srun ./a x.in -n 10").series == job("srun ./a x.in -n 99").series);
  CHECK(job("srun ./a x.in -n 10").series != job("srun ./a y.in -n 10").series);
}

TEST_CASE("each task of an array has its own work and input") {
  const std::string script = "#SBATCH -a 0-1\ndecks=(a.in b.in)\nsrun lmp -in ${decks[$SLURM_ARRAY_TASK_ID]}";
  JobContext task = parallel_job();
  task.request.array = true;
  task.request.array_task = 1;
  CHECK(job(script).inputs.kind == InputKind::runtime);
  CHECK(job(script, task).inputs.files == Texts{"/w/b.in"});
  CHECK(job(script, task).work != job(script).work);
  CHECK(action_of(job(script, task)) == Action::predict);
}

TEST_CASE("jobs bounded by a clock or a signal, containers and heterogeneous jobs are left alone") {
  const auto [script, reason] = GENERATE(table<std::string, std::string>({
      {"timeout -s INT 23h srun ./mc", "clock"},
      {"timeout $LIMIT srun ./mc", "clock"},
      {"srun ./mc --max-walltime=23:30:00", "clock"},
      {"srun ./mc --until $((SLURM_JOB_END_TIME - 60))", "clock"},
      {"while (( SECONDS < 3000 )); do srun ./mc; done", "clock"},
      {"cat > scf.in <<E\n max_seconds = 3500\nE\nsrun pw.x -i scf.in", "clock"},
      {"#SBATCH --signal USR2@60\nsrun ./mc", "signalled"},
      {"trap 'touch stop' SIGUSR1\nsrun ./mc & wait", "signalled"},
      {"again() { sbatch $0; }\ntrap again TERM\nsrun ./mc & wait", "signalled"},
      {"singularity run --nv -B /data tools.sif", "container"},
      {"srun --container-image=nvcr.io#hpc/mc:1 ./mc", "container"},
      {"srun shifter --image=site/mc ./mc", "container"},
      {"podman run --rm -v /a:/b site/mc:2 mc", "container"},
      {"./mc.sif input", "container"},
      {"srun --het-group=0,1 ./mc", "heterogeneous"},
      {"#SBATCH -w n1\nsrun ./mc", "--nodelist"},
  }));
  INFO(script);
  CHECK_THAT(std::string{why_left_alone(job(script).request)}, Catch::Contains(reason));
}

TEST_CASE("lookalikes of those jobs are not left alone") {
  const std::string script = GENERATE(
      "##SBATCH --signal=USR1\nsrun ./mc 4", "srun ./mc 4\n#SBATCH hetjob", "srun --time=5 ./mc --time 100",
      "srun ./mc 4\nsbatch --time-min=5 next.sh", "timeout 5 hostname\nsrun ./mc 4", "srun ./mc docker.in",
      "srun ./mc 4 --checkpoint-every 10", "srun ./mc 4\necho took $SECONDS");
  INFO(script);
  CHECK(action_of(job(script)) == Action::predict);
}

TEST_CASE("a job that only asks for a warning signal is still predicted") {
  const auto is_predicted = [](const char* script) {
    return bool{core::eligibility(job(script).request, {}).predict};
  };
  CHECK(is_predicted("#SBATCH --signal=USR1@60\nsrun ./a 1"));
  CHECK(is_predicted("trap 'echo late' USR1\nsrun ./a 1"));
  CHECK_FALSE(is_predicted("trap 'scontrol requeue $SLURM_JOB_ID' USR1\nsrun ./a 1"));
  CHECK_FALSE(is_predicted("#SBATCH --signal=USR1@60\nsrun ./a --resume"));
}

TEST_CASE("a job's own preload, GRES and restarts limit what is done with it") {
  CHECK(action_of(job("export LD_PRELOAD=libdarshan.so\nsrun ./a 1")) == Action::observe_no_preload);
  CHECK_FALSE(core::eligibility(job("#SBATCH --gres=gpu:2\nsrun ./a 1").request, {}).trace);
  CHECK(action_of(job("srun ./a --restart last.h5")) == Action::observe);
  CHECK_FALSE(core::eligibility(job("while read c; do srun ./a $c; done < cases.txt").request, {}).place);
}

}  // namespace skelcast::recognition
