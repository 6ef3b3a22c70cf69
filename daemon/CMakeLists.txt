skelcast_library(daemon USES core skeleton estimator scheduling clustering skeleton_cache ${SLURM_LIBRARY} slurm_headers
                 PkgConfig::munge PkgConfig::sodium spdlog::spdlog nlohmann_json::nlohmann_json Threads::Threads)

skelcast_program(skelcastd SOURCES main.cpp USES daemon CLI11::CLI11)
skelcast_program(skelcast-worker SOURCES worker/main.cpp USES core skeleton estimator)
add_dependencies(skelcast-worker daemon_schemas)
