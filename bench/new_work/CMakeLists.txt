skelcast_bench(new_work USES cluster_harness)
target_compile_options(bench-new_work PRIVATE -O0)
