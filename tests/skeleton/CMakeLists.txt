# The benchmark makes its traces with this too.
add_library(synthetic_traces STATIC synthetic/launch.cpp synthetic/model_replay.cpp synthetic/programs.cpp)
target_link_libraries(synthetic_traces PUBLIC trace_files)

skelcast_test(skeleton USES synthetic_traces NEEDS skelcast)
