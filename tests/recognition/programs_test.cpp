#include <catch2/catch.hpp>

#include "tests/recognition/jobs.hpp"

namespace skelcast::recognition {

TEST_CASE("the program is found behind any launcher's options and any wrapper") {
  const std::string line =
      GENERATE("srun --mpi=pmix -N2 -n 8 --exclusive --cpu-bind cores -K -u pw.x -i si.in",
               "srun --ntasks-per-node 4 --label --time 10:00 -J step pw.x -i si.in",
               "mpirun -np $SLURM_NTASKS --map-by ppr:2:socket --bind-to core -x PATH pw.x -i si.in",
               "mpirun --mca btl self,tcp --oversubscribe -np 2 /opt/qe/bin/pw.x -i si.in",
               "mpiexec.hydra -genv I_MPI_PIN 1 -genv A=b -ppn 4 -f hosts pw.x -i si.in",
               "time -p srun numactl --interleave=all pw.x -i si.in 2>&1 | tee si.out",
               "/usr/bin/time -v -o t.txt env A=1 nice -n 5 stdbuf -oL mpirun pw.x -i si.in",
               "srun taskset -c 0-3 perf stat -e cycles pw.x -i si.in", "exec ibrun -n 4 -o 0 pw.x -i si.in",
               "$MPIEXEC $FLAGS_MPI_BATCH pw.x -i si.in", "mpirun $(which pw.x) -i si.in",
               "srun $EBROOTQE/bin/pw.x -i si.in", "srun bash -lc 'ulimit -s unlimited; exec pw.x -i si.in'",
               "RUN=\"srun -n 4\"; eval \"$RUN pw.x -i si.in\"", "srun ${EXE:-pw.x} -i si.in",
               "mpirun --version\nmpirun -v $TMPDIR/pw.x -i si.in",
               "eval \"$(conda shell.bash hook)\"\nconda activate qe\npython -V\npw.x -i si.in",
               "go() { local deck=$1; shift; \"$@\" -i \"$deck\"; }\ngo si.in srun pw.x",
               "cmd=(srun pw.x)\ncmd+=(-i si.in)\n\"${cmd[@]}\" &\nwait",
               "energy=$(srun pw.x < si.in | grep '!' | awk '{print $5}')",
               "srun hostname | sort > hosts.txt\nsrun pw.x -i si.in || { echo failed; exit 1; }",
               "case fast in slow) srun cp.x;; f*|quick) srun pw.x -i si.in;; *) exit 1;; esac",
               "if [[ 3 -gt 4 ]]; then srun cp.x; else srun pw.x -i si.in; fi\nexit\nsrun ph.x");
  INFO(line);
  const Recognition seen = job(line);
  CHECK(seen.programs == Texts{"pw.x"});
  CHECK(seen.inputs.files == Texts{"/w/si.in"});
  CHECK(action_of(seen) == Action::predict);
}

TEST_CASE("an interpreter is named with its script") {
  CHECK(job("source venv/bin/activate\npython3 -u src/train.py --epochs 5").programs ==
        Texts{"python3 train.py"});
  CHECK(job("mpirun python -m mpi4py halo.py").programs == Texts{"python halo.py"});
  CHECK(job("conda run -n ml python -m pkg.cli").programs == Texts{"python pkg.cli"});
  CHECK(job("R CMD BATCH model.R").programs == Texts{"R model.R"});
  CHECK(job("python a.py").application != job("python b.py").application);
  CHECK(job("python -c 'print(\"hunter2.x\")'").programs == Texts{"python"});
}

TEST_CASE("a serial program is named, and chores beside it are not") {
  const Recognition seen =
      job(". /opt/g16/g16.profile\nmkdir -p s; cp a.chk s/\ng16 < water.com > water.log\ntar cf s.tar s");
  CHECK(seen.programs == Texts{"g16"});
  CHECK(action_of(seen) == Action::predict);
  CHECK(job("mpirun build/sort 8").programs == Texts{"sort"});
  CHECK(recognise("", {}).programs.empty());
  CHECK(job("sleep 30").programs == Texts{"sleep"});
  CHECK(job("sleep 30").work != job("sleep 60").work);
  CHECK(action_of(job("sleep 30")) == Action::predict);
  CHECK(job("hostname; date").programs.empty());
}

TEST_CASE("several steps are listed in order with their ranks") {
  const Recognition seen =
      job("./mesh grid.cfg\nsrun -n 4 ./split grid.cfg\n[ -e done ] || mpirun -np 16 ./solve grid.cfg");
  CHECK(seen.programs == Texts{"split", "solve"});
  CHECK(seen.steps == std::vector<LaunchStep>{{"mesh", "", {}, false},
                                              {"split", "srun", 4, false},
                                              {"solve", "mpirun", 16, true}});
  CHECK(action_of(seen) == Action::predict);
}

TEST_CASE("mpirun's colon starts several programs in one ordinary job") {
  const Recognition seen = job("mpirun -np 6 ./ocean o.nml : -np 2 ./ice i.nml");
  CHECK(seen.programs == Texts{"ocean", "ice"});
  CHECK(seen.parameters == std::vector<core::Parameter>{{"ranks", 8}});
  CHECK(why_left_alone(seen.request).empty());
}

TEST_CASE("a csh script is followed like any other") {
  const Recognition seen = recognise(
      "#!/bin/tcsh -f\nsetenv OMP_NUM_THREADS 1\nset deck = storm\n@ n = 2 * 4\nlimit stacksize unlimited\n"
      "if (! -d out) mkdir out\nif ( -e old ) then\n  rm old\nelse\n  echo fresh\nendif\n"
      "foreach part (a b)\n  mpirun -np $n ./cm1.exe $deck.$part >& run.log\nend\n",
      parallel_job());
  CHECK(seen.steps == std::vector<LaunchStep>{{"cm1.exe", "mpirun", 8, false}});
  CHECK(seen.inputs.files == Texts{"/w/storm.a", "/w/storm.b"});
}

TEST_CASE("a script in another language is known by its text") {
  const JobContext serial{.work_dir = "/w"};
  const Recognition seen = recognise("#!/usr/bin/env python3\n#SBATCH -t 5\nprint(1)\n", serial);
  CHECK(seen.programs == Texts{"python3"});
  CHECK(action_of(seen) == Action::predict);
  CHECK(seen.work == recognise("#!/usr/bin/env python3\n#SBATCH -t 9\nprint(1)\n", serial).work);
  CHECK(seen.work != recognise("#!/usr/bin/env python3\nprint(2)\n", serial).work);
}

TEST_CASE("work that the text hides is left for the trace to name") {
  const std::string line =
      GENERATE("./run_all.sh 3", "srun --multi-prog roles.conf", "srun $1", "srun ./bind.sh ./app",
               "source lib/common.sh\nrun_model big", "if true; then srun ./app");
  INFO(line);
  CHECK(job(line).programs.empty());
  CHECK(action_of(job(line)) == Action::predict);
}

TEST_CASE("a launch line that is only text launches nothing") {
  const Recognition seen =
      job("echo srun ./app\n: 'srun ./app'\nunused() { srun ./app; }\ncat <<-END\n\tsrun ./app\n\tEND\n");
  CHECK(seen.steps.empty());
}

TEST_CASE("numbers on a launch line become parameters, but seeds and secrets do not") {
  const Recognition seen =
      job("N=$((16 * 4))\nmpirun -np 4 ./heat $N --steps=1e3 -v dt 0.5 --seed 7 --api-key 991 -o 3.out");
  CHECK(seen.parameters ==
        std::vector<core::Parameter>{{"arg1", 64}, {"dt", 0.5}, {"ranks", 4}, {"steps", 1000}});
  CHECK(job("for i in {1..5}; do srun ./heat 8; done").parameters ==
        std::vector<core::Parameter>{{"arg1", 8}, {"launches", 5}});
}

TEST_CASE("a default is no parameter when the submission may have overridden it") {
  JobContext with_arguments = parallel_job();
  with_arguments.arguments_and_variables = core::digest_of("200");
  CHECK(job("srun ./heat ${1:-100}").parameters == std::vector<core::Parameter>{{"arg1", 100}});
  CHECK(job("srun ./heat ${1:-100}", with_arguments).parameters.empty());
}

TEST_CASE("inputs are traced to the files that the job starts from") {
  CHECK(job("cd ~/case; srun ./a --config ../x.yaml -o y.h5").inputs.files == Texts{"/home/u/x.yaml"});
  CHECK(job("sed s/N/4/ deck.tpl > deck.in\nsrun lmp -in deck.in").inputs.files == Texts{"/w/deck.tpl"});
  CHECK(job("cp deck.in $TMPDIR; cd $TMPDIR; srun lmp -in deck.in").inputs.files == Texts{"/w/deck.in"});
  CHECK(job("cat > in.lj <<E\nrun 5\nE\nsrun lmp -in in.lj").inputs.files.empty());
  CHECK(job("cd run; srun ./model").inputs.directories == Texts{"/w/run"});
  CHECK(job("srun ./model").inputs.executables == Texts{"/w/model"});
  CHECK(job("srun lmp -in $(ls -t | head -1)").inputs.kind == InputKind::runtime);
}

}  // namespace skelcast::recognition
