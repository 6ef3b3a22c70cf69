skelcast_bench(petri_net USES nlohmann_json::nlohmann_json NEEDS skelcast skelcast-replay skelcast-preload
               skelcast-tracer-openmpi skelcast-shapes)
target_compile_options(bench-petri_net PRIVATE -O0)
