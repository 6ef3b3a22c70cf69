add_library(replayer_kernels STATIC clocks.cpp cpu_quota.cpp kernels.cpp pages.cpp)
target_link_libraries(replayer_kernels PUBLIC core)
# A unit of work must be the same in every build, so that a skeleton can travel between them.
target_compile_options(replayer_kernels PRIVATE -O2 -ffp-contract=fast)

skelcast_add_subdirectories(survey)
