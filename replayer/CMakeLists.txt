add_library(replayer_kernels STATIC clocks.cpp cpu_quota.cpp kernels.cpp pages.cpp)
target_link_libraries(replayer_kernels PUBLIC core)
# A unit of work must be the same in every build, so that a skeleton can travel between them.
target_compile_options(replayer_kernels PRIVATE -O2 -ffp-contract=fast)

# What to replay, and as what work. Free of MPI.
add_library(replayer_plans STATIC file_plan.cpp flush_pacer.cpp kernel_mix.cpp schedule.cpp team.cpp work.cpp)
target_link_libraries(replayer_plans PUBLIC replayer_kernels skeleton Threads::Threads)

skelcast_program(
  skelcast-replay
  SOURCES calibration.cpp collectives.cpp communicators.cpp file_player.cpp interpreter.cpp lap_timer.cpp main.cpp
          messenger.cpp replay.cpp result_writer.cpp scratch_directory.cpp scratch_file.cpp watchdog.cpp
  USES replayer_plans CLI11::CLI11 PkgConfig::openmpi)
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)

add_subdirectory(survey)
