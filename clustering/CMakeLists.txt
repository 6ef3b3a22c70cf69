skelcast_library(clustering USES core PkgConfig::hwloc Eigen3::Eigen)
