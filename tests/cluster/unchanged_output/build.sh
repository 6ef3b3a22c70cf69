#!/bin/bash
# build.sh TRACER_TEST_PROGRAMS [CONDA_PREFIX]: puts the programs that kinds.sh runs in the working directory.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
sources=$here/../../tracer/programs
built=$1 conda=${2:-}

cp "$built"/{scenarios,scenarios-asan,scenarios-no-plt,scenarios-mpich,ring-{openmpi,mpich}-USE_MPI_F08,looks_for_mpi} .
cp "$built"/lib{other_tool,serial_library}.so "$sources"/{ring,beside_stubs}.py "$here/kinds.sh" .

gcc "$here/plain.c" -o plain
gcc "$here/plain.c" -o plain-static -static
gcc "$here/plain.c" -o plain-32 -m32
gcc "$here/plain.c" -o plain-asan -fsanitize=address
gcc "$here/plain.c" -o plain-asan-options -fsanitize=address -DOWN_ASAN_OPTIONS
gcc "$here/plain.c" -o plain-tsan -fsanitize=thread
gcc "$here/plain.c" -o plain-ubsan -fsanitize=undefined
musl-gcc "$here/plain.c" -o plain-musl
GOCACHE=$PWD/go-cache GOTOOLCHAIN=local go build -o plain-go "$here/plain.go"
mpicc.openmpi "$here/counts.c" -o counts -lpapi
mpicc.openmpi "$here/counts.c" -o counts-static -Wl,-Bstatic -lpapi -Wl,-Bdynamic -l:libpfm.so.4

if [[ -n $conda ]]; then
  sysroot=$conda/x86_64-conda-linux-gnu/sysroot
  gcc "$here/plain.c" -o plain-old-glibc --sysroot "$sysroot" -B"$sysroot/usr/lib64" -L"$sysroot/usr/lib64" \
    "-Wl,--dynamic-linker,$sysroot/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,$sysroot/lib64"
  gcc "$sources/mpi4_calls.c" -o mpi4-calls -I"$conda/include" -L"$conda/lib" -Wl,-rpath,"$conda/lib" -lmpi
  ln -s "$conda" conda
fi
chmod -R a+rX .
install -o games -m 4755 plain plain-setuid
