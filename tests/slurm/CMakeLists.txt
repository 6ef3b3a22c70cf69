skelcast_test(slurm USES slurm_client slurm_headers)
