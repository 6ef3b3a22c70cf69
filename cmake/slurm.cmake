# The Slurm that the plugins are built for: its version, and its configured source tree if there is one.

set(SKELCAST_SLURM_SOURCE ${PROJECT_BINARY_DIR}/slurm-source
    CACHE PATH "A configured source tree of the installed Slurm, as scripts/slurm-source makes")
find_library(SLURM_LIBRARY slurm REQUIRED)
find_path(SLURM_INCLUDE_DIR slurm/slurm.h REQUIRED)

# Reads SLURM_VERSION_NUMBER as Slurm writes it, such as 22.05.8.
function(skelcast_slurm_version include_dir result)
  file(STRINGS ${include_dir}/slurm/slurm_version.h line REGEX "define SLURM_VERSION_NUMBER")
  string(REGEX MATCH "0x[0-9a-fA-F]+" number "${line}")
  math(EXPR major "${number} >> 16")
  math(EXPR minor "100 + ((${number} >> 8) & 255)")
  math(EXPR micro "${number} & 255")
  string(SUBSTRING ${minor} 1 2 minor)
  set(${result} ${major}.${minor}.${micro} PARENT_SCOPE)
endfunction()

skelcast_slurm_version(${SLURM_INCLUDE_DIR} SKELCAST_SLURM_VERSION)
file(WRITE ${PROJECT_BINARY_DIR}/slurm-version ${SKELCAST_SLURM_VERSION})
if(SKELCAST_SLURM_VERSION VERSION_LESS 22.05)
  message(FATAL_ERROR "Skelcast needs Slurm 22.05 or later, and found ${SKELCAST_SLURM_VERSION}")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${SLURM_INCLUDE_DIR}/slurm/slurm_version.h)

add_library(slurm_headers INTERFACE)
target_include_directories(slurm_headers SYSTEM INTERFACE ${SLURM_INCLUDE_DIR})
# A package's files keep their dates, so without this another Slurm would not rebuild anything.
target_compile_definitions(slurm_headers INTERFACE SKELCAST_BUILT_FOR_SLURM="${SKELCAST_SLURM_VERSION}")

# A job record of another version has another layout, and reading it would corrupt slurmctld.
if(EXISTS ${SKELCAST_SLURM_SOURCE}/config.h)
  skelcast_slurm_version(${SKELCAST_SLURM_SOURCE} source_version)
  if(NOT source_version STREQUAL SKELCAST_SLURM_VERSION)
    message(FATAL_ERROR "${SKELCAST_SLURM_SOURCE} is Slurm ${source_version}, but the installed Slurm is "
                        "${SKELCAST_SLURM_VERSION}: run scripts/slurm-source again")
  endif()
  add_library(slurm_source INTERFACE)
  target_include_directories(slurm_source SYSTEM INTERFACE ${SKELCAST_SLURM_SOURCE})
  target_compile_definitions(slurm_source INTERFACE SKELCAST_HAS_SLURM_SOURCE)
else()
  message(STATUS "No Slurm source in ${SKELCAST_SLURM_SOURCE}: site_factor/skelcast will not be built")
endif()
