if(NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  message(FATAL_ERROR "The tracer's shim is written for x86-64; see docs/tracer.md")
endif()
enable_language(ASM)
# Whatever the rest of the build does, so that the path of a traced call is inlined as it was when measured.
set(CMAKE_UNITY_BUILD ON)

# The shim is loaded into every process of a job. Linked as C, it can need nothing but libc.
add_library(skelcast-preload MODULE preload/init.cpp preload/slots.cpp preload/trampolines.S)
target_link_libraries(skelcast-preload PRIVATE skelcast_defaults)
target_compile_options(skelcast-preload PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-fno-exceptions -fno-rtti>)
target_link_options(skelcast-preload PRIVATE LINKER:--no-undefined LINKER:-z,now)
set_target_properties(skelcast-preload PROPERTIES LINKER_LANGUAGE C)

# All of the tracer that is free of MPI. Whoever links it supplies core and the trace's encoder.
file(GLOB recorder_sources CONFIGURE_DEPENDS recorder/*.cpp spool/*.cpp)
add_library(tracer_recorder STATIC ${recorder_sources})
target_link_libraries(tracer_recorder PUBLIC skelcast_defaults PRIVATE fmt::fmt-header-only)
target_include_directories(tracer_recorder SYSTEM PRIVATE ${papi_INCLUDE_DIRS})

# It brings no shared library into a program that Open MPI has not brought already: a system libstdc++ or
# libzstd, once loaded, would stand in for the newer one that a Python environment loads later.
find_library(ZSTD_ARCHIVE libzstd.a REQUIRED)
file(GLOB wrapper_sources CONFIGURE_DEPENDS wrappers/*.cpp)
set(borrowed_sources core/digest.cpp core/files.cpp trace/encoder.cpp trace/fingerprint.cpp trace/trace.cpp)
list(TRANSFORM borrowed_sources PREPEND ${PROJECT_SOURCE_DIR}/)
add_library(skelcast-tracer-openmpi MODULE ${wrapper_sources} ${borrowed_sources})
target_link_libraries(skelcast-tracer-openmpi PRIVATE tracer_recorder fmt::fmt-header-only PkgConfig::openmpi
                                                      ${ZSTD_ARCHIVE})
# GCC would copy a poll's one or two requests with `rep movs`, which doubles what the poll costs.
target_compile_options(skelcast-tracer-openmpi PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>)
target_link_options(skelcast-tracer-openmpi PRIVATE -static-libstdc++ LINKER:--no-undefined LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/wrappers/exports.map)
add_dependencies(skelcast-tracer-openmpi trace_schemas)

set_target_properties(skelcast-preload skelcast-tracer-openmpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                                                          ${SKELCAST_LIB_DIR})
install(TARGETS skelcast-preload skelcast-tracer-openmpi LIBRARY DESTINATION lib/skelcast)
add_custom_target(tracer DEPENDS skelcast-preload skelcast-tracer-openmpi)
