skelcast_test(slurm USES slurm_client)
