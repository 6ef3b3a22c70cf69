// Recognition errs towards "different": each script here holds an @ where two of its versions differ.
#include <boost/algorithm/string/replace.hpp>
#include <catch2/catch.hpp>

#include "tests/recognition/jobs.hpp"

namespace skelcast::recognition {
namespace {

Recognition version(const std::string& script, const char* text) {
  return job(boost::replace_all_copy(script, "@", text));
}

}  // namespace

TEST_CASE("whatever is not known to be cosmetic makes other work of the same application") {
  const std::string script = GENERATE(
      "printf 'cells %s' @ | tee grid.cfg >/dev/null\nsrun ./tide", "seq @ > members\nsrun ./tide members",
      "sort -o picks all@\nsrun ./tide picks", "sed --in-place s/N/@/ grid.cfg\nsrun ./tide",
      "awk 'BEGIN { print @ > \"n\" }'\nsrun ./tide", "find set@ -type f > list\nsrun ./tide list",
      "rm -f state@.bin\nsrun ./tide", "echo @ > deck.tmp\nsrun ./tide deck.tmp",
      "echo @ > deck.$SLURM_JOB_ID\nsrun ./tide deck.$SLURM_JOB_ID", "echo @ > /dev/shm/n\nsrun ./tide",
      "exec 3> deck\necho @ >&3\nsrun ./tide deck", "exec < deck@\n./tide", "tr a b < deck@ | ./tide",
      "srun ./tide --to $(date -d '2001-01-01 + @ months' +%F)", "srun -i deck@ ./tide",
      "srun --cpu-freq=@ ./tide", "mpiexec -env CELLS @ ./tide", "numactl --membind=@ ./tide",
      "apptainer exec --env CELLS=@ a.sif tide", "#SBATCH -i deck@\n./tide",
      "#SBATCH --export CELLS=@\n./tide", "set -o allexport\nCELLS=@\necho $CELLS\n./tide",
      "export \"CELLS=@\"\n./tide", "export $(cat vars@)\n./tide", "export CELLS\n((CELLS = @))\n./tide",
      "PATH=/v@:$PATH\ntide", "CELLS=@\necho $CELLS\nsource steps.sh\nsrun ./tide",
      "printf -v deck d%03d @\n./tide $deck", "set -- @\n./tide $1", "go() { echo $N; ./tide; }\nN=@ go",
      "bash -c './tide $1' _ @", "N=@ envsubst < form > deck\n./tide deck",
      "go() { ./tide @; }\nexport -f go\nparallel go ::: a b", "sleep @\nsrun ./tide",
      "for i in a b; do ./tide; [ -e done@ ] && break; done", "./tide\nsort rows@ > sorted",
      "grep -c x rows@");
  INFO(script);
  CHECK(version(script, "3").work != version(script, "8").work);
  CHECK(version(script, "3").application == version(script, "8").application);
}

TEST_CASE("the order of programs and of their variables is part of the work") {
  CHECK(job("./a & ./b & wait").work != job("./a; ./b").work);
  CHECK(job("./a & ./b & wait; ./c & wait").work != job("./a & ./b & ./c & wait").work);
  CHECK(job("./a & wait").work == job("./a").work);
  CHECK(job("N=1 ./a; N=2 ./b").work != job("N=2 ./a; N=1 ./b").work);
  CHECK(job("export N=1; export N=2; ./a").work != job("export N=2; export N=1; ./a").work);
}

TEST_CASE("what only reports leaves the work as it is") {
  const std::string script = GENERATE(
      "echo try @ | tee -a run.log\n./tide", "srun -J try@ -o try@.txt ./tide", "./tide\nrm -r scratch@",
      "./tide > fit@.txt\necho @ > done", "ls -l part@\nmkdir -p part@\n./tide", "export TRY=1; ./tide # @");
  INFO(script);
  CHECK(version(script, "3").work == version(script, "8").work);
}

TEST_CASE("a line that may only lead up to its program names none, and still tells programs apart") {
  const std::string script =
      GENERATE("srun --site-option fast @ -x 1", "ncu --section Memory ./@", "srun ./pin_gpu ./@",
               "vtune -collect hotspots -- @", "hvdrun -np 4 python @.py", "find . -name '*.h5' -exec @ {} +",
               "ls | xargs -n 1 ./@", "uv run --with numpy python @.py", "xvfb-run @",
               "counters --all ./@ a.in", "srun run_singularity ./@", "bash @.sh");
  INFO(script);
  CHECK(version(script, "tide").programs.empty());
  CHECK(version(script, "tide").application != version(script, "surge").application);
  CHECK(version(script, "tide").steps.size() == 1);
}

TEST_CASE("a program is named where the text leaves no doubt") {
  const auto [script, program] = GENERATE(table<std::string, std::string>({
      {"srun --site-option tide -i a.deck", "tide"},
      {"mpirun --site-file a.conf tide a.deck", "tide"},
      {"nsys profile --force-overwrite true tide", "tide"},
      {"site-mpiexec -n 2 tide a.deck", "tide"},
      {"srun tide --case ./north", "tide"},
      {"srun tide north", "tide"},
      {"./tide.x ./north", "tide.x"},
      {"srun tide solve", "tide solve"},
      {"deepspeed --num_gpus 2 fit.py", "deepspeed fit.py"},
      {"python -m cProfile fit.py", "python cProfile fit.py"},
      {"tide a.deck\nfind . -name '*.o' -exec rm {} +\nls | xargs rm", "tide"},
  }));
  INFO(script);
  CHECK(job(script).programs == Texts{program});
}

TEST_CASE("work that a timer or a deadline ends is bounded by the clock") {
  const std::string script =
      GENERATE("{ sleep 5h; echo stop > control; } &\nsrun ./tide", "./tide &\nsleep $SPAN\npkill tide",
               "./tide &\nsleep 7200", "(sleep 2h; ./halt) &\nsrun ./tide",
               "now=$(date +%s)\n./tide --end $((now + 9000))", "./tide --end \"$(date -d '+3 hours')\"",
               "export LEFT=$(scontrol show job $SLURM_JOB_ID | grep EndTime)\n./tide",
               "while [ $(date +%s) -lt $END ]; do ./tide; done",
               "while :; do ./tide; ((SECONDS > 900)) && break; done", "./tide --duration 4h",
               "./tide solver.limits.wall_time=100");
  INFO(script);
  CHECK(job(script).request.script == core::ScriptLimit::bounded_by_clock);
}

TEST_CASE("pauses, monitors and time stamps bound nothing") {
  const std::string script = GENERATE(
      "./server &\nsleep 5\n./client\nkill %1", "for i in 1 2; do srun ./tide $i & sleep 1; done; wait",
      "while :; do free > mem.txt; sleep 600; done &\nsrun ./tide\nkill $!", "sleep 300\ntouch go\n./tide",
      "./tide --seed $(($(date +%s) % 1000)) --tag $(date +%s)",
      "./tide --checkpoint-time 30m --end-time 500",
      "t=$(date +%s)\nsrun ./tide\n./report $(($(date +%s) - t))", "./tide $(scontrol show hostnames)");
  INFO(script);
  CHECK(job(script).request.script != core::ScriptLimit::bounded_by_clock);
}

}  // namespace skelcast::recognition
