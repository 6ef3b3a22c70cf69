skelcast_library(slurm_client USES core ${SLURM_LIBRARY} slurm_headers ${CMAKE_DL_LIBS})
