skelcast_bench(workload USES cluster_harness CLI11::CLI11)
target_compile_options(bench-workload PRIVATE -O0)
