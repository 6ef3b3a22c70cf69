# Apart, so that another Slurm rebuilds only this. The two libraries call each other.
add_library(slurm_calls STATIC client.cpp commands.cpp records.cpp chosen_jobs.cpp)
target_link_libraries(slurm_calls PRIVATE slurm_client slurm_headers ${SLURM_LIBRARY} ${CMAKE_DL_LIBS})
target_link_libraries(slurm_client PUBLIC slurm_calls)
if(TARGET slurm_source)
  # Slurm's private headers define macros such as `info` and `error`.
  set_source_files_properties(
    chosen_jobs.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_DEFINITIONS SKELCAST_HAS_SLURM_SOURCE
                               COMPILE_OPTIONS "-isystem;${SKELCAST_SLURM_SOURCE}")
endif()
