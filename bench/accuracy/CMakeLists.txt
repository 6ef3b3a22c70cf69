skelcast_bench(accuracy USES estimator CLI11::CLI11 NEEDS skelcast skelcast-replay skelcast-preload skelcast-tracer-openmpi
               skelcast-shapes skelcast-hog)
target_compile_options(bench-accuracy PRIVATE -O0)
