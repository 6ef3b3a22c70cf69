skelcast_library(doctor USES core rpc skeleton slurm_client Threads::Threads)
