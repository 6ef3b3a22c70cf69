skelcast_library(trace USES core)
