add_subdirectory(programs)
skelcast_test(tracer USES tracer_recorder trace_files NEEDS tracer tracer-test-programs)
