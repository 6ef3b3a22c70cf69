add_library(replayer_kernels STATIC clocks.cpp cpu_quota.cpp kernels.cpp pages.cpp)
target_link_libraries(replayer_kernels PUBLIC core)
# A unit of work must be the same in every build, so that a skeleton can travel between them.
target_compile_options(replayer_kernels PRIVATE -O2 -ffp-contract=fast)

# What to replay, and as what work. Free of MPI.
add_library(replayer_plans STATIC file_plan.cpp flush_pacer.cpp kernel_mix.cpp schedule.cpp team.cpp work.cpp)
target_link_libraries(replayer_plans PUBLIC replayer_kernels replayer_mix skeleton Threads::Threads)

add_library(replayer_trust STATIC trust.cpp)
target_link_libraries(replayer_trust PUBLIC skelcast_defaults)

# The loader checks nothing that the guard itself needs, so it needs only the system's C library.
add_library(skelcast-guard MODULE loader_guard.cpp)
target_link_libraries(skelcast-guard PRIVATE replayer_trust)
target_link_options(skelcast-guard PRIVATE -static-libstdc++ -static-libgcc
                    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/loader_guard.map)
set_target_properties(skelcast-guard PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${SKELCAST_LIB_DIR})
install(TARGETS skelcast-guard LIBRARY DESTINATION lib/skelcast)

skelcast_program(
  skelcast-replay
  SOURCES calibration.cpp file_player.cpp interpreter.cpp job_mpi.cpp lap_timer.cpp main.cpp replay.cpp
          result_writer.cpp scratch_directory.cpp scratch_file.cpp solo.cpp watchdog.cpp
  USES replayer_plans replayer_trust CLI11::CLI11 ${CMAKE_DL_LIBS})
add_dependencies(skelcast-replay skelcast-guard)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(mix)
add_subdirectory(mpi)
add_subdirectory(survey)
