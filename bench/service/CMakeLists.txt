skelcast_bench(service USES cluster_harness slurm_headers ${CMAKE_DL_LIBS} NEEDS plugins)
# It stands in for slurmctld when it times job_submit, so the plugin must find its symbols.
set_target_properties(bench-service PROPERTIES ENABLE_EXPORTS ON)
