add_subdirectory(mpich)
skelcast_library(core USES mpich_programs fmt::fmt PkgConfig::zstd PkgConfig::sodium Boost::headers)
target_compile_definitions(core PRIVATE SKELCAST_VERSION="${PROJECT_VERSION}")
