if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  message(FATAL_ERROR "The tracer is written for x86-64 and aarch64; see docs/tracer.md")
endif()

# skelcast_way_in(NAME SOURCE...): a library that needs no other, not even a version of libc, and so always loads.
function(skelcast_way_in name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE skelcast_defaults)
  target_compile_options(${name} PRIVATE -fno-exceptions -fno-rtti -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
  target_link_options(${name} PRIVATE -nostdlib)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
endfunction()

# All of the tracer that is free of MPI. Whoever links it supplies core and the trace's encoder.
file(GLOB recorder_sources CONFIGURE_DEPENDS binding/*.cpp recorder/*.cpp spool/*.cpp)
add_library(tracer_recorder STATIC ${recorder_sources})
target_link_libraries(tracer_recorder PUBLIC skelcast_defaults PRIVATE fmt::fmt-header-only)
target_include_directories(tracer_recorder SYSTEM PRIVATE ${papi_INCLUDE_DIRS})
target_compile_definitions(tracer_recorder PRIVATE $<$<NOT:$<BOOL:${SKELCAST_PAPI}>>:SKELCAST_WITHOUT_PAPI>)

find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
add_library(tracer_borrowed OBJECT ../core/digest.cpp ../core/files.cpp ../trace/course.cpp ../trace/encoder.cpp ../trace/fingerprint.cpp
                                   ../trace/mpi_setup.cpp ../trace/trace.cpp)
target_link_libraries(tracer_borrowed PRIVATE skelcast_defaults fmt::fmt-header-only)
set_target_properties(tracer_borrowed PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
add_dependencies(tracer_borrowed trace_schemas)

# skelcast_tracer(ABI USES...). It brings no shared library into a program that MPI has not brought already: a
# system libstdc++ or libzstd, once loaded, would stand in for the newer one that a Python environment loads later.
function(skelcast_tracer abi)
  set(name skelcast-tracer-${abi})
  file(GLOB wrapper_sources CONFIGURE_DEPENDS wrappers/*.cpp wrappers/${abi}/*.cpp)
  add_library(${name} MODULE ${wrapper_sources})
  target_link_libraries(${name} PRIVATE tracer_borrowed tracer_recorder fmt::fmt-header-only ${ARGN} ${ZSTD_ARCHIVE})
  # GCC would copy a poll's one or two requests with `rep movs`, which doubles what the poll costs.
  target_compile_options(${name} PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
  target_link_options(${name} PRIVATE -static-libstdc++ LINKER:-z,now
                      LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free
                      LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/wrappers/exports.map)
endfunction()

skelcast_way_in(skelcast-preload preload/preload.cpp)
set(libraries skelcast-preload)

if(SKELCAST_OPEN_MPI)
  # Open MPI looks at every file in a directory of components, so the hook has one to itself.
  skelcast_way_in(mca_hook_skelcast hook/component.cpp hook/users_components.cpp)
  set_target_properties(mca_hook_skelcast PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${SKELCAST_LIB_DIR}/openmpi)
  install(TARGETS mca_hook_skelcast LIBRARY DESTINATION lib/skelcast/openmpi)
  skelcast_tracer(openmpi PkgConfig::openmpi)
  target_link_options(skelcast-tracer-openmpi PRIVATE LINKER:--no-undefined)
  add_dependencies(skelcast-tracer-openmpi mca_hook_skelcast)
  list(APPEND libraries skelcast-tracer-openmpi)
endif()

if(SKELCAST_MPICH)
  # It names no MPI library, since each of this ABI has another soname.
  skelcast_tracer(mpich mpich_headers)
  skelcast_way_in(skelcast-mpich preload/mpich.cpp)
  add_library(skelcast-hydra MODULE preload/hydra.cpp)
  target_link_libraries(skelcast-hydra PRIVATE mpich_programs)
  target_compile_options(skelcast-hydra PRIVATE -fno-exceptions)
  target_link_options(skelcast-hydra PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload/hydra.map)
  list(APPEND libraries skelcast-tracer-mpich skelcast-mpich skelcast-hydra)
endif()

set_target_properties(${libraries} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${SKELCAST_LIB_DIR})
install(TARGETS ${libraries} LIBRARY DESTINATION lib/skelcast)

skelcast_add_all_subdirectories()

add_custom_target(tracer DEPENDS ${libraries} skelcast-courier)
