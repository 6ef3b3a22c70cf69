skelcast_library(rpc USES core PkgConfig::munge PkgConfig::sodium spdlog::spdlog Threads::Threads)
