skelcast_library(scheduling USES core)
