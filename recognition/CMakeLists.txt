skelcast_library(recognition USES core)
