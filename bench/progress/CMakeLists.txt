skelcast_bench(progress USES cluster_harness)
target_sources(bench-progress PRIVATE ../accuracy/workloads.cpp ../accuracy/serial_workloads.cpp)
target_compile_options(bench-progress PRIVATE -O0)
