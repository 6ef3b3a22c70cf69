add_executable(without-sampling programs/without_sampling.c)
target_link_libraries(without-sampling PRIVATE skelcast_defaults)

skelcast_test(watcher USES watcher replayer_mix estimator NEEDS skelcast skelcast-replay without-sampling)
