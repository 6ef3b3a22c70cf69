skelcast_bench(workload USES cluster_harness)
