skelcast_library(clustering USES core PkgConfig::hwloc)
