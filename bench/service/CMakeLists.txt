add_executable(submitter EXCLUDE_FROM_ALL submitter/main.cpp)
target_link_libraries(submitter PRIVATE skelcast_defaults slurm_headers ${SLURM_LIBRARY})
skelcast_bench(service USES cluster_harness slurm_headers ${CMAKE_DL_LIBS} NEEDS plugins submitter)
# It stands in for slurmctld when it times job_submit, so the plugin must find its symbols.
set_target_properties(bench-service PROPERTIES ENABLE_EXPORTS ON)
