skelcast_library(skeleton_cache USES core PkgConfig::lmdb)
