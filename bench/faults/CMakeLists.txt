skelcast_bench(faults USES cluster_harness NEEDS skelcast-shapes)
