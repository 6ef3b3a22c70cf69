skelcast_library(skeleton USES core PkgConfig::divsufsort)
