skelcast_library(core USES fmt::fmt PkgConfig::zstd PkgConfig::sodium Boost::headers)
target_compile_definitions(core PRIVATE SKELCAST_VERSION="${PROJECT_VERSION}")
