skelcast_library(replayer_mix USES replayer_kernels trace Zydis::Zydis)
# A unit of work must be the same in every build.
target_compile_options(replayer_mix PRIVATE -O2)
