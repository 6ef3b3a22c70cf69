skelcast_bench(scheduling USES scheduling)
