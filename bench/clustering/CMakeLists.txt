skelcast_bench(clustering USES clustering)
target_sources(bench-clustering PRIVATE ${PROJECT_SOURCE_DIR}/tests/clustering/planted.cpp)
