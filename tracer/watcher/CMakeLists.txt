skelcast_library(watcher USES trace Zydis::Zydis)
