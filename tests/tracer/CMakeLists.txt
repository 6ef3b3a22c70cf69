add_subdirectory(programs)
skelcast_test(tracer USES tracer_recorder skeleton NEEDS tracer tracer-test-programs)
