skelcast_library(doctor USES core rpc slurm_client)
