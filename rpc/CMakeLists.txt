skelcast_library(rpc USES core munge_if_wanted PkgConfig::sodium nlohmann_json::nlohmann_json spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})
