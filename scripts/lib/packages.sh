# shellcheck shell=bash disable=SC2034
# The Debian packages behind each script.

build_packages=(
  g++ gfortran cmake ninja-build make pkg-config dpkg-dev scdoc catch2 librapidcheck-dev
  libmunge-dev libopenmpi-dev libmpich-dev libpapi-dev libhwloc-dev liblmdb-dev libeigen3-dev
  libflatbuffers-dev flatbuffers-compiler libzstd-dev zlib1g-dev libdivsufsort-dev libxxhash-dev
  libcli11-dev libfmt-dev libspdlog-dev nlohmann-json3-dev libboost-dev libsvm-dev libsodium-dev libzydis-dev
)
cluster_packages=(
  slurmctld slurmd slurm-client slurm-wlm-basic-plugins munge openmpi-bin libpmix-dev iproute2 jq lammps
  slurmdbd mariadb-server-core mariadb-client-core perl
)
test_packages=(mpich python3-mpi4py hwloc-nox bindfs musl-tools libc6-dev-i386 lib32gcc-12-dev golang-go tzdata)
bench_packages=(bindfs eztrace otf2-tools hpcc quantum-espresso quantum-espresso-data scalapack-mpi-test
  qemu-user mawk xz-utils bzip2 zstd sqlite3 python3-numpy minimap2)
lint_packages=(git clang clang-format clang-tidy-22 shellcheck)

install_packages() {
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  # --no-upgrade: a Slurm that the machine already has stays as it is.
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --no-upgrade "${missing[@]}" >/dev/null
}
