# Every pass syncs its files, which a disk would make slow.
skelcast_test(daemon USES daemon plugin_logic simulator PROPERTIES ENVIRONMENT TMPDIR=/dev/shm)
target_sources(test-daemon PRIVATE memory/slurm.cpp memory/worker.cpp memory/site.cpp ../clustering/planted.cpp)
# The scheduler in memory runs a whole day.
set_source_files_properties(memory/slurm.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_UNITY_BUILD_INCLUSION ON)
