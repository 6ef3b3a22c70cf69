if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "The tracer is written for x86-64; see docs/tracer.md")
endif()

# skelcast_way_in(NAME SOURCE...): a library that needs no other, not even a version of libc, and so always loads.
function(skelcast_way_in name)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE skelcast_defaults)
  target_compile_options(${name} PRIVATE -fno-exceptions -fno-rtti -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
  target_link_options(${name} PRIVATE -nostdlib)
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
endfunction()

# Open MPI looks at every file in a directory of components, so the hook has one to itself.
skelcast_way_in(mca_hook_skelcast hook/component.cpp hook/users_components.cpp)
set_target_properties(mca_hook_skelcast PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${SKELCAST_LIB_DIR}/openmpi)
install(TARGETS mca_hook_skelcast LIBRARY DESTINATION lib/skelcast/openmpi)
skelcast_way_in(skelcast-preload preload/preload.cpp)

# All of the tracer that is free of MPI. Whoever links it supplies core and the trace's encoder.
file(GLOB recorder_sources CONFIGURE_DEPENDS binding/*.cpp recorder/*.cpp spool/*.cpp)
add_library(tracer_recorder STATIC ${recorder_sources})
target_link_libraries(tracer_recorder PUBLIC skelcast_defaults PRIVATE fmt::fmt-header-only)
target_include_directories(tracer_recorder SYSTEM PRIVATE ${papi_INCLUDE_DIRS})

# It brings no shared library into a program that Open MPI has not brought already: a system libstdc++ or
# libzstd, once loaded, would stand in for the newer one that a Python environment loads later.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
file(GLOB wrapper_sources CONFIGURE_DEPENDS wrappers/*.cpp)
set(borrowed_sources core/digest.cpp core/files.cpp trace/encoder.cpp trace/fingerprint.cpp trace/mpi_setup.cpp
                     trace/trace.cpp)
list(TRANSFORM borrowed_sources PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(skelcast-tracer-openmpi MODULE ${wrapper_sources} ${borrowed_sources})
target_link_libraries(skelcast-tracer-openmpi PRIVATE tracer_recorder fmt::fmt-header-only PkgConfig::openmpi
                                                      ${ZSTD_ARCHIVE})
# GCC would copy a poll's one or two requests with `rep movs`, which doubles what the poll costs.
target_compile_options(skelcast-tracer-openmpi PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
target_link_options(skelcast-tracer-openmpi PRIVATE -static-libstdc++ LINKER:--no-undefined LINKER:-z,now
                    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/wrappers/exports.map)
add_dependencies(skelcast-tracer-openmpi trace_schemas mca_hook_skelcast)

set_target_properties(skelcast-preload skelcast-tracer-openmpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                                          ${SKELCAST_LIB_DIR})
install(TARGETS skelcast-preload skelcast-tracer-openmpi LIBRARY DESTINATION lib/skelcast)

skelcast_add_all_subdirectories()

add_custom_target(tracer DEPENDS skelcast-preload skelcast-tracer-openmpi skelcast-courier)
