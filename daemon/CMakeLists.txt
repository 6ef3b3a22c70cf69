skelcast_library(daemon USES core clustering estimator rpc scheduling skeleton_cache slurm_client worker
                 spdlog::spdlog nlohmann_json::nlohmann_json Threads::Threads)
skelcast_program(skelcastd SOURCES main.cpp USES daemon CLI11::CLI11)
