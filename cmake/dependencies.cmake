# Every library that Skelcast builds on. scripts/setup installs them on Debian.

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Boost REQUIRED)
find_package(ZLIB REQUIRED)
find_program(FLATC flatc REQUIRED)
find_library(SVM_LIBRARY svm REQUIRED)
find_library(SLURM_LIBRARY slurm REQUIRED)

pkg_check_modules(zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(divsufsort REQUIRED IMPORTED_TARGET GLOBAL libdivsufsort)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET GLOBAL hwloc)
pkg_check_modules(lmdb REQUIRED IMPORTED_TARGET GLOBAL lmdb)
pkg_check_modules(munge REQUIRED IMPORTED_TARGET GLOBAL munge)
pkg_check_modules(papi REQUIRED IMPORTED_TARGET GLOBAL papi)
pkg_check_modules(sodium REQUIRED IMPORTED_TARGET GLOBAL libsodium)

# By its own name, because `mpicc` is whichever MPI the machine happens to prefer.
pkg_check_modules(openmpi REQUIRED IMPORTED_TARGET GLOBAL ompi-c)
target_compile_definitions(PkgConfig::openmpi INTERFACE OMPI_SKIP_MPICXX)
