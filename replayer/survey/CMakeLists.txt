skelcast_program(skelcast-survey SOURCES main.cpp links.cpp node.cpp USES replayer_kernels PkgConfig::hwloc
                 PkgConfig::${SKELCAST_SURVEY_MPI} Threads::Threads)
