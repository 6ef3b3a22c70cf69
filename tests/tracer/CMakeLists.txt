add_subdirectory(programs)
skelcast_test(tracer USES tracer_recorder trace_files mpich_programs NEEDS tracer tracer-test-programs skelcast
              skelcast-replay)
