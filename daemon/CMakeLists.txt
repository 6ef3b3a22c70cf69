add_compile_options(${SKELCAST_EDGE_OPTIMISATION})

skelcast_library(daemon USES core skeleton estimator scheduling clustering skeleton_cache ${SLURM_LIBRARY}
                 PkgConfig::munge PkgConfig::sodium spdlog::spdlog nlohmann_json::nlohmann_json Threads::Threads)
