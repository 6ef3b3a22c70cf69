cmake_minimum_required(VERSION 3.25)
project(skelcast VERSION 0.1.0 LANGUAGES C CXX DESCRIPTION "Runtime prediction for Slurm from MPI skeletons")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(SKELCAST_WERROR "Treat compiler warnings as errors" OFF)
option(SKELCAST_TESTS "Build the tests and benchmarks" ON)
option(CMAKE_UNITY_BUILD "Compile sources in batches: quicker from nothing, and slower after an edit" ON)
set(SKELCAST_EDGE_OPTIMISATION -O1 CACHE STRING "Optimisation of the CLI, which mostly waits")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG" CACHE STRING "Release flags" FORCE)
endif()

include(cmake/dependencies.cmake)
include(cmake/targets.cmake)
set(folders core slurm trace tracer skeleton replayer clustering recognition scaling estimator scheduling simulator
            skeleton_cache rpc cli)
if(SKELCAST_SLURM)
  include(cmake/slurm.cmake)
  list(APPEND folders slurm_plugin worker daemon)
endif()
foreach(folder ${folders})
  add_subdirectory(${folder})
endforeach()

if(SKELCAST_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()

include(cmake/packaging.cmake)
