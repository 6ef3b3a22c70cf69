#!/bin/bash
# kinds.sh PREFIX: runs every kind of program in a job on n1, n2 and n3, and keeps what each printed and returned
# in results/. Skelcast, if there is one, is installed in PREFIX, and n3 lacks its tracer.
programs=$(dirname "$0")
prefix=$1
mkdir results
export PATH=$programs:$PATH OMPI_MCA_mpi_yield_when_idle=1

kind() {
  local name=$1
  shift
  timeout -k 5 60 "$@" </dev/null >"results/$name.out" 2>"results/$name.err"
  echo $? >"results/$name.status"
}

# shellcheck disable=SC2016  # The inner shell expands these.
without_prefix=(unshare -cm --keep-caps bash -c 'mount -t tmpfs hidden "$0" && exec "$@"' "$prefix")
srun=(srun -N2 -n2 --nodelist "n1,n2")
mpirun=(mpirun.openmpi --allow-run-as-root --bind-to none)
on_one_node=("${mpirun[@]}" -np 2 --host n1:2)
hydra=(mpiexec.mpich -hosts "n2,n1")
alone=("${mpirun[@]}" -np 1 --host n1)

# Without MPI. Older sanitizers fail at random under address randomisation.
kind shell bash -c 'seq 5000 | sort -rn | sed -n 1p; cat missing; exit 3'
kind python /usr/bin/python3 -c 'import ctypes; print(hasattr(ctypes.CDLL(None), "MPI_Init"))'
kind perl perl -e 'print 6 * 7; warn "a warning"'
kind looks-for-mpi looks_for_mpi
kind crash plain crash
kind dynamic plain
for build in static 32 ubsan musl go setuid; do kind "$build" "plain-$build"; done
for build in asan asan-options tsan; do kind "$build" setarch -R "plain-$build"; done
kind step srun -N1 -n1 -w n2 plain
kind hidden-prefix "${without_prefix[@]}" plain
kind node-without-tracer srun -N1 -n1 -w n3 plain
kind mpirun-to-node-without-tracer "${mpirun[@]}" -np 1 --host n3 plain
kind hydra-32 "${hydra[@]}" -n 1 plain-32
kind hydra-preload "${hydra[@]}" -n 1 sh -c 'env | grep -c ^LD_PRELOAD; true'
kind hydra-hidden-prefix "${hydra[@]}" -n 1 "${without_prefix[@]}" plain
kind ompi-info ompi_info

# With an MPI, but not traced.
kind mpich mpiexec.mpich -launcher fork -hosts n1 -n 2 scenarios-mpich messages
kind mpich-node-without-tracer srun --mpi=pmi2 -N1 -n1 -w n3 scenarios-mpich ring
kind mpich-hidden-prefix srun --mpi=pmi2 -N1 -n1 -w n2 "${without_prefix[@]}" scenarios-mpich ring
kind mpi-hidden-prefix "${without_prefix[@]}" "${alone[@]}" scenarios ring
kind mpi-node-without-tracer srun -N1 -n1 -w n3 scenarios ring
kind mpi-tight-memory env SLURM_MEM_PER_NODE=100 SCENARIO_MIB=80 "${alone[@]}" scenarios fills_memory

# Each of these makes one launch that is traced.
kind traced-srun "${srun[@]}" scenarios messages
kind traced-mpirun "${mpirun[@]}" -np 2 --host n1,n2 scenarios collectives
kind traced-fortran "${srun[@]}" ring-openmpi-USE_MPI_F08
kind traced-mpich-srun "${srun[@]}" --mpi=pmi2 scenarios-mpich messages
kind traced-mpich-fortran srun -N1 -n2 -w n1 --mpi=pmi2 ring-mpich-USE_MPI_F08
kind traced-mpich-hydra "${hydra[@]}" -n 2 scenarios-mpich messages
kind traced-mpich-children "${hydra[@]}" -n 1 scenarios-mpich children
kind traced-mpi4py "${srun[@]}" /usr/bin/python3 "$programs/ring.py"
kind traced-stubs "${on_one_node[@]}" /usr/bin/python3 "$programs/beside_stubs.py" "$programs/libserial_library.so"
kind traced-no-plt "${on_one_node[@]}" scenarios-no-plt ring
kind traced-asan env ASAN_OPTIONS=detect_leaks=0 "${on_one_node[@]}" setarch -R scenarios-asan ring
kind traced-other-tool "${on_one_node[@]}" -x LD_PRELOAD="$programs/libother_tool.so" scenarios ring
kind traced-papi "${alone[@]}" counts
kind traced-static-papi "${alone[@]}" counts-static
for scenario in late_papi signal_stack children cancellation; do
  kind "traced-$scenario" "${alone[@]}" scenarios "$scenario"
done
kind traced-exit-status env SCENARIO_STATUS=42 srun -N1 -n1 -w n2 scenarios ring
kind traced-little-memory env SLURM_MEM_PER_NODE=225 SCENARIO_MIB=200 "${alone[@]}" scenarios fills_memory
kind traced-address-limit env SCENARIO_MIB=760 "${alone[@]}" prlimit --as=$((1 << 30)) scenarios reserves_memory
kind traced-large-stack env SCENARIO_MIB=1024 "${alone[@]}" \
  prlimit --stack=$((1 << 30)) --as=$((4 << 30)) scenarios reserves_memory

if [[ -e $programs/conda ]]; then
  mpirun5=("$programs/conda/bin/mpirun" --allow-run-as-root --bind-to none --mca btl "self,sm" -np 2 --host n1:2)
  # Its launcher would otherwise start a daemon on every node of the job.
  outside_slurm=(env -u SLURM_JOBID -u SLURM_JOB_ID -u SLURM_NODELIST)
  kind old-glibc plain-old-glibc
  kind open-mpi-5-hidden-prefix "${outside_slurm[@]}" "${without_prefix[@]}" "${mpirun5[@]}" mpi4-calls
  kind traced-open-mpi-5 "${outside_slurm[@]}" "${mpirun5[@]}" mpi4-calls
fi
