skelcast_test(plugins USES plugin_logic cluster_harness NEEDS plugins scenarios scenarios-mpich)
