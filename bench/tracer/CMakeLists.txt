add_executable(tracer-load EXCLUDE_FROM_ALL load/load.c)
target_link_libraries(tracer-load PRIVATE skelcast_defaults PkgConfig::openmpi)

skelcast_bench(tracer USES trace_files cluster_harness
               NEEDS tracer tracer-load skelcast-shapes skelcast skelcast-replay)
target_sources(bench-tracer PRIVATE ../accuracy/workloads.cpp ../accuracy/serial_workloads.cpp)
