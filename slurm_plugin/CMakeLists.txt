# What the two plugins inside slurmctld decide and watch. It calls nothing of Slurm's, so tests link it.
add_library(plugin_logic STATIC controller/snapshot_file.cpp controller/ticker.cpp site_factor/job_change.cpp)
target_link_libraries(plugin_logic PUBLIC core Threads::Threads)
# Their threads may outlive `fini`.
target_link_options(plugin_logic INTERFACE LINKER:-z,nodelete)

# skelcast_plugin(KIND SOURCE...): lib/skelcast/KIND_skelcast.so, which exports only KIND/exports.map.
function(skelcast_plugin kind)
  set(name ${kind}_skelcast)
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/${kind}/exports.map)
  add_library(${name} MODULE ${ARGN})
  target_link_libraries(${name} PRIVATE skelcast_defaults slurm_headers)
  target_link_options(${name} PRIVATE LINKER:--version-script=${exports})
  set_target_properties(${name} PROPERTIES PREFIX "" LINK_DEPENDS ${exports}
                                           LIBRARY_OUTPUT_DIRECTORY ${SKELCAST_LIB_DIR})
  install(TARGETS ${name} LIBRARY DESTINATION lib/skelcast)
  add_dependencies(plugins ${name})
endfunction()

add_custom_target(plugins)

# Every sbatch and srun loads this one, so it uses libc alone and adds no library to their start.
skelcast_plugin(spank spank/courier.cpp spank/mpich.cpp spank/plugin.cpp)
target_link_libraries(spank_skelcast PRIVATE mpich_programs)
add_dependencies(spank_skelcast tracer)
target_compile_options(spank_skelcast PRIVATE -fno-exceptions)
# Slurm opens and closes a plugin once before it loads it. It then stays mapped, in two segments and not four.
target_link_options(spank_skelcast PRIVATE LINKER:-z,nodelete LINKER:-z,noseparate-code)

skelcast_plugin(job_submit job_submit/plugin.cpp job_submit/request.cpp controller/live_settings.cpp)
target_link_libraries(job_submit_skelcast PRIVATE plugin_logic)

if(TARGET slurm_source)
  # Apart, and never in a unity build: Slurm's private headers define macros such as `info` and `error`.
  add_library(plugin_job_records STATIC controller/job_records.cpp)
  target_link_libraries(plugin_job_records PRIVATE core slurm_source)

  skelcast_plugin(site_factor site_factor/plugin.cpp site_factor/index_writer.cpp controller/live_settings.cpp)
  target_link_libraries(site_factor_skelcast PRIVATE plugin_logic plugin_job_records)
  # Slurm takes PrioritySiteFactorPlugin as a file name, and adds no `site_factor/` of its own. With this
  # link, `skelcast` works as well as `site_factor/skelcast`.
  file(MAKE_DIRECTORY ${SKELCAST_LIB_DIR})
  file(CREATE_LINK site_factor_skelcast.so ${SKELCAST_LIB_DIR}/skelcast.so SYMBOLIC)
  install(FILES ${SKELCAST_LIB_DIR}/skelcast.so DESTINATION lib/skelcast)

  target_link_libraries(job_submit_skelcast PRIVATE plugin_job_records)
  target_compile_definitions(job_submit_skelcast PRIVATE SKELCAST_HAS_SLURM_SOURCE)
endif()
