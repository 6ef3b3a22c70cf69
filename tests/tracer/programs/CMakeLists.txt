# The programs that the tracer's tests trace, and the libraries that they preload beside it.
find_package(OpenMP REQUIRED COMPONENTS C)
set(scenario_sources main.c messages.c collectives.c files.c processes.c limits.c)
set(CMAKE_UNITY_BUILD OFF)
set(CMAKE_C_FLAGS_RELEASE -O0)

foreach(program scenarios scenarios-asan scenarios-no-plt)
  add_executable(${program} ${scenario_sources})
  target_link_libraries(${program} PRIVATE PkgConfig::openmpi OpenMP::OpenMP_C)
  target_include_directories(${program} SYSTEM PRIVATE ${papi_INCLUDE_DIRS})
endforeach()
target_compile_options(scenarios-no-plt PRIVATE -fno-plt)
target_link_options(scenarios-no-plt PRIVATE LINKER:-z,now,-z,relro)
target_compile_options(scenarios-asan PRIVATE -fsanitize=address)
target_link_options(scenarios-asan PRIVATE -fsanitize=address)
set_target_properties(scenarios-asan scenarios-no-plt PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

add_library(other_tool MODULE other_tool.c)
target_link_libraries(other_tool PRIVATE PkgConfig::openmpi)
target_compile_definitions(other_tool PRIVATE _GNU_SOURCE)
add_library(other_node MODULE other_node.c)
add_library(serial_library MODULE serial_library.c)
add_executable(looks_for_mpi looks_for_mpi.c)
add_library(fake_pmu MODULE fake_pmu.c)
add_library(fake_papi MODULE fake_papi.c)
target_include_directories(fake_papi SYSTEM PRIVATE ${papi_INCLUDE_DIRS})
string(REGEX MATCH "^[0-9]+\\.[0-9]+" papi_abi ${papi_VERSION})
set_target_properties(fake_papi PROPERTIES OUTPUT_NAME papi SUFFIX .so.${papi_abi} LIBRARY_OUTPUT_DIRECTORY
                                                                                   ${CMAKE_CURRENT_BINARY_DIR}/fake)

add_executable(scenarios-mpich ${scenario_sources})
target_link_libraries(scenarios-mpich PRIVATE PkgConfig::mpich OpenMP::OpenMP_C)
target_include_directories(scenarios-mpich SYSTEM PRIVATE ${papi_INCLUDE_DIRS})
# GCC takes MPICH's MPI_STATUSES_IGNORE, the address 1, for an array that is too short.
target_compile_options(scenarios-mpich PRIVATE -w)
set_target_properties(scenarios-mpich PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

# These are built by an MPI's own compiler wrapper, where there is one. Their tests are skipped otherwise.
set(wrapped_programs)
foreach(abi openmpi mpich)
  find_program(${abi}_FORTRAN mpifort.${abi})
  if(NOT ${abi}_FORTRAN)
    continue()
  endif()
  foreach(binding MPIF_H USE_MPI USE_MPI_F08)
    add_custom_command(
      OUTPUT ring-${abi}-${binding}
      COMMAND ${${abi}_FORTRAN} -D${binding} ${CMAKE_CURRENT_SOURCE_DIR}/ring.F90 -o ring-${abi}-${binding}
      DEPENDS ring.F90)
    list(APPEND wrapped_programs ring-${abi}-${binding})
  endforeach()
endforeach()

add_custom_target(tracer-test-programs DEPENDS ${wrapped_programs})
add_dependencies(tracer-test-programs scenarios scenarios-asan scenarios-no-plt scenarios-mpich looks_for_mpi other_tool
                 other_node serial_library fake_papi fake_pmu)
